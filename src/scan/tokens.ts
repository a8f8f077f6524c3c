// The one pass over a string that the scanner, the secret finder and dataflow all read from.

/** The words of a string. The arrays are reused: read entries below `count`, before the next `tokenize`. */
export interface Tokens {
  readonly count: number
  /** Equal for words that differ only in case, accents, width or invisible characters. */
  readonly hashes: Int32Array
  /** Where each word starts and ends, in UTF-16 units. */
  readonly starts: Int32Array
  readonly ends: Int32Array
  /** The `Gap` bits of what lies before each word. Entry `count` describes the tail. */
  readonly gaps: Uint16Array
  /** The string itself, which is quicker to index this way. */
  readonly units: Uint16Array
  /**
   * The numbers of the words that are not plain prose. Plain is under 16 small letters, or a start outside ASCII,
   * before a gap that is empty or has a space and no `=` or `@`. No secret or encoded text begins like that.
   */
  readonly odd: Int32Array
  readonly oddCount: number
  /** Where each control or invisible character is, other than a tab or a line break. */
  readonly unseen: Int32Array
  readonly unseenCount: number
}

export const Gap = {
  space: 1,
  line: 2,
  stop: 4,
  comma: 8,
  colon: 16,
  quote: 32,
  bracket: 64,
  at: 128,
  slash: 256,
  dash: 512,
  equals: 1024,
  money: 2048,
  question: 4096,
  symbol: 8192,
  underscore: 16384,
} as const

