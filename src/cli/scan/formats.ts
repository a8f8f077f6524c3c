import { isAbsolute, relative, resolve, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import { safeJson, visibleLine } from '../../protocol/visible.ts'
import { count } from '../../protocol/words.ts'
import { paint } from '../style.ts'
import { tally, type Located, type Report } from './report.ts'

const COLOURS = { block: 'red', warn: 'yellow', note: 'dim' } as const
const LEVELS = { block: 'error', warn: 'warning', note: 'note' } as const

export const FORMATS = {
  text: asText,
  json: (report: Report): string => safeJson({ summary: tally(report), ...report }, 2),
  sarif: (report: Report): string => safeJson(asSarif(report), 2),
}

function asText(report: Report): string {
  const entries = report.findings.map((finding) =>
    [
      `${paint(COLOURS[finding.severity], finding.severity.padEnd(5))}  ${finding.id} (${finding.owasp})  ${subject(finding)}`,
      visibleLine(finding.reason, 400),
      `> ${visibleLine(finding.evidence, 400)}`,
      paint('dim', visibleLine(`${finding.file}:${finding.line} ${finding.field}`, 400)),
    ].join('\n       '),
  )
  const errors = report.errors.map(({ message }) => `${paint('red', 'error')}  ${visibleLine(message, 600)}`)
  return [...entries, ...errors, summary(report)].join('\n\n')
}

function subject({ server, item }: Located): string {
  return visibleLine(item ? `${server}: ${item.kind} ${item.name}`.trimEnd() : server)
}

function summary(report: Report): string {
  const { scanned, errors } = report
  const total = (key: 'servers' | 'definitions'): number => scanned.reduce((sum, file) => sum + file[key], 0)
  const { block, warn, note } = tally(report)
  const counts = `${block} blocking, ${count(warn, 'warning')}, ${count(note, 'note')}.`
  const lines = [
    `Scanned ${count(total('servers'), 'server')} and ${count(total('definitions'), 'definition')} in ${count(scanned.length, 'file')}: ${counts}`,
  ]
  if (scanned.length === 0) lines[0] = errors.length > 0 ? 'Nothing was scanned.' : 'No host config was found.'
  if (total('servers') > 0 && total('definitions') === 0)
    lines.push('No server was started, so no tool was read. `toolward protect` and `approve` scan those.')
  if (errors.length > 0) lines.push(paint('red', `Incomplete: ${count(errors.length, 'file')} could not be scanned.`))
  return lines.join('\n')
}

function asSarif({ findings, errors, scanned }: Report): object {
  const rules = [...new Map(findings.map((finding) => [finding.id, finding])).values()]
  const run = {
    tool: {
      driver: {
        name: 'Toolward',
        version: VERSION,
        rules: rules.map(({ id, reason, owasp }) => ({
          id,
          shortDescription: { text: id },
          fullDescription: { text: sarifText(reason) },
          properties: { tags: ['security', owasp] },
        })),
      },
    },
    invocations: [
      {
        executionSuccessful: errors.length === 0,
        toolExecutionNotifications: errors.map(({ file, message }) => ({
          level: 'error',
          message: { text: sarifText(message) },
          locations: [{ physicalLocation: { artifactLocation: { uri: uriOf(file) } } }],
        })),
      },
    ],
    artifacts: [...new Set(scanned.map(({ file }) => uriOf(file)))].map((uri) => ({ location: { uri } })),
    results: findings.map((finding) => ({
      ruleId: finding.id,
      ruleIndex: rules.findIndex(({ id }) => id === finding.id),
      level: LEVELS[finding.severity],
      message: { text: sarifText(`${subject(finding)}: ${finding.reason} Found: ${finding.evidence}`) },
      locations: [
        { physicalLocation: { artifactLocation: { uri: uriOf(finding.file) }, region: { startLine: finding.line } } },
      ],
      properties: { owasp: finding.owasp, field: finding.field, span: finding.span },
    })),
  }
  return { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] }
}

/** In a SARIF message, square brackets make a link and braces a placeholder. */
function sarifText(text: string): string {
  return visibleLine(text, 1000)
    .replace(/[[\]\\]/g, '\\$&')
    .replace(/[{}]/g, '$&$&')
}

/** Code hosts match a result to a file by its path in the repository. */
function uriOf(file: string): string {
  const within = relative('.', file)
  if (within.startsWith('..') || isAbsolute(within)) return pathToFileURL(resolve(file)).href
  return within.split(sep).map(encodeURIComponent).join('/')
}
