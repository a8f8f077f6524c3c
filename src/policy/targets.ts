// What a call is aimed at, as far as its arguments show: resources, destinations and paths.
import { posix, win32 } from 'node:path'
import { unescape } from 'node:querystring'
import { eachText, type Path } from '../protocol/json.ts'
import type { Call } from './call.ts'

const WHOLE_URI = /^[a-z][a-z\d+.-]*:\/\S*$/i
const URL_IN_TEXT = /\b(?:https?:[/\\]*|(?<=\w):\/\/)[^\s"'<>]+/gi
const MAIL_IN_TEXT = /(?<![^\s"<>(),;:@/])[^\s"<>(),;:@/]*@(?=([^\s"<>(),;:@/?]+))/g
const DESTINATION_KEY = /^(to|b?cc)$|(url|host|hostname|domain|recipient|email)s?$/i
const PATH_KEY = /(path|file|file_?name|dir|directory|directories|folder|source|destination|cwd)s?$|^(src|de?st)$/i
const LOOKS_LIKE_PATH = /^(\/|\\\\|~[/\\]|\.\.?[/\\]|[a-z]:[/\\]|file:)/i
/** A line of code that is being written, unless it climbs out again. */
const COMMENT = /^\/[/*]+\s/
const MAX_PATH_LENGTH = 4096

/** Each URI as given, and as a server would read it once `..` and escapes are resolved. */
export function resourcesOf(call: Call): string[] {
  const given = call.kind === 'resource' ? [call.name] : collect(call, (text) => (WHOLE_URI.test(text) ? [text] : []))
  return [...new Set(given.flatMap((uri) => [uri, unescape(URL.parse(unescape(uri))?.href ?? uri)]))]
}

/** Hosts and mail addresses, in lower case. A recipient in any other form stands for itself. */
export function destinationsOf(call: Call): string[] {
  return collect(call, (text, key) => {
    const isDestination = DESTINATION_KEY.test(key)
    const whole = text.includes(':') ? URL.parse(text)?.hostname : undefined
    const links = text
      .match(URL_IN_TEXT)
      ?.map((link) => hostOf(link.replace(/^https?:|^:/i, '').replace(/[).,;!]{1,8}$/, '')))
    const prose = text.includes('@') ? text.replaceAll(/[,;]/g, ' ').replace(URL_IN_TEXT, ' ') : ''
    const addresses = Array.from(prose.matchAll(MAIL_IN_TEXT), ([local, domain]) => `${local}${domain}`)
    const found = [...(whole ? [whole] : []), ...(links ?? []), ...addresses]
    if (found.length === 0 && isDestination && text !== '') found.push(hostOf(text))
    return found.map((destination) => destination.toLowerCase().replace(/\.$/, ''))
  })
}

/** As written. Where they lead depends on the disk. */
export function pathsOf(call: Call): string[] {
  return collect(call, (text, key) => {
    if (PATH_KEY.test(key)) return text === '' ? [] : [text]
    if (COMMENT.test(text) && !text.includes('..')) return []
    return LOOKS_LIKE_PATH.test(text) && !isContent(text) ? [text] : []
  })
}

/** A document or base64 may start like a path. Padding that a server would tidy away does not make a path one. */
function isContent(text: string): boolean {
  if (/^file:\//i.test(text) || (text.length <= MAX_PATH_LENGTH && !text.includes('\n'))) return false
  return [posix, win32].every((system) => {
    // Each name counts once, since a link that leads back can be repeated at will.
    const names = [...new Set(system.normalize(text).split(system.sep))].join('/')
    return names.length > MAX_PATH_LENGTH || names.includes('\n')
  })
}

function hostOf(address: string): string {
  return URL.parse(`http://${address}`)?.hostname ?? address
}

function collect(call: Call, find: (text: string, key: string) => string[]): string[] {
  const found = new Set(call.kind === 'resource' ? find(call.name, '') : [])
  eachText(call.arguments, (text, path, isKey) => {
    if (!isKey) for (const one of find(text, nearestKey(path))) found.add(one)
  })
  return [...found]
}

function nearestKey(path: Path): string {
  return path.findLast((key) => typeof key === 'string') ?? ''
}
