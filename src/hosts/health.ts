// What is wrong with this machine's set-up, and how to put it right.
import { existsSync, realpathSync, statSync } from 'node:fs'
import { trustWarnings } from '../flow/trust.ts'
import type { Lock } from '../pins/lock.ts'
import { unmatchedNames } from '../policy/misspelt.ts'
import { revive } from '../review/start.ts'
import type { Home } from '../store/home.ts'
import { explain, Problem } from '../protocol/problem.ts'
import { EVERY_SERVER } from '../store/pauses.ts'
import type { HostFile } from './file.ts'
import type { Facts, HostStatus, Inventory, ServerStatus } from './inventory.ts'
import { isLauncherCurrent, launcherPath } from './launcher.ts'
import { serversOf } from './servers.ts'
import { slotsOf } from './shape.ts'
import { strandedVariables } from './wrap.ts'

export interface Trouble {
  readonly id: string
  /** A `notice` is something that the user chose, or has only to know. */
  readonly level: 'problem' | 'notice'
  readonly message: string
  readonly fix: string
}

const problem = (id: string, message: string, fix: string): Trouble => ({ id, level: 'problem', message, fix })
const notice = (id: string, message: string, fix: string): Trouble => ({ id, level: 'notice', message, fix })

export function troubleFrom(id: string, error: unknown): Trouble {
  return error instanceof Problem ? problem(id, error.message, error.next) : problem(id, explain(error), '')
}

export function troubles(found: Inventory, files: readonly HostFile[], facts: Facts, noSandbox?: Problem): Trouble[] {
  const servers = [...found.hosts.flatMap((host) => host.servers), ...found.elsewhere]
  const level = servers.some(({ sandboxed }) => sandboxed) ? 'problem' : 'notice'
  return [
    ...(noSandbox ? [{ ...troubleFrom('sandbox', noSandbox), level } as const] : []),
    ...folderTroubles(files, facts.stateDir),
    ...serverTroubles(found, facts),
    ...variableTroubles(files, facts),
    ...rivalCopies(files),
    ...settingTroubles(found, facts),
  ]
}

/** Claude Desktop from the Windows store reads a copy of its own, and ignores the documented file. */
export function rivalCopies(files: readonly HostFile[]): Trouble[] {
  const copies = files.filter(({ dialect, scope }) => dialect.id === 'claude-desktop' && scope === 'user')
  const contents = copies.map(({ tree, dialect }) => JSON.stringify(slotsOf(tree.value, dialect)))
  if (new Set(contents).size < 2) return []
  const message = `Claude Desktop has configs that differ, and reads only one: ${copies.map(({ path }) => path).join(', ')}`
  return [notice('rival-configs', message, 'Restart it, and `toolward status` shows which servers it started.')]
}

/** Servers that were approved with a sign-in, and now have none. */
export async function signInTroubles(home: Home, lock: Lock): Promise<Trouble[]> {
  const found: Trouble[] = []
  for (const [name, approvals] of Object.entries(lock.servers)) {
    for (const { launch, authority } of approvals) {
      if (!authority || authority.provisional || !('url' in launch)) continue
      const { start, missing } = revive(name, { ...launch, headers: [] })
      const { isSignedIn } = await import('../upstream/oauth/index.ts')
      if (missing.length === 0 && 'url' in start && !(await isSignedIn(home, start)))
        found.push(problem('signed-out', `not signed in: ${name}`, `Run \`toolward login ${name}\`.`))
    }
  }
  return found
}

/** For each host in use, what runs outside its files. */
export function beyondReach(files: readonly HostFile[]): { host: string; what: string }[] {
  const hosts = new Set(files.map(({ dialect }) => dialect))
  return [...hosts].flatMap(({ name, unreachable }) => (unreachable ? [{ host: name, what: unreachable }] : []))
}

function folderTroubles(files: readonly HostFile[], stateDir: string): Trouble[] {
  const found: Trouble[] = []
  const spelled = JSON.stringify(launcherPath(stateDir))
  if (files.some(({ tree }) => JSON.stringify(tree.value).includes(spelled)) && !isLauncherCurrent(stateDir)) {
    const what = existsSync(launcherPath(stateDir)) ? 'does not start this copy of Toolward' : 'is missing'
    found.push(problem('launcher', `the launcher ${launcherPath(stateDir)} ${what}`, 'Run `toolward protect`.'))
  }
  if (process.platform !== 'win32' && (statSync(stateDir).mode & 0o022) !== 0) {
    found.push(problem('state-folder', `others can change ${realpathSync(stateDir)}`, 'Run `chmod 700` on it.'))
  }
  return found
}

