// Finds credentials in text: well-known token formats, private keys, passwords in connection strings, and given values.
import type { Span } from './finding.ts'
import { FORMATS } from './secret-formats.ts'
import { Gap, tokenize, type Tokens } from './tokens.ts'

export interface Secret {
  readonly kind: string
  readonly start: number
  readonly end: number
}

/** A shorter given value would be found in ordinary text. */
export const MIN_KNOWN_LENGTH = 8
/** So would the stock passwords of development set-ups. */
const STOCK_VALUE =
  /^(?:password|postgres(?:ql)?|changeme|localhost|development|production|undefined|required|disabled)$/i

/** Looks at the word that starts at `start`, whose first three characters are those of a cue. */
type Reader = (text: string, start: number) => Secret | undefined

const readers: Reader[][] = [[]]
const readersByCue = new Uint8Array(1 << 15)

function cueIndex(first: number, second: number, third: number): number {
  return ((first << 10) ^ (second << 5) ^ third) & 0x7fff
}

function onCue(cue: string, read: Reader): void {
  const index = cueIndex(cue.charCodeAt(0), cue.charCodeAt(1), cue.charCodeAt(2))
  readersByCue[index] ||= readers.push([]) - 1
  readers[readersByCue[index]!]!.push((text, start) => (text.startsWith(cue, start) ? read(text, start) : undefined))
}

function matchAt(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index
  return pattern.exec(text)
}

for (const { kind, cues, rest } of FORMATS) {
  for (const cue of cues) {
    onCue(cue, (text, start) => {
      const match = matchAt(rest, text, start + cue.length)
      if (!match) return undefined
      return { kind, start: match[1] ? rest.lastIndex - match[1].length : start, end: rest.lastIndex }
    })
  }
}

const KEY_HEADER = /BEGIN [A-Z\d ]{0,24}PRIVATE KEY(?: BLOCK)?-----/y
// Up to the footer, through whatever a diff, a listing or JSON puts between the lines.
const KEY_BODY = /((?:[^-]|-(?!----(?:BEGIN|END) )){16,16384}?)-{5}END [A-Z\d ]{0,40}-----/y
const KEY_MASK = /\[masked:private-key:[\da-f]{20}\]/g
const CUT_KEY_BODY = /(?:(?:\s|\\[rn]){1,16}[A-Za-z\d+/=]{16,4096}){1,512}/y

onCue('BEGIN ', (text, word) => {
  const start = word - '-----'.length
  if (!text.startsWith('-----', start) || !matchAt(KEY_HEADER, text, word)) return undefined
  const body = matchAt(KEY_BODY, text, KEY_HEADER.lastIndex) ?? matchAt(CUT_KEY_BODY, text, KEY_HEADER.lastIndex)
  // Code that handles keys names the header and the footer with no key between them.
  if (!body || !/[A-Za-z\d+/]{16}/.test(body[0].replace(KEY_MASK, ''))) return undefined
  return { kind: 'private-key', start, end: body.index + body[0].length }
})

// The end of a file, or a page of it, shows a key without its header.
const KEY_TAIL =
  /(?<=((?:(?<!\\)[A-Za-z\d+/=]{40,128}(?:\s|\\[rn]){1,16}){1,256}(?:[A-Za-z\d+/=]{1,39}(?:\s|\\[rn]){1,16}){0,2})-----)END [A-Z\d ]{0,24}PRIVATE KEY(?: BLOCK)?-----/y
const KEY_FOOTER = /END [A-Z\d ]{0,24}PRIVATE KEY/y

onCue('END ', (text, word) => {
  const body = matchAt(KEY_FOOTER, text, word) && matchAt(KEY_TAIL, text, word)?.[1]
  return body ? { kind: 'private-key', start: word - '-----'.length - body.length, end: KEY_TAIL.lastIndex } : undefined
})

const PLACEHOLDER =
  /^(?:[$%{<[(].*[}>\])%]|\$[A-Z_]+|%s|\*+|x+|\.+|(?:your|my)?[_-]?(?:pass(?:word)?|pwd|secret|token))$/i

function password(value: string | undefined, end: number): Secret | undefined {
  return value && !PLACEHOLDER.test(value) ? { kind: 'password', start: end - value.length, end } : undefined
}

