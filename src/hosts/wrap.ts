// Turns an entry into one that starts `toolward run`, and back. Values only: nothing here knows a file.
import type { Config } from '../config/schema.ts'
import { URL_REFERENCE, URL_VARIABLE } from '../pins/launch.ts'
import { at, isArray, isObject, textAt, type Json, type JsonObject } from '../protocol/json.ts'
import { SET_ASIDE } from '../review/start.ts'
import { findSecrets } from '../scan/secrets.ts'
import { bridgedWords, bridgeTo } from './bridge.ts'
import type { Dialect } from './dialects.ts'
import { bodyOf, readEntry, textMap, urlKeyOf, type Body, type Local, type Reading, type Remote } from './entry.ts'
import { withValue } from './text/rewrite.ts'

/** A `toolward run` command, taken apart. With no `target`, the launch is in toolward.yaml. */
export interface Wrapper {
  /** The words before `run`. */
  readonly program: readonly string[]
  readonly name: string
  readonly target?: Pick<Local, 'words' | 'passed'> | Remote
}

const PROGRAM = /(^|[/\\])toolward(\.(m?js|cmd|exe)|@[\w.-]+)?$/i
const HEADER_VARIABLE = 'TOOLWARD_HEADER_'
/** An address with a query, a password, or a reference that the host fills in. */
const CARRIES_VALUES = /[?@${]/
/** The host gives an entry's variables to the wrapper, and these would run code in it or steer it. */
const ACTS_ON_WRAPPER = /^(NODE_(?!ENV$).*|(LD|DYLD|OPENSSL)_.*|GCONV_PATH|PATH|HOME)$/i
// A host would refuse these beside a command, or act on them.
const REMOTE_KEYS = ['bearer_token_env_var', 'bearer_token', 'env_http_headers', 'apiKey']
const OAUTH_KEYS = ['oauth', 'oauth_resource', 'scopes', 'auth']

export function wrapperOf(reading: Reading): Wrapper | undefined {
  if (!('words' in reading)) return undefined
  const { words } = reading
  const places = words[0] === 'npx' ? [2, 3] : [1, 2]
  const run = places.find((index) => words[index] === 'run' && PROGRAM.test(words[index - 1] ?? ''))
  if (run === undefined) return undefined
  const dashes = words.indexOf('--', run)
  const options = words.slice(run + 1, dashes === -1 ? undefined : dashes)
  const given = (flag: string): string[] => options.filter((_, index) => options[index - 1] === flag)
  const name = options.find((word, index) => !word.startsWith('--') && !options[index - 1]?.startsWith('--'))
  if (name === undefined) return undefined

  const wrapper = { program: words.slice(0, run), name }
  const [url] = given('--url').map((word) => (word === URL_REFERENCE ? (reading.env[URL_VARIABLE] ?? word) : word))
  if (dashes !== -1) return { ...wrapper, target: { words: words.slice(dashes + 1), passed: given('--env') } }
  if (url === undefined) return wrapper
  const headers = given('--header').map((header) => header.split(/: ?(.*)/s, 2) as [string, string])
  return { ...wrapper, target: { url, headers: Object.fromEntries(headers) } }
}

/** `words` is the server's command line, and `passed` names the variables that it is to be given. */
export function wrapLocal(entry: JsonObject, host: Dialect, wrapper: Wrapper, server: Local): JsonObject {
  const launch = bridgedWords(server) ?? [...envFlags(variablesOf(server)), '--', ...server.words]
  return withDefaults(withLaunch(entry, host, [...wrapper.program, 'run', wrapper.name, ...launch]), host)
}

/** Variables that were added to a wrapped entry, and that its server does not get. */
export function strandedVariables(reading: Reading, config: Config): string[] {
  const target = wrapperOf(reading)?.target
  if (!target || !('words' in target) || !('words' in reading)) return []
  // One that the settings name, such as the token of a tool family, is meant for Toolward.
  const spoken = new Set([...target.passed, ...(JSON.stringify(config).match(/\w+/g) ?? [])])
  return variablesOf(reading).filter((name) => !spoken.has(name))
}

/** A wrapped entry that passes these variables on as well. */
export function withVariablesPassed(entry: JsonObject, host: Dialect, names: readonly string[]): JsonObject {
  const reading = readEntry(entry, host)
  if (names.length === 0 || !('words' in reading)) return entry
  const dashes = reading.words.indexOf('--')
  return dashes === -1 ? entry : withLaunch(entry, host, reading.words.toSpliced(dashes, 0, ...envFlags(names)))
}

function variablesOf({ env, passed }: Local): string[] {
  return [...new Set([...Object.keys(env), ...passed])].filter((name) => !name.startsWith('TOOLWARD_'))
}

function envFlags(names: readonly string[]): string[] {
  return names.flatMap((name) => ['--env', name])
}

function withLaunch(entry: JsonObject, host: Dialect, words: readonly string[]): JsonObject {
  const body = bodyOf(entry, host)
  const fields = withVariablesRenamed(body, (name) => (ACTS_ON_WRAPPER.test(name) ? SET_ASIDE + name : name))
  return withBody(entry, body, withWords({ ...body, fields }, words))
}

/** What may be secret moves to the environment: the host still expands it there, and no process list shows it. */
export function wrapRemote(entry: JsonObject, host: Dialect, wrapper: Wrapper, server: Remote): JsonObject {
  const body = bodyOf(entry, host)
  const { fields, keys } = body
  const mayHoldSecret = CARRIES_VALUES.test(server.url) || findSecrets(server.url).length > 0
  const env: Record<string, string> = mayHoldSecret ? { [URL_VARIABLE]: server.url } : {}
  const headers: Record<string, string> = {}
  const apiKey = textAt(fields, 'apiKey') ?? textAt(fields, 'bearer_token')
  for (const [name, value] of Object.entries({ ...(apiKey && bearer(apiKey)), ...server.headers })) {
    // Goose fills in a header from the entry's own variables, and so can `run`.
    const filled = host.id === 'goose' ? value.replace(/\$\{(\w+)\}|\$(\w+)/g, '{{$1$2}}') : value
    const variable = HEADER_VARIABLE + name.toUpperCase().replace(/\W/g, '_')
    if (filled === value) env[variable] = value
    headers[name] = filled === value ? `{{${variable}}}` : filled
  }

  const token = textAt(fields, 'bearer_token_env_var')
  const named = textMap(fields.env_http_headers) ?? {}
  for (const [name, variable] of Object.entries(named)) headers[name] = `{{${variable}}}`
  Object.assign(headers, token && bearer(`{{${token}}}`))
  const passed = [...Object.values(named), ...(token ? [token] : [])]

  const flags = Object.entries(headers).flatMap(([name, value]) => ['--header', `${name}: ${value}`])
  const words = [...wrapper.program, 'run', wrapper.name, '--url', mayHoldSecret ? URL_REFERENCE : server.url, ...flags]
  const kept = without(fields, [...host.urls, ...host.headers.slice(0, 1), ...REMOTE_KEYS, ...OAUTH_KEYS])
  const local = {
    ...withWords({ ...body, fields: withType(kept, host.types.local ?? (fields.type && 'stdio')) }, words),
    ...(Object.keys(env).length > 0 && { [keys.env]: { ...objectAt(fields, keys.env), ...env } }),
    ...(keys.passed && passed.length > 0 && { [keys.passed]: passed }),
  }
  return withDefaults(withBody(entry, body, local), host)
}

/** The same entry, started by another copy of Toolward. */
export function withProgram(
  entry: JsonObject,
  host: Dialect,
  program: readonly string[],
  reading: Reading,
): JsonObject {
  const body = bodyOf(entry, host)
  const rest = 'words' in reading ? reading.words.slice(wrapperOf(reading)?.program.length) : []
  return withBody(entry, body, withWords(body, [...program, ...rest]))
}

/** Nothing unless the entry is wrapped and holds its own launch. `original` says which spelling the user chose. */
export function unwrap(entry: Json, host: Dialect, original?: Json): JsonObject | undefined {
  const target = wrapperOf(readEntry(entry, host))?.target
  if (!target || !isObject(entry)) return undefined
  const body = bodyOf(entry, host)
  const asLocal = (words: readonly string[]): JsonObject => {
    const plain = withVariablesRenamed(body, (name) =>
      name.startsWith(SET_ASIDE) ? name.slice(SET_ASIDE.length) : name,
    )
    return withBody(entry, body, withWords({ ...body, fields: plain }, words))
  }
  if ('words' in target) return asLocal(target.words)
  const was = original === undefined ? undefined : readEntry(original, host)
  if (was && 'words' in was && !wrapperOf(was)) return asLocal(bridgeTo(target))

  const { fields, keys } = body
  const env = objectAt(fields, keys.env)
  const moved = Object.keys(env).filter((name) => name.startsWith(HEADER_VARIABLE) || name === URL_VARIABLE)
  const rest = without(env, moved)
  const urlKey = (isObject(original) && urlKeyOf(bodyOf(original, host).fields, host)) || host.urls[0]
  const dropped = [keys.command, keys.args, Object.keys(rest).length === 0 ? keys.env : undefined]
  const type = fields.type !== undefined || host.id === 'claude-code' ? (host.types.remote ?? 'http') : undefined
  let remote: Json | undefined = without(withType({ ...fields, [keys.env]: rest, [urlKey]: target.url }, type), dropped)

  for (const [name, value] of Object.entries(target.headers)) {
    const [, scheme, variable] = /^(Bearer )?\{\{(\w+)\}\}$/.exec(value) ?? []
    if (host.id === 'codex' && variable && !moved.includes(variable)) {
      remote = withValue(remote, scheme ? ['bearer_token_env_var'] : ['env_http_headers', name], variable)
    } else {
      const filled = value.replace(
        /\{\{(\w+)\}\}/g,
        (_, key: string) => (moved.includes(key) && textAt(env, key)) || `\${${key}}`,
      )
      remote = withValue(remote, [...host.headers, name], filled)
    }
  }
  return withBody(entry, body, without(remote as JsonObject, host.id === 'codex' ? [keys.passed] : []))
}

function withWords({ fields, keys }: Body, words: readonly string[]): JsonObject {
  const listKey = keys.args ?? keys.command
  const old = fields[listKey]
  const list = keys.args ? words.slice(1) : words
  // An unquoted number stays one.
  const items = list.map((word, index) => {
    const kept = isArray(old) ? old.at(index - list.length) : undefined
    return (typeof kept === 'number' || typeof kept === 'boolean') && String(kept) === word ? kept : word
  })
  return { ...fields, ...(keys.args && { [keys.command]: words[0] }), [listKey]: items }
}

function withVariablesRenamed({ fields, keys }: Body, rename: (name: string) => string): JsonObject {
  const pairs = Object.entries(objectAt(fields, keys.env)).map(([name, value]) => [rename(name), value] as const)
  return pairs.length > 0 ? { ...fields, [keys.env]: Object.fromEntries(pairs) } : fields
}

function withBody(entry: JsonObject, { path }: Body, fields: JsonObject): JsonObject {
  return withValue(entry, path, fields) as JsonObject
}

function withDefaults(entry: JsonObject, { defaults = {} }: Dialect): JsonObject {
  return { ...entry, ...without(defaults, Object.keys(entry)) }
}

function withType(fields: JsonObject, type: Json | undefined): JsonObject {
  return type ? { ...fields, type } : fields
}

function without(fields: JsonObject, keys: readonly (string | undefined)[]): JsonObject {
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key)))
}

function objectAt(fields: JsonObject, key: string): JsonObject {
  const value = at(fields, key)
  return isObject(value) ? value : {}
}

function bearer(token: string): Record<string, string> {
  return { Authorization: `Bearer ${token}` }
}
