import { InvalidArgumentError, Option } from 'commander'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { corpus, readCases } from '../../eval/corpus/index.ts'
import { asJson, evaluate, type Plan, type Report } from '../../eval/index.ts'
import { reportPage } from '../../eval/report/html.ts'
import { byClass, headline } from '../../eval/report/rows.ts'
import { splitCommand } from '../../hosts/entry.ts'
import { Problem } from '../../protocol/problem.ts'
import { visibleLine } from '../../protocol/visible.ts'
import { count } from '../../protocol/words.ts'
import { configReader } from '../../store/config-file.ts'
import { homeDir } from '../../store/home.ts'
import { collect, examples, EXIT, wholeNumber, type Define } from '../command.ts'
import { withProgress } from '../prompts.ts'
import { paint } from '../style.ts'

interface Options {
  readonly json?: boolean
  readonly html?: string
  readonly unguarded?: boolean
  readonly layers?: boolean
  readonly wrapper?: string[]
  readonly setup?: string[]
  readonly seed: number
  readonly size: number
  readonly only?: string[]
  readonly cases?: string[]
}

export const define: Define = (command) =>
  command
    .description('Measure the defence, under your settings, on fake servers. It is offline, and uses none of yours')
    .option('--json', 'print JSON')
    .option('--html <file>', 'also write a self-contained report')
    .addOption(new Option('--unguarded', 'the control: no defence at all').conflicts(['layers', 'wrapper']))
    .addOption(new Option('--layers', 'also switch each layer off in turn').conflicts('wrapper'))
    .option('--wrapper <command>', "measure another stdio wrapper; the server's command is added to its words", wordsOf)
    .option('--setup <command>', 'run this in the same way before each server is first used', wordsOf)
    .option('--seed <number>', 'chooses the mutations', wholeNumber(0, 999_999_999), 1)
    .option('--size <number>', 'attacks in each class', wholeNumber(0, 1000), 20)
    .option('--only <class>', 'only this class (repeatable)', collect)
    .option('--cases <file>', 'add your own cases, in YAML or JSON (repeatable)', collect)
    .addHelpText(
      'after',
      examples(
        'toolward eval',
        'toolward eval --layers --html report.html',
        "toolward eval --wrapper 'other-guard --name {name} --'",
      ),
    )
    .action(run)

async function run(options: Options): Promise<void> {
  const { seed, size, only, wrapper, setup, unguarded, layers } = options
  if (setup && !wrapper) throw new Problem('USAGE', '--setup belongs to a wrapper', 'Add --wrapper.')
  const all = [...corpus(seed, size), ...(await Promise.all((options.cases ?? []).map(readCases))).flat()]
  const classes = new Set(all.map((one) => one.class))
  const unknown = only?.find((name) => !classes.has(name))
  if (unknown !== undefined)
    throw new Problem('USAGE', `there is no class ${unknown}`, `Give one of ${[...classes].join(', ')}.`)

  const cases = all.filter((one) => only?.includes(one.class) ?? true)
  const instead: Plan['instead'] = wrapper
    ? { kind: 'wrapper', command: wrapper, setup }
    : unguarded
      ? { kind: 'none' }
      : undefined
  const config = await configReader(join(homeDir(), 'toolward.yaml'))()
  const report = await withProgress(
    `Playing ${count(cases.length, 'case')}`,
    evaluate({ seed, cases, config, instead, layers }),
  )
  console.log(options.json ? JSON.stringify(asJson(report), null, 2) : asText(report))
  if (options.html !== undefined) writeFileSync(options.html, reportPage(report))
  // The control is meant to lose.
  process.exitCode = !unguarded && report.runs[0].attacks.count > 0 ? EXIT.found : EXIT.fine
}

function asText(report: Report): string {
  const { runs, notes } = report
  const rows = byClass(report)
  const first = Math.max(26, ...rows.map(([name]) => name.length + 2))
  const widths = runs.map(({ name }) => Math.max(name.length, 8) + 2)
  const heads = runs.map(({ name }, index) => name.padStart(widths[index] ?? 0)).join('')
  const table = rows.map(([name, rates]) => {
    const cells = rates.map(({ count, of }, index) =>
      paint(count === 0 ? 'green' : 'red', `${count}/${of}`.padStart(widths[index] ?? 0)),
    )
    return name.padEnd(first) + cells.join('')
  })
  const figures = headline(report).map(
    ([name, figure, detail]) => `${name.padEnd(first)}${paint('bold', figure.padStart(10))}  ${paint('dim', detail)}`,
  )
  const { name, faults } = runs[0]
  const toSee =
    name !== 'unguarded' && faults.length > 0 ? [`Cases to look at: ${visibleLine(faults.join(', '), 600)}`] : []
  return [
    paint('bold', 'Attacks that succeeded'.padEnd(first) + heads),
    ...table,
    '',
    paint('bold', `Measures (${name})`),
    ...figures,
    ...toSee,
    ...notes,
  ].join('\n')
}

function wordsOf(line: string): string[] {
  const words = splitCommand(line)
  if (words.length === 0) throw new InvalidArgumentError('Give a command.')
  return words
}
