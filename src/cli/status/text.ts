import type { ServerStatus, Standing, State } from '../../hosts/inventory.ts'
import type { Status } from '../../hosts/status.ts'
import { count } from '../../protocol/words.ts'
import { confinement, heading, reachLines, row, shortPath, troubleLine, widthOf } from '../protect/lines.ts'
import { MARK, paint } from '../style.ts'

const STATES: Record<State, readonly [mark: string, words: string]> = {
  guarded: [MARK.good, 'guarded'],
  unapproved: [MARK.waiting, 'guarded, not approved'],
  unguarded: [MARK.bad, 'not guarded'],
  broken: [MARK.bad, 'broken'],
  invalid: [MARK.bad, 'invalid'],
  overridden: [MARK.aside, 'not used'],
  'out-of-reach': [MARK.aside, 'out of reach'],
}
const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const

export function statusText(status: Status): string {
  const { hosts, elsewhere, problems } = status
  const width = widthOf([...hosts.flatMap(({ servers }) => servers), ...elsewhere].map(({ name }) => name))
  const others = elsewhere.map((one) => row(MARK.good, one.name, width, ['approved', ...facts(one, true)].join(', ')))
  const blocks = [
    ...hosts.map(({ host, path, servers }) => [
      heading({ dialect: { name: host }, path }),
      ...servers.map((server) => serverRow(server, width)),
    ]),
    hosts.length === 0 ? ['No host on this machine lists an MCP server.'] : [],
    others.length > 0 ? [paint('bold', 'In no config found here'), ...others] : [],
    machineLines(status),
    problems.length > 0 ? problems.map(troubleLine) : [`${MARK.good} Nothing needs your attention.`],
  ]
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')
}

function serverRow(server: ServerStatus, width: number): string {
  const [mark, words] = STATES[server.state]
  const parts = [
    server.why ? `${words}: ${server.why}` : words,
    ...(server.disabled ? ['switched off'] : []),
    ...facts(server, server.state === 'guarded'),
    ...(server.project ? [`for ${shortPath(server.project)}`] : []),
  ]
  const needsEye = server.waiting > 0 || server.paused
  return row(server.disabled ? MARK.aside : needsEye ? MARK.waiting : mark, server.name, width, parts.join(', '))
}

function facts({ sandboxed, tools, waiting, paused, lastRun }: Standing, isApproved: boolean): string[] {
  const ran = lastRun ? `last ran ${ago(lastRun)}` : 'never ran'
  return [
    ...(isApproved ? [confinement(sandboxed), count(tools, 'tool'), ran] : []),
    ...(waiting > 0 ? [`${waiting} waiting for review`] : []),
    ...(paused ? ['PAUSED'] : []),
  ]
}

function machineLines({ version, home, sandboxAvailable, managed, beyondReach }: Status): string[] {
  const forbids = managed.forbid.length > 0 ? `; forbids ${managed.forbid.join(', ')}` : ''
  return [
    `${paint('bold', `Toolward ${version}`)}  ${paint('dim', shortPath(home))}`,
    `  Sandbox: ${sandboxAvailable ? 'works here' : 'cannot run here'}`,
    ...(managed.files.length > 0 ? [`  Managed: ${managed.files.join(', ')}${forbids}`] : []),
    ...reachLines(beyondReach).map((line) => `  ${line}`),
  ]
}

function ago(time: string): string {
  const elapsed = Date.now() - Date.parse(time)
  const [unit, size] = UNITS.find(([, length]) => elapsed >= length) ?? []
  return unit && size ? `${count(Math.floor(elapsed / size), unit)} ago` : 'just now'
}