// `Server=db;User Id=app;Password=…`, `jdbc:…?user=app&password=…` and `host=db user=app password=…`.
const SETTING = /(?:password|pwd)(?:( =(?!=) ?|= )|=)/iy
// Code that joins a connection string from parts has a quote here too, followed by an operator.
const QUOTED_VALUE = /\\?(["'])((?![\s+.,;&)"'\\])(?:(?!\1)[^\n\\]){1,256})\\?\1(?![^\s;&"'\\])/dy
/** ODBC's quoting. A name alone between braces is a template's. */
const BRACED_VALUE = /(\{)((?![A-Za-z_.]*\d?\}|\{)[^\n}]{1,256})\}/dy
const BARE_VALUE = /()((?:[^\s;&"'\\]|&(?![\w.-]{1,32}=|amp;|&)(?=[^\s"'\\])){1,256})/dy
const NEIGHBOUR = String.raw`\b(?:server|host|data source|dbname|database|uid|user(?: ?id|name)?)=`
const SETTINGS_BEFORE = new RegExp(String.raw`${NEIGHBOUR}[^\n,()]{1,120}[;& ]$|:\/\/\S+[?&;]$`, 'i')
const SETTINGS_AFTER = new RegExp(String.raw`[;& ](?:[^\n,()]{0,120}?[;& ])?${NEIGHBOUR}`, 'iy')
// Code assigns with spaces too, so with them the settings must follow one another with nothing between.
const SPACED_NEIGHBOUR = String.raw`\b(?:server|host|data source|dbname|database|uid|user id)`
const SPACED_VALUE = String.raw` ?= ?[^\s;()=]{1,120}(?: ?; ?| )`
const SPACED_OTHERS = String.raw`(?:(?:\w{1,24} ){0,2}\w{1,24}${SPACED_VALUE}){0,4}`
const SPACED_BEFORE = new RegExp(`${SPACED_NEIGHBOUR}${SPACED_VALUE}${SPACED_OTHERS}$`, 'i')
const SPACED_AFTER = new RegExp(`(?: ?; ?| )${SPACED_OTHERS}${SPACED_NEIGHBOUR} ?=(?!=)`, 'iy')

function readSetting(text: string, start: number): Secret | undefined {
  const setting = /[\s;&?="']/.test(text[start - 1] ?? ' ') && matchAt(SETTING, text, start)
  if (!setting) return undefined
  const from = SETTING.lastIndex
  const match =
    matchAt(QUOTED_VALUE, text, from) ?? matchAt(BRACED_VALUE, text, from) ?? matchAt(BARE_VALUE, text, from)
  // After an empty value and a space comes the next setting.
  if (!match || (setting[1] === '= ' && /^\w+=[^=]/.test(match[0]))) return undefined
  const before = text.slice(Math.max(0, start - 140), start)
  const isAmong = (earlier: RegExp, later: RegExp): boolean =>
    earlier.test(before) || matchAt(later, text, from + match[0].length) !== null
  const isConnection = (!setting[1] && isAmong(SETTINGS_BEFORE, SETTINGS_AFTER)) || isAmong(SPACED_BEFORE, SPACED_AFTER)
  return isConnection ? password(match[2], match.indices![2]![1]) : undefined
}

for (const cue of ['password', 'Password', 'PASSWORD', 'pwd', 'Pwd', 'PWD']) onCue(cue, readSetting)

/** Dismisses nearly every URL in one step. */
const HAS_USER = /:\/\/[^\s/"\\:@]{0,128}(?::[^\s"\\@]{0,256})?@/y
// The user may be one of our masks, whose colons start no password.
const USER_INFO =
  /:\/\/(?:\[masked:[\w:-]{1,64}\]|(?!\[masked:[\w:-]{1,64}\])[^\s:/"'\\]{0,128}):([^\s/"\\]{1,256})@(?=[\w[])/y
/** Generated passwords hold slashes, and database drivers take them unescaped. */
const DATABASE_USER_INFO =
  /(?<=(?:postgres(?:ql)?|mysql|mariadb|mssql|mongodb|rediss?|amqps?)(?:\+\w{1,16})?):\/\/[\w.-]{0,128}:(?!\d{1,5}\/|[${])([\w+/=-]{1,256})@(?=[\w[])/y
/** Git takes a token in the place of the user. */
const TOKEN_AS_USER = /:\/\/([A-Za-z\d]{40,128})(?::x-oauth-basic|:)?@(?=[\w[])/y

function readUrl(text: string, schemeEnd: number): Secret | undefined {
  if (!matchAt(HAS_USER, text, schemeEnd)) return undefined
  const token = matchAt(TOKEN_AS_USER, text, schemeEnd)?.[1]
  if (token) return password(token, schemeEnd + '://'.length + token.length)
  const match = matchAt(USER_INFO, text, schemeEnd) ?? matchAt(DATABASE_USER_INFO, text, schemeEnd)
  return match ? password(match[1], schemeEnd + match[0].length - 1) : undefined
}

/** The secrets that show by their form, in order. */
export function formattedSecrets(text: string, { odd, oddCount, starts, ends, gaps, units }: Tokens): Secret[] {
  const found: Secret[] = []
  let from = 0
  for (let at = 0; at < oddCount; at++) {
    const word = odd[at]!
    const start = starts[word]!
    const cue = readersByCue[cueIndex(units[start]!, units[start + 1]!, units[start + 2]!)]!
    const isScheme = (gaps[word + 1]! & (Gap.colon | Gap.slash)) === (Gap.colon | Gap.slash)
    if ((cue === 0 && !isScheme) || start < from) continue
    let secret = isScheme ? readUrl(text, ends[word]!) : undefined
    for (const read of readers[cue]!) secret ??= read(text, start)
    if (!secret) continue
    found.push(secret)
    from = secret.end
  }
  // A key that is known by its footer reaches back over what was found in it.
  return found.length > 1 ? merged(found) : found
}

/** A given value as it may come back: plain, inside JSON, inside a URL, or in base64. */
export function spellings(value: string): string[] {
  if (value.length < MIN_KNOWN_LENGTH || STOCK_VALUE.test(value)) return []
  const bytes = Buffer.from(value)
  const base64 = bytes.toString('base64').replace(/=+$/, '')
  return [...new Set([value, JSON.stringify(value).slice(1, -1), encodeURIComponent(bytes.toString()), base64])]
}

export function occurrences(text: string, values: Iterable<string>): Secret[] {
  const found: Secret[] = []
  for (const value of values) {
    for (let start = text.indexOf(value); start !== -1; start = text.indexOf(value, start + value.length)) {
      found.push({ kind: 'credential', start, end: start + value.length })
    }
  }
  return found
}

/** Sorts spans, and joins those that overlap under the kind of the first. */
export function merged(spans: Secret[]): Secret[] {
  const result: Secret[] = []
  for (const span of spans.sort((a, b) => a.start - b.start)) {
    const last = result.at(-1)
    if (!last || span.start >= last.end) result.push(span)
    else if (span.end > last.end) result[result.length - 1] = { ...last, end: span.end }
  }
  return result
}

/** In order, and never overlapping. `known` are values to find whatever their format. */
export function findSecrets(text: string, known: readonly string[] = []): Secret[] {
  return merged([...formattedSecrets(text, tokenize(text)), ...occurrences(text, known.flatMap(spellings))])
}

export function replaceSpans(text: string, spans: readonly Secret[], replace: (span: Secret) => string): string {
  let result = ''
  let from = 0
  for (const span of spans) {
    result += text.slice(from, span.start) + replace(span)
    from = span.end
  }
  return result + text.slice(from)
}

/** Part of a text, masked. `secrets` are the whole text's, since the part may show too little of one to recognise it. */
export function shownSpan(text: string, [start, end]: Span, secrets: readonly Secret[]): string {
  const within = secrets
    .filter((secret) => secret.end > start && secret.start < end)
    .map((secret) => ({ ...secret, start: Math.max(0, secret.start - start), end: secret.end - start }))
  return replaceSpans(text.slice(start, end), within, ({ kind }) => `[masked:${kind}]`)
}

/** For a log or a person: each secret gives way to `[masked:KIND]`, for good. */
export function maskSecrets(text: string, known: readonly string[] = []): string {
  const masked = replaceSpans(text, findSecrets(text, known), ({ kind }) => `[masked:${kind}]`)
  // The id in a result's mask unlocks the stored original, so the two are never kept together.
  return masked.replace(/(\[masked:[a-z-]{1,32}):[\da-f]{1,32}\]/g, '$1]')
}