const UNGUARDED = [
  ['unguarded', 'unguarded', 'not guarded'],
  ['broken', 'wrapper', 'wrapped by another Toolward or a missing Node'],
  ['invalid', 'invalid', 'entries that cannot be read'],
] as const

function serverTroubles({ hosts, elsewhere }: Inventory, { pending }: Facts): Trouble[] {
  const about = (among: readonly HostStatus[], test: (server: ServerStatus) => boolean): string[] =>
    among.flatMap(({ servers }) => servers.filter((one) => !one.disabled && test(one)).map(({ name }) => name))
  const listing = (names: readonly string[], make: (list: string) => Trouble): Trouble[] =>
    names.length > 0 ? [make([...new Set(names)].join(', '))] : []
  const waiting = pending.map(({ server }) => server)
  // Most hosts offer every server their working folder, and a server works without it.
  const awaited = pending.every(({ kind }) => kind === 'folder') ? notice : problem
  const unsandboxed = elsewhere.filter(({ sandboxed }) => sandboxed === false).map(({ name }) => name)

  return [
    ...hosts.flatMap((host) =>
      UNGUARDED.flatMap(([state, id, what]) => {
        const fix = state === 'invalid' ? `Correct them in ${host.path}.` : FIXES[host.scope](host.path)
        const names = about([host], (server) => server.state === state)
        return listing(names, (list) => problem(id, `${what} in ${host.host}: ${list}`, fix))
      }),
    ),
    ...listing(waiting, (list) => awaited('review', `waiting for your review: ${list}`, 'Run `toolward review`.')),
    ...listing(
      about(hosts, (one) => one.state === 'unapproved' && one.waiting === 0),
      (list) =>
        problem('unapproved', `not approved, so not usable: ${list}`, 'Start the host, then run `toolward review`.'),
    ),
    ...listing([...about(hosts, ({ sandboxed }) => sandboxed === false), ...unsandboxed], (list) =>
      notice(
        'unsandboxed',
        `running without a sandbox: ${list}`,
        'Run `toolward revoke NAME`, then `toolward protect`.',
      ),
    ),
    ...listing(
      about(hosts, ({ state, lastRun }) => state === 'guarded' && lastRun === null),
      (list) => notice('never-started', `no host has started these through Toolward yet: ${list}`, 'Restart the host.'),
    ),
  ]
}

function variableTroubles(files: readonly HostFile[], { machine, config }: Facts): Trouble[] {
  return files
    .flatMap((file) => serversOf(file, machine))
    .flatMap(({ name, reading, file }) => {
      const names = strandedVariables(reading, config)
      if (names.length === 0) return []
      const message = `set in ${file.dialect.name}, but not passed to ${name}: ${names.join(', ')}`
      return notice('stranded-variable', message, `${FIXES[file.scope](file.path)} A wrapper of your own needs --env.`)
    })
}

const FIXES: Record<HostFile['scope'], (path: string) => string> = {
  user: () => 'Run `toolward protect`.',
  project: (path) => `Run \`toolward protect\` on ${path}.`,
  other: (path) => `Run \`toolward protect\` on ${path}.`,
  system: (path) => `Ask your administrator, who keeps ${path}.`,
}

function settingTroubles({ hosts }: Inventory, { config, lock, pauses }: Facts): Trouble[] {
  const reportOnly = 'REPORT-ONLY MODE is on: your ask, deny and hide rules are not enforced'
  const warnings = [...new Set(hosts.map(({ host }) => host))].flatMap((name) => {
    const servers = hosts.filter(({ host }) => host === name).flatMap((host) => host.servers)
    const names = servers.filter(({ disabled }) => !disabled).map((server) => server.name)
    return trustWarnings(config, names).map((warning) => notice('trust', `${name} mixes levels of trust`, warning))
  })
  return [
    ...(config.reportOnly ? [notice('report-only', reportOnly, 'Remove reportOnly from toolward.yaml.')] : []),
    ...pauses.map(({ server }) =>
      server === EVERY_SERVER
        ? notice('paused', 'every server is paused', 'Run `toolward resume`.')
        : notice('paused', `paused: ${server}`, `Run \`toolward resume ${server}\`.`),
    ),
    ...unmatchedNames(config, lock).map((line) =>
      notice('unmatched-rule', line, 'Check its spelling in toolward.yaml.'),
    ),
    ...warnings,
  ]
}
