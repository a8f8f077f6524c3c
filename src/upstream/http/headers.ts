// The headers that the user configured, and those that the protocol derives from a message.
import { basicLogin } from '../../net/dial.ts'
import type { RemoteStart } from '../../pins/launch.ts'
import { headerMarks, HTTP_TOKEN, type HeaderMark } from '../../protocol/header-marks.ts'
import { at, textAt, type JsonObject } from '../../protocol/json.ts'
import { Problem } from '../../protocol/problem.ts'
import type { Home } from '../../store/home.ts'
import type { Outgoing } from '../upstream.ts'
import { expandReferences } from '../../secrets/references.ts'

export type HeaderMap = Record<string, string>

const OURS =
  /^(?:accept|connection|content-(?:length|type)|transfer-encoding|last-event-id|mcp-(?:method|name|param-.*|protocol-version|session-id))$/
const MOVED = /^\s*\{\{(TOOLWARD_HEADER_\w+)\}\}$/
const PLAIN = /^(?! |=\?base64\?.*\?=$)[\x20-\x7e]*(?<! )$/i
const NAME_FIELDS = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
  ['tasks/get', 'taskId'],
  ['tasks/update', 'taskId'],
  ['tasks/cancel', 'taskId'],
])
const marksOfTool = new WeakMap<JsonObject, readonly HeaderMark[]>()

export function hasOwnAuthorization({ url, headers }: RemoteStart): boolean {
  return new URL(url).username !== '' || headers.some((header) => /^\s*authorization\s*:/i.test(header))
}

/** By lower-case name. No error repeats a value, which may be a secret. */
export async function configuredHeaders(home: Home, start: RemoteStart): Promise<HeaderMap> {
  const headers: HeaderMap = { 'user-agent': 'toolward' }
  const url = new URL(start.url)
  if (url.username) headers.authorization = basicLogin(url)
  for (const header of start.headers) {
    const [, written = '', rest = ''] = /^([^:]*):(.*)$/s.exec(header) ?? []
    const name = written.trim().toLowerCase()
    if (!HTTP_TOKEN.test(name)) throw invalid('a header has no valid name', 'Write it as "Name: value".')
    if (OURS.test(name)) continue
    // The host filled this one in, and would have sent it empty, as after `${TEAM:-}`.
    const moved = MOVED.exec(rest)?.[1]
    const isEmpty = moved !== undefined && (start.variables ?? process.env)[moved] === ''
    const value = isEmpty ? '' : (await expandReferences(home, rest, start.variables)).trim()
    if (/[^\t\x20-\x7e]/.test(value)) {
      throw invalid(`the header ${name} holds a line break or a character outside ASCII`, 'Correct its value.')
    }
    headers[name] = value
  }
  return headers
}

/** Sent in both eras: a gateway of the stateless era routes a handshake by it too, and older servers ignore it. */
export function methodHeader({ method }: Outgoing): HeaderMap {
  return method === undefined ? {} : { 'mcp-method': encode(method) }
}

/** What else a request of the stateless era repeats from its body. */
export function routingHeaders({ method = '', params, tool, headers: passed }: Omit<Outgoing, 'text'>): HeaderMap {
  const headers: HeaderMap = { ...passed }
  const field = NAME_FIELDS.get(method)
  const name = field && textAt(params, field)
  if (name !== undefined) headers['mcp-name'] = encode(name)
  for (const mark of tool ? marksOf(tool) : []) {
    delete headers[`mcp-param-${mark.name.toLowerCase()}`]
    const value = at(params, 'arguments', ...mark.path)
    if (value !== undefined && typeof value !== 'object') headers[`mcp-param-${mark.name}`] = encode(String(value))
  }
  return headers
}

function marksOf(tool: JsonObject): readonly HeaderMark[] {
  const marks = marksOfTool.get(tool) ?? headerMarks(tool)
  if (!marks) throw invalid("the tool's schema has an invalid x-mcp-header mark", "Tell the server's operator.")
  marksOfTool.set(tool, marks)
  return marks
}

function encode(value: string): string {
  return PLAIN.test(value) ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`
}

function invalid(message: string, next: string): Problem {
  return new Problem('HEADER_INVALID', message, next)
}
