// The launch that `toolward run` will see when the host starts an entry.
import type { Config } from '../config/schema.ts'
import { spellingsOf } from '../guard/admit.ts'
import { launchId } from '../pins/approvals.ts'
import { URL_VARIABLE, type Launch, type Start } from '../pins/launch.ts'
import { isEarlierSpelling } from '../pins/placeholders.ts'
import { Problem } from '../protocol/problem.ts'
import { configuredStart, localStart, remoteStart } from '../review/start.ts'
import { survey } from './file.ts'
import { thisMachine, type Machine } from './places.ts'
import { expandLocal, serversOf, type Expanded, type Server } from './servers.ts'
import { wrapperOf } from './wrap.ts'

export interface Foreseen {
  /** Absent when the launch itself depends on the host, or the entry gives none. */
  readonly start?: Start
  readonly cwd: string
  /** References and variables whose values only the host has. */
  readonly unknown: readonly string[]
  /** Why `run` would refuse these words. */
  readonly fault?: Problem
}

export function launchOf(server: Server, machine: Machine, config: Config): Foreseen {
  const { reading, name } = server
  if ('kind' in reading) return { cwd: machine.cwd, unknown: [] }
  const expanded = expandLocal(server, 'url' in reading ? { words: [], passed: [], env: {} } : reading, machine)
  const { cwd, unknown } = expanded
  const isOpen = (text: string): boolean =>
    unknown.some((reference) => /\W/.test(reference) && text.includes(reference))
  if ([...expanded.words, expanded.env[URL_VARIABLE] ?? ''].some(isOpen)) return { cwd, unknown }
  try {
    const start = 'url' in reading ? remoteStart(name, reading.url) : startOf(name, expanded, machine, config, isOpen)
    // A variable that gives an address or loads code is part of the launch.
    return { cwd, unknown, start: isOpen(JSON.stringify(start.launch)) ? undefined : start }
  } catch (error) {
    if (error instanceof Problem) return { cwd, unknown, fault: error }
    throw error
  }
}

function startOf(
  entryName: string,
  expanded: Expanded,
  machine: Machine,
  config: Config,
  isOpen: (text: string) => boolean,
): Start {
  const own = { words: expanded.words, passed: [...Object.keys(expanded.env), ...expanded.passed] }
  const { name, target } = wrapperOf(expanded) ?? { name: entryName, target: own }
  if (!target) {
    const start = configuredStart(config, name)
    if (start) return start
    throw new Problem('USAGE', `it gives no launch, and toolward.yaml has none for ${name}`, '')
  }
  if ('url' in target) {
    const headers = Object.entries(target.headers).map((header) => header.join(': '))
    // A reference that the host has yet to fill in is not sent as if it were the credential.
    const given = Object.entries(expanded.env).filter(([, value]) => !isOpen(value))
    return { ...remoteStart(name, target.url, headers), variables: { ...machine.env, ...Object.fromEntries(given) } }
  }
  const [command = '', ...args] = target.words
  const around = { env: { ...machine.env, ...expanded.env }, cwd: expanded.cwd }
  const start = localStart(name, { command, args, variables: target.passed }, around)
  return { ...start, secrets: start.secrets?.filter((secret) => !isOpen(secret)) }
}

/** Finds a stored launch among the wrapped entries on this machine, which have the values that a lock leaves out. */
export function startsInHosts(config: Config): (name: string, launch: Launch) => Start | undefined {
  const machine = thisMachine()
  // A repository's file does not get to choose the variables of an approved server.
  const files = survey(machine).files.filter(({ scope }) => scope !== 'project')
  const wrapped = files.flatMap((file) => serversOf(file, machine)).filter(({ wrapper }) => wrapper)
  const starts = wrapped.flatMap((server) => {
    const { start, unknown } = launchOf(server, machine, config)
    return start && unknown.length === 0 ? spellingsOf(start) : []
  })
  return (name, launch) => {
    const named = starts.filter((start) => start.name === name)
    const found =
      named.find((start) => launchId(start.launch) === launchId(launch)) ??
      named.find((start) => isEarlierSpelling(launch, start.launch))
    return found && ({ ...found, launch } as Start)
  }
}
