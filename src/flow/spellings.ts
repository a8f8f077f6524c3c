// The other ways to read a text: through URL encoding and base64, and with a grouped number closed up.
import { Gap, tokenize, type Tokens } from '../scan/tokens.ts'

const LAYERS = 3
const ESCAPE = /%[\da-f]{2}/gi
const ESCAPES = /(?:%[\da-f]{2})+/gi
const EDGE = /[\s"<>]/
const UNTIL_EDGE = /[^\s"<>]*/y
const BASE64 = /(?:[\w+/-]{64}(?:[\w+/-]{12})?\r?\n){0,4096}[\w+/-]*/y
const GROUPED = /[A-Z]{2}\d\d(?: [A-Z\d]{4}){2,7}(?: [A-Z\d]{1,3}\b)?|(?<=\+)\d{1,3}(?:[ ()-]{1,2}\d{1,7}){2,6}/y
const INSIDE_BASE64 = Gap.symbol | Gap.slash | Gap.dash | Gap.underscore

const SEXTETS = new Int8Array(128).fill(-1)
for (let value = 0; value < 64; value++) {
  const byte = Buffer.of(value << 2)
  for (const alphabet of ['base64', 'base64url'] as const) SEXTETS[byte.toString(alphabet).charCodeAt(0)] = value
}

export function percentDecoded(text: string): string {
  if (!text.includes('%')) return text
  return text.replace(ESCAPES, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString())
}

/** A text, then what its encoded parts say, through a few layers. */
export function spellings(text: string, layers = LAYERS): string[] {
  if (layers === 0) return [text]
  return [text, ...respellings(text, tokenize(text)).flatMap((inner) => spellings(inner, layers - 1))]
}

/** What the encoded parts of a text say, one layer down. It leaves `tokens` valid. */
export function respellings(text: string, tokens: Tokens): string[] {
  const found = text.includes('%') ? escapedParts(text) : []
  let done = 0
  for (let at = 0; at < tokens.oddCount; at++) {
    const word = tokens.odd[at]!
    const start = tokens.starts[word]!
    if (start < done) continue
    const length = tokens.ends[word]! - start
    if ((length >= 8 || (tokens.gaps[word + 1]! & ~INSIDE_BASE64) === 0) && opensEncodedText(text, start)) {
      const run = matchAt(BASE64, text, start)
      found.push(Buffer.from(run, 'base64').toString())
      done = start + run.length
    } else if (length <= 4 && (length === 4 || tokens.gaps[word]! & Gap.symbol)) {
      const run = matchAt(GROUPED, text, start)
      if (run) found.push(run.replace(/\W/g, ''))
    }
  }
  return found
}

function escapedParts(text: string): string[] {
  const parts: string[] = []
  ESCAPE.lastIndex = 0
  for (let match = ESCAPE.exec(text); match; match = ESCAPE.exec(text)) {
    let start = match.index
    while (start > 0 && !EDGE.test(text[start - 1]!)) start--
    const part = matchAt(UNTIL_EDGE, text, start)
    parts.push(percentDecoded(part))
    ESCAPE.lastIndex = start + part.length
  }
  return parts
}

/** Whether eight characters of base64 start here and decode to text. Nearly every word fails within two. */
function opensEncodedText(text: string, start: number): boolean {
  let bits = 0
  let owed = 0
  for (let index = 0; index < 8; index++) {
    const sextet = SEXTETS[text.charCodeAt(start + index) & 0x7f]!
    if (sextet < 0) return false
    bits = (bits << 6) | sextet
    if (index % 4 === 0) continue
    const byte = (bits >> (6 - 2 * (index % 4))) & 0xff
    if (owed > 0 !== (byte >> 6 === 2)) return false
    if (owed > 0) owed--
    else if (byte >= 0xc0) owed = Math.clz32(~byte << 24) - 1
    else if (byte < 0x20 && byte !== 0x0a && byte !== 0x0d && byte !== 0x09) return false
  }
  return true
}

function matchAt(pattern: RegExp, text: string, start: number): string {
  pattern.lastIndex = start
  return pattern.exec(text)?.[0] ?? ''
}