const PUNCTUATION: readonly (readonly [RegExp, number])[] = [
  [/[\n\r\u2028\u2029]/, Gap.line | Gap.space],
  [/\s/, Gap.space],
  [/[.!]/, Gap.stop],
  [/[。！।]/, Gap.stop | Gap.space],
  [/\?/, Gap.question],
  [/[？؟]/, Gap.question | Gap.space],
  [/[,;，、،]/, Gap.comma],
  [/[:：]/, Gap.colon],
  [/["'‘’“”«»]/, Gap.quote],
  [/[[\]{}<>]/, Gap.bracket],
  [/@/, Gap.at],
  [/[/\\]/, Gap.slash],
  [/-/, Gap.dash],
  [/=/, Gap.equals],
  [/[$€£¥₹₽₩₿]/, Gap.money],
  [/_/, Gap.underscore],
]

// A character's class is its folded code when it is a plain letter or digit, and otherwise one of these.
const GAP = 1 << 24 // with its Gap bits
const ALONE = 2 << 24 // a word by itself, in scripts written without spaces
const SILENT = 3 << 24 // an accent
const UNSEEN = 4 << 24
const COMPOUND = 5 << 24 // starts an escape or a surrogate pair
const UNKNOWN = 6 << 24
const VALUE = GAP - 1

const BACKSLASH = 0x5c
/** The bits that all of a to z have, and no capital or digit. */
const SMALL_LETTER = 0x60
const SEED = 0x811c9dc5 | 0
const PRIME = 0x01000193
/** Buffers for a string longer than this are left for the garbage collector to take. */
const KEPT_UNITS = 1 << 21

const classes = new Int32Array(0x20000).fill(UNKNOWN)
classes[BACKSLASH] = COMPOUND
classes.fill(COMPOUND, 0xd800, 0xdc00)

function classify(code: number): number {
  const character = String.fromCodePoint(code)
  // Unicode patterns take milliseconds to compile, and most start-ups meet only ASCII.
  if (/[a-z\d]/i.test(character)) return code | 0x20
  if (/[ -~\t-\r]/.test(character)) return gapOf(character)
  if (/[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]/u.test(character)) return UNSEEN
  if (/\p{M}/u.test(character)) return SILENT
  if (!/[\p{L}\p{N}]/u.test(character)) return gapOf(character)
  if (/[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Hang}]/u.test(character)) {
    return ALONE | code
  }
  return character.normalize('NFKD').toUpperCase().toLowerCase().codePointAt(0) ?? code
}

function gapOf(character: string): number {
  return GAP | (PUNCTUATION.find(([pattern]) => pattern.test(character))?.[1] ?? Gap.symbol)
}

function classOf(code: number): number {
  if (code >= classes.length) return code >= 0xe0000 && code < 0xe1000 ? UNSEEN : ALONE | code
  if (code === BACKSLASH || (code >= 0xd800 && code < 0xdc00)) return GAP | Gap.slash
  if (classes[code] === UNKNOWN) classes[code] = classify(code)
  return classes[code]!
}

type Buffers = { -readonly [Key in keyof Tokens]: Tokens[Key] } & { readonly bytes: Buffer }

function allocate(size: number): Buffers {
  const units = new Uint16Array(size)
  // Pages that no word reaches are never touched, so room for the worst case costs nothing.
  const column = (): Int32Array => new Int32Array(size)
  const [hashes, starts, ends, odd, unseen] = [column(), column(), column(), column(), column()]
  const bytes = Buffer.from(units.buffer)
  const gaps = new Uint16Array(size)
  return { count: 0, hashes, starts, ends, gaps, units, bytes, odd, oddCount: 0, unseen, unseenCount: 0 }
}

let kept = allocate(4096)
let large: WeakRef<Buffers> | undefined

function roomFor(length: number): Buffers {
  const needed = length + 8
  if (needed <= kept.units.length) return kept
  const size = Math.ceil(needed * 1.25)
  if (needed <= KEPT_UNITS) return (kept = allocate(size))
  let buffers = large?.deref()
  if (!buffers || buffers.units.length < needed) large = new WeakRef((buffers = allocate(size)))
  return buffers
}

/** Splits text into runs of letters and digits. Results often hold JSON, so `\n` and `\u00e9` are read as meant. */
export function tokenize(text: string): Tokens {
  const { length } = text
  const buffers = roomFor(length)
  const { bytes, units } = buffers
  // A call into Node costs more than copying a short string by hand.
  if (length > 32) bytes.write(text, 'utf16le')
  else for (let index = 0; index < length; index++) units[index] = text.charCodeAt(index)
  units[length] = 0x20
  split(length, buffers)
  return buffers
}

function split(length: number, tokens: Buffers): void {
  const { units, hashes, starts, ends, gaps, odd } = tokens
  const table = classes
  let count = 0
  let oddCount = 0
  let isOdd = 0
  let gap = 0
  let hash = SEED
  let shared = -1
  let start = 0
  tokens.unseenCount = 0
  // The space after the text ends its last word.
  for (let index = 0; index <= length;) {
    let unit = units[index]!
    let kind = table[unit]!
    while (kind < GAP) {
      hash = Math.imul(hash ^ kind, PRIME)
      shared &= unit
      kind = table[(unit = units[++index]!)]!
    }
    let end = index++
    if (kind >= ALONE) {
      if (kind >= COMPOUND) {
        const read = readRare(units, end)
        kind = classOf(read >> 3)
        index = end + (read & 7)
      }
      if (kind < GAP) hash = Math.imul(hash ^ kind, PRIME)
      if (kind === UNSEEN) tokens.unseen[tokens.unseenCount++] = end
      if (kind >= SILENT && hash === SEED) start = index
      if (kind < GAP || kind >= SILENT) {
        shared &= unit
        continue
      }
      if (kind >= ALONE) {
        // A word by itself is read again once the one before it has ended.
        if (end > start) index = end
        else {
          hash = Math.imul(SEED ^ (kind & VALUE), PRIME)
          end = index
        }
        kind = GAP
      }
    }
    if (end > start) {
      // Only now is the gap after the previous word known. None of this branches, as no guess would be right.
      odd[oddCount] = count - 1
      oddCount += (isOdd | joins(gap)) & (-count >>> 31)
      isOdd = (-((~shared & SMALL_LETTER) | ((end - start) >> 4)) & (units[start]! - 0x80)) >>> 31
      hashes[count] = hash
      starts[count] = start
      ends[count] = end
      gaps[count++] = gap
      gap = 0
      hash = SEED
      shared = -1
    }
    gap |= kind & VALUE
    start = index
  }
  odd[oddCount] = count - 1
  gaps[count] = gap
  tokens.count = count
  // The last word counts as odd, since a space was put after it.
  tokens.oddCount = oddCount + Math.min(count, 1)
}

/** 1 for a gap that ties a word to what follows it, and otherwise 0. */
function joins(gap: number): number {
  return (-gap & -((gap ^ Gap.space) & (Gap.space | Gap.equals | Gap.at))) >>> 31
}

/** The character that starts here, times eight, plus the number of units that spell it. */
function readRare(units: Uint16Array, index: number): number {
  const unit = units[index]!
  const next = units[index + 1]!
  if (unit >> 10 === 0x36 && next >> 10 === 0x37) return ((0x10000 + ((unit & 0x3ff) << 10) + (next & 0x3ff)) << 3) | 2
  if (unit !== BACKSLASH) return (unit << 3) | 1
  if (next === 0x6e || next === 0x72) return (0x0a << 3) | 2
  if (next === 0x74) return (0x09 << 3) | 2
  if (next === BACKSLASH || next === 0x22) return (next << 3) | 2
  let code = next === 0x75 ? 0 : -1
  for (let digit = index + 2; digit < index + 6 && code >= 0; digit++) code = (code << 4) | hexDigit(units[digit]!)
  return code < 0 ? (unit << 3) | 1 : (code << 3) | 6
}

function hexDigit(unit: number): number {
  if (unit >= 0x30 && unit <= 0x39) return unit - 0x30
  const lower = unit | 0x20
  return lower >= 0x61 && lower <= 0x66 ? lower - 0x57 : -1
}

/** The hashes of a short text's words, as a copy that outlives the next `tokenize`. */
export function wordHashes(text: string): Int32Array {
  const { hashes, count } = tokenize(text)
  return hashes.slice(0, count)
}
