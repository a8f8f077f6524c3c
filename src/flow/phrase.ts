import { tokenize } from '../scan/tokens.ts'
import { runPrints, type Printer } from './prints.ts'
import type { Source } from './source.ts'

const LONGEST_RUN = 3
const runs = new Int32Array(2)

/** A text from a call's arguments, ready to be looked for in what servers said. */
export class Phrase {
  readonly #text: string
  readonly #words: Int32Array
  readonly #starts: Int32Array
  readonly #ends: Int32Array

  constructor(printer: Printer, text: string) {
    const tokens = tokenize(text)
    const { starts, ends, count } = tokens
    this.#text = text
    this.#words = new Int32Array(count)
    this.#starts = starts.slice(0, count)
    this.#ends = ends.slice(0, count)
    printer.words(tokens, this.#words)
  }

  /** Whether the source said these words in this order, whatever the case and punctuation. */
  isIn(source: Source, from = 0, to = this.#words.length): boolean {
    for (let word = from; word < to; word++) {
      const wanted = Math.min(LONGEST_RUN, word - from + 1)
      if (this.#depth(source, word, wanted) < wanted) return false
    }
    return to > from
  }

  /**
   * Whether some stretch that the source said passes the test. `knower` is told nothing by a stretch that it said
   * itself, unless its memory is too full to be sure that it did.
   */
  sharesWith(source: Source, test: (stretch: string) => boolean, knower?: Source): boolean {
    const count = this.#words.length
    for (let from = 0, word = 0; word <= count; word++) {
      const wanted = Math.min(LONGEST_RUN, word - from + 1)
      const depth = word < count ? this.#depth(source, word, wanted) : 0
      if (depth === wanted) continue
      const passes = word > from && test(this.#text.slice(this.#starts[from], this.#ends[word - 1]))
      if (passes && !(knower && this.isIn(knower, from, word) && !knower.isCrowded)) return true
      from = word + 1 - depth
    }
    return false
  }

  /** How many words, up to `most` and ending with this one, the source said together. */
  #depth(source: Source, word: number, most: number): number {
    if (!source.saidWord(this.#words[word]!)) return 0
    runPrints(this.#words, word, word + 1, runs)
    let depth = 1
    while (depth < most && source.saidRun(runs[depth - 1]!)) depth++
    return depth
  }
}
