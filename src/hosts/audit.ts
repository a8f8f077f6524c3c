// What is wrong in the hosts' configs, found by reading them. Nothing is started.
import { addressKind } from '../net/address.ts'
import { pointer, textAt, type Path } from '../protocol/json.ts'
import type { Finding, Rule } from '../scan/finding.ts'
import { scanServerName } from '../scan/names.ts'
import { maskSecrets } from '../scan/secrets.ts'
import type { Home } from '../store/home.ts'
import { containerRun } from '../upstream/artifact/container.ts'
import { packageRequest, programName } from '../upstream/artifact/launchers.ts'
import { editsOf } from './backups.ts'
import { survey, type HostFile, type Survey } from './file.ts'
import { isOurProgram } from './launcher.ts'
import { isOverridden } from './override.ts'
import { thisMachine } from './places.ts'
import { slotId } from './restore.ts'
import { secretsOf } from './secrets.ts'
import { serversOf, type Server } from './servers.ts'
import { slotsOf } from './shape.ts'
import { nodeAt } from './text/rewrite.ts'
import { lineAt } from './text/tree.ts'

export interface HostFinding extends Finding {
  readonly server: string
  readonly line: number
}

export interface HostAudit extends Pick<Survey, 'unreadable'> {
  readonly files: readonly { path: string; host: string; servers: number; findings: readonly HostFinding[] }[]
}

const rule = (id: string, owasp: string, reason: string, severity: Rule['severity'] = 'warn'): Rule => ({
  id: `config.${id}`,
  severity,
  owasp,
  reason,
})

const RULES = {
  unwrapped: rule('unwrapped', 'ASI04', 'Nothing guards this server. Run `toolward protect`.'),
  appeared: rule('new-server', 'ASI04', 'This server appeared after the file was protected. Check that you added it.'),
  foreign: rule('foreign-wrapper', 'ASI04', 'The wrapper is not this Toolward. Run `toolward protect` to repair it.'),
  bad: rule('bad-entry', 'ASI04', 'This entry could not be checked.'),
  outOfReach: rule('out-of-reach', 'ASI04', 'No wrapper can guard this server.', 'note'),
  secret: rule('plaintext-secret', 'ASI03', 'A secret is written in the file. Refer to a variable instead.'),
  unpinned: rule('unpinned-package', 'ASI04', 'Each start may fetch other code. Name an exact version, or protect it.'),
  shell: rule(
    'shell-pipeline',
    'ASI05',
    'A shell runs this text, and what it runs can be neither pinned nor reviewed.',
  ),
  http: rule('plain-http', 'ASI07', 'Anyone on the network can read and change this traffic. Use https.'),
}

const SHELL = /^((ba|z|da|k|fi)?sh|cmd|powershell|pwsh)$/
const EXACT_VERSION = /(.@|==)v?\d+(\.\d+){2}[\w.+-]*$|==\d[\w.+-]*$|[#@][\da-f]{40}$|^(file:|[.~]*[/\\])/

/** The files named, or else every config on the machine. */
export function auditHosts({ dir }: Pick<Home, 'dir'>, paths: readonly string[] = []): HostAudit {
  const machine = thisMachine()
  const { files, unreadable } = survey(machine, paths)
  const all = files.flatMap((file) => serversOf(file, machine))
  const names = [...new Set(all.map(({ name }) => name))]
  const audited = files.map((file) => {
    const servers = all.filter((server) => server.file === file)
    const known = knownAtLastProtect(dir, file)
    const findings = servers.flatMap((server) => [
      ...(known && !known.has(slotId(server)) ? [found(server, RULES.appeared, server.name)] : []),
      ...(isOverridden(server, all) ? [] : guardFindings(server, dir)),
      ...secretFindings(server),
      ...launchFindings(server),
      ...scanServerName(server.name, names).map((finding) => found(server, finding, finding.evidence)),
    ])
    return { path: file.path, host: file.dialect.name, servers: servers.length, findings }
  })
  return { files: audited, unreadable }
}

function knownAtLastProtect(stateDir: string, file: HostFile): Set<string> | undefined {
  const [last] = editsOf(stateDir, file)
  return last && new Set(slotsOf(last.after.value, file.dialect).map(slotId))
}

function guardFindings(server: Server, stateDir: string): HostFinding[] {
  const { reading, wrapper } = server
  if ('kind' in reading) return [found(server, reading.kind === 'bad' ? RULES.bad : RULES.outOfReach, reading.why)]
  if (!wrapper)
    return [found(server, { ...RULES.unwrapped, ...(server.disabled && { severity: 'note' }) }, server.name)]
  return isOurProgram(wrapper.program, stateDir) ? [] : [found(server, RULES.foreign, wrapper.program.join(' '))]
}

/** The evidence says where a secret is, once for each place, and never what it is. */
function secretFindings(server: Server): HostFinding[] {
  return secretsOf(server)
    .filter(({ path }, index, all) => path !== all[index - 1]?.path)
    .map(({ kind, path }) => found(server, RULES.secret, `${kind} in ${path.join('.')}`, path))
}

function launchFindings(server: Server): HostFinding[] {
  const launch = server.wrapper ? server.wrapper.target : server.reading
  const helper = textAt(server.value, 'headersHelper')
  const findings = helper === undefined ? [] : [found(server, RULES.shell, helper, ['headersHelper'])]
  if (!launch || 'kind' in launch) return findings

  const words = 'url' in launch ? [launch.url] : launch.words
  // A bridge such as mcp-remote has the address among its arguments.
  const addresses = 'url' in launch || words.some((word) => word.includes('mcp-remote')) ? words : []
  for (const address of addresses.filter(isPlainHttp)) findings.push(found(server, RULES.http, address))
  if ('url' in launch) return findings

  if (isShellText(words)) findings.push(found(server, RULES.shell, words.join(' ')))
  // A wrapped server starts from the version that was approved.
  const loose = server.wrapper ? [] : unpinned(words)
  return [...findings, ...loose.map((spec) => found(server, RULES.unpinned, spec))]
}

function isPlainHttp(address: string): boolean {
  const url = URL.parse(address)
  return url?.protocol === 'http:' && addressKind(url.hostname) !== 'loopback'
}

function isShellText([command = '', ...args]: readonly string[]): boolean {
  if (args.some((word) => ['|', '&&', ';'].includes(word))) return true
  return SHELL.test(programName(command)) && args.some((word) => /[|;&`<>\n]|\$\(|^-e(nc\w*)?$|\biex\b/i.test(word))
}

function unpinned([command = '', ...args]: readonly string[]): string[] {
  try {
    const image = containerRun({ command, args })?.image
    if (image !== undefined) return image.includes('@sha256:') ? [] : [image]
    return packageRequest({ command, args })?.specs.filter((spec) => !EXACT_VERSION.test(spec)) ?? []
  } catch {
    // The launcher is used in a way that names no one package.
    return [command]
  }
}

function found(server: Server, { id, severity, owasp, reason }: Rule, evidence: string, below: Path = []): HostFinding {
  const { tree } = server.file
  const path = [...server.path, ...below]
  const line = lineAt(tree.text, (nodeAt(tree, path) ?? nodeAt(tree, server.path))?.start ?? 0)
  const secrets = secretsOf(server).map(({ value }) => value)
  const shown = maskSecrets(evidence, secrets).slice(0, 200)
  return { id, severity, owasp, reason, field: pointer(path), span: [0, 0], evidence: shown, server: server.name, line }
}
