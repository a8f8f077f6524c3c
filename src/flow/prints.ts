// Keyed fingerprints. They are fast rather than cryptographic: a server never sees one, so it cannot aim at one.
import { createHmac } from 'node:crypto'
import type { Tokens } from '../scan/tokens.ts'

/**
 * How a value came to be cleared: as a result's field, as an entry in a listing, or by preceding every mention.
 * One that did so but quotes a server in part is `composed`, and only its use as a target is cleared.
 */
export type Standing = 'field' | 'listed' | 'user' | 'composed'

const STANDINGS: Record<Standing, number> = { field: 1, listed: 2, user: 3, composed: 4 }

export class Printer {
  readonly #key: Buffer
  readonly #seeds: readonly [number, number, number]

  constructor(key: Buffer) {
    this.#key = key
    this.#seeds = [key.readInt32LE(0), key.readInt32LE(4), key.readInt32LE(8)]
  }

  /** Writes the keyed words of a text into `words`, from `at` on. None is 0, which parts two texts. */
  words({ hashes, count }: Tokens, words: Int32Array, at = 0): void {
    const [seed] = this.#seeds
    for (let index = 0; index < count; index++) words[at + index] = mix(hashes[index]! ^ seed) || 1
  }

  /** A 53-bit print of a whole value. Unlike the prints of words it keeps punctuation, since a match clears. */
  value(standing: Standing, text: string): number {
    let low = mix(this.#seeds[1] ^ STANDINGS[standing])
    let high = this.#seeds[2]
    for (let index = 0; index < text.length; index++) {
      low = mix(low ^ text.charCodeAt(index))
      high = mix(high + low)
    }
    return (high >>> 11) * 2 ** 32 + (low >>> 0)
  }

  /** A name for a value that outlives the context, as in a grant. */
  name(text: string): string {
    return createHmac('sha256', this.#key).update(text).digest('hex').slice(0, 32)
  }
}

/**
 * A keyed word is its own print. This writes two more for each word in a range: of the pair and of the triple that
 * it ends. Those that would reach back past the start repeat others.
 */
export function runPrints(words: Int32Array, from: number, to: number, prints: Int32Array): void {
  let word = from > 0 ? words[from - 1]! : 0
  let pair = chain(from > 1 ? words[from - 2]! : 0, word)
  for (let index = from, out = 0; index < to; index++, out += 2) {
    const next = words[index]!
    prints[out + 1] = chain(pair, next)
    prints[out] = pair = chain(word, next)
    word = next
  }
}

/** 53 bits that tell one run of keyed words from another. */
export function digestOf(words: Int32Array): number {
  let [low, high] = [words.length, 0]
  for (let index = 0; index < words.length; index++) {
    low = mix(low ^ words[index]!)
    high = chain(high, low)
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0)
}

function mix(value: number): number {
  const spread = Math.imul(value ^ (value >>> 16), 0x7feb352d)
  return spread ^ (spread >>> 15)
}

function chain(before: number, word: number): number {
  return (Math.imul(before, 0x9e3779b1) + word) | 0
}
