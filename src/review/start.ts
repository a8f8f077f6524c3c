// Turns what a person or a host typed into a launch, by one rule for both.
import { basename, isAbsolute, resolve } from 'node:path'
import { serverConfig, type Config } from '../config/schema.ts'
import type { Launch, LocalLaunch, LocalStart, RemoteStart, Start } from '../pins/launch.ts'
import { fillPlaceholders, isPinned, isSecretName, Placeholders, sameButForSecrets } from '../pins/placeholders.ts'
import { Problem } from '../protocol/problem.ts'
import { expandHome, isFile, SCRIPT } from '../upstream/paths.ts'
import { findProgram } from '../upstream/program.ts'

export interface CommandLine {
  readonly command: string
  readonly args: readonly string[]
  /** The names of the variables to pass on. */
  readonly variables: readonly string[]
}

export interface Surroundings {
  readonly env: NodeJS.ProcessEnv
  readonly cwd: string
}

/** A server's variable goes by this prefix in our own environment when it would act on us too, as NODE_OPTIONS does. */
export const SET_ASIDE = 'TOOLWARD_ENV_'

const MAX_NAME = 128
/** Long, and with letters and digits mixed as no word, path or address has them. */
const RANDOM = /^(?=.*\d)(?=.*[a-z])[\w+=.-][\w+/=.-]{15,}$/i
/** Such as `my-project-123456`. Masking it would spoil every result that mentions it. */
const WORDS_AND_NUMBERS = /^(?:(?:[A-Z]?[a-z]+\d{0,2}|[A-Z]+\d{0,2}|\d+[a-z]?)(?:[-_./]|$))+$/
const IDENTIFIER = /_(ID|NAME)S?$/i

export function localStart(name: string, line: CommandLine, { env, cwd }: Surroundings = here()): LocalStart {
  assertName(name)
  const valueOf = (variable: string): string | undefined => env[SET_ASIDE + variable] ?? env[variable]
  const byName = basename(line.command) === line.command
  const command = byName
    ? (findProgram(line.command, valueOf('PATH') ?? '', env.PATHEXT) ?? line.command)
    : resolve(cwd, expandHome(line.command))
  const args = line.args.map((arg) => withPathResolved(arg, cwd))

  const given: Record<string, string> = {}
  const values: LocalLaunch['env'] = {}
  const secrets: string[] = []
  for (const variable of [...new Set(line.variables)].toSorted()) {
    assertVariable(variable)
    const value = valueOf(variable)
    values[variable] = value ?? null
    if (value === undefined) continue
    given[variable] = value
    if (isPinned(variable, value) || isAbsolute(value)) continue
    if (isSecretName(variable) || looksRandom(variable, value)) secrets.push(value)
  }
  const placeholders = new Placeholders()
  const launch = placeholders.inLocal({ command, args, env: values })
  const start = { name, launch, command, byName, args, env: given, secrets: [...placeholders.secrets, ...secrets] }
  const inFull = args.map((arg) => expandHome(arg))
  if (inFull.every((arg, index) => arg === args[index])) return start
  return {
    ...start,
    expanded: { args: inFull, launch: new Placeholders().inLocal({ command, args: inFull, env: values }) },
  }
}

/** Each header is `Name: value`. */
export function remoteStart(name: string, address: string, given: readonly string[] = []): RemoteStart {
  assertName(name)
  if (!/^\s*https?:\/\//i.test(address) || !URL.canParse(address))
    throw new Problem('USAGE', 'the URL is not an http or https address', 'Give one such as https://example.com/mcp.')
  const url = new URL(address).href
  const headers = given
    .map(splitHeader)
    .toSorted(([a], [b]) => a.toLowerCase().localeCompare(b.toLowerCase(), 'en'))
    .map((header) => header.join(': '))
  const placeholders = new Placeholders()
  const launch = placeholders.inRemote({ url, headers })
  return { name, launch, url, headers, secrets: placeholders.secrets }
}

/** The launch that `servers.NAME` gives, if it gives one. */
export function configuredStart(config: Config, name: string): Start | undefined {
  const { command: [command, ...args] = [], env, url, headers } = serverConfig(config, name)
  if (command !== undefined) return localStart(name, { command, args, variables: env })
  const lines = Object.entries(headers).map((header) => header.join(': '))
  return url === undefined ? undefined : remoteStart(name, url, lines)
}

/** A stored launch, with the values that it leaves out taken from `env`. `missing` names those that are not there. */
export function revive(name: string, launch: Launch, env = process.env): { start: Start; missing: string[] } {
  const missing = new Set<string>()
  const fill = (text: string): string => fillPlaceholders(text, env, missing)
  if ('url' in launch) {
    const start = remoteStart(name, fill(launch.url), launch.headers.map(fill))
    return { start: { ...start, launch }, missing: [...missing] }
  }
  const values: NodeJS.ProcessEnv = { PATH: env.PATH, PATHEXT: env.PATHEXT }
  for (const [variable, pinned] of Object.entries(launch.env)) {
    const ours = env[variable]
    // An address is never taken from here unless it is the one that was approved.
    if (pinned === null) values[variable] = ours !== undefined && isPinned(variable, ours) ? undefined : ours
    else values[variable] = ours !== undefined && sameButForSecrets(pinned, ours) ? ours : fill(pinned)
    if (values[variable] === undefined) missing.add(variable)
  }
  // A lock made on another machine names that machine's copy of the program.
  const command = isFile(launch.command) ? launch.command : basename(launch.command)
  const line = { command, args: launch.args.map(fill), variables: Object.keys(launch.env) }
  return { start: { ...localStart(name, line, { ...here(), env: values }), launch }, missing: [...missing] }
}

function here(): Surroundings {
  return { env: process.env, cwd: process.cwd() }
}

function looksRandom(variable: string, value: string): boolean {
  return (
    RANDOM.test(value) && !WORDS_AND_NUMBERS.test(value) && (!IDENTIFIER.test(variable) || /session/i.test(variable))
  )
}

/** Only what is plainly a path, or a launch would change when its server made a data file. */
function withPathResolved(arg: string, cwd: string): string {
  const [, option = '', value = ''] = /^(-[\w-]+=)?(.*)$/s.exec(arg) ?? []
  const isPath = /^\.\.?([/\\]|$)/.test(value) || (SCRIPT.test(value) && isFile(resolve(cwd, value)))
  return isPath ? option + resolve(cwd, value) : arg
}

function splitHeader(header: string): [name: string, value: string] {
  const [, name, value] = /^\s*([\w!#$%&'*+.^`|~-]+)\s*:([^\r\n\0]*)$/.exec(header) ?? []
  if (name === undefined || value === undefined)
    throw new Problem('USAGE', 'a header is not of the form "Name: value"', 'Quote it as one argument.')
  return [name, value.trim()]
}

export function assertName(name: string): void {
  if (name !== '' && name.length <= MAX_NAME && name !== '__proto__' && !/[\p{Cc}*]/u.test(name)) return
  const next = `Give one of 1 to ${MAX_NAME} characters, with no control character or star.`
  throw new Problem('USAGE', 'that cannot be the name of a server', next)
}

function assertVariable(variable: string): void {
  if (/^[^=\s]+$/.test(variable) && variable !== '__proto__') return
  const next = 'Set the value in the environment, so that it shows in no process list.'
  throw new Problem('USAGE', `--env takes only a name, such as ${variable.split('=')[0] || 'API_KEY'}`, next)
}
