import { PrintSet } from './print-set.ts'
import { digestOf, runPrints } from './prints.ts'
import { RECENT_VALUES, RecentValues } from './recent-values.ts'

/** A message that is like none of these latest ones is merely logged again. */
const MESSAGES = 256
/** The most words that wait to be indexed. */
const BACKLOG = 1 << 19
const BATCH = 4096
const batch = new Int32Array(2 * BATCH)
const NO_WORDS = new Int32Array()

export type Part = 'results' | 'definitions'
export const FORMS = ['words', 'prints', 'filter'] as const

/** Something learned about a source. Changes can be merged in any order. */
export interface Change {
  readonly said: Int32Array
  /** Keyed words in their order, which are quick to log; or the contents of a whole set. */
  readonly form: (typeof FORMS)[number]
  readonly cleared: Float64Array
  /** How many results with something new in them it stands for. */
  readonly reads: number
}

/** What one server has told the model, in its results or in its definitions. */
export class Source {
  readonly server: string
  readonly part: Part
  reads = 0
  readonly #said = new PrintSet()
  /** Messages that are not in `#said` at all, and those whose runs of words are not. */
  #withoutWords: Int32Array[] = []
  #withoutRuns: Int32Array[] = []
  #backlog = 0
  readonly #messages = new Set<number>()
  readonly #cleared = new RecentValues()
  #unsavedWords: Int32Array[] = []
  #unsavedCleared: number[] = []

  constructor(server: string, part: Part) {
    this.server = server
    this.part = part
  }

  saidWord(print: number): boolean {
    if (this.#said.has(print)) return true
    this.#indexWords()
    return this.#said.has(print)
  }

  saidRun(print: number): boolean {
    if (this.#said.has(print)) return true
    this.index()
    return this.#said.has(print)
  }

  get isCrowded(): boolean {
    this.index()
    return this.#said.isCrowded
  }

  /** As far as it has been indexed. */
  get isLarge(): boolean {
    return this.#said.isFilter
  }

  /** The slow part of remembering. It waits for a quiet moment, or for a question that single words cannot settle. */
  index(): void {
    if (this.#withoutRuns.length === 0) return
    this.#indexWords()
    for (const words of this.#withoutRuns.splice(0)) {
      for (let from = 0; from < words.length; from += BATCH) {
        const to = Math.min(words.length, from + BATCH)
        runPrints(words, from, to, batch)
        this.#said.add(batch.subarray(0, 2 * (to - from)))
      }
    }
    this.#backlog = 0
  }

  /** Remembers the keyed words of one message. */
  hear(words: Int32Array): void {
    const digest = digestOf(words)
    if (words.length === 0 || this.#messages.has(digest)) return
    if (this.#messages.size >= MESSAGES) this.#messages.clear()
    this.#messages.add(digest)
    const kept = words.slice()
    this.#enqueue(kept)
    this.#unsavedWords.push(kept)
    this.reads++
  }

  clears(print: number): boolean {
    return this.#cleared.has(print)
  }

  clear(print: number): void {
    if (this.#cleared.add(print) && this.#unsavedCleared.length < RECENT_VALUES) this.#unsavedCleared.push(print)
  }

  /** What was learned here since the last call. */
  takeChanges(): Change[] {
    const [heard, cleared] = [this.#unsavedWords.splice(0), this.#unsavedCleared.splice(0)]
    if (heard.length === 0 && cleared.length > 0) heard.push(NO_WORDS)
    return heard.map((said) => ({
      said,
      form: 'words',
      cleared: new Float64Array(cleared.splice(0)),
      reads: Math.min(said.length, 1),
    }))
  }

  /** One change that stands for all so far. */
  whole(): Change {
    this.index()
    const said = this.#said
    const form = said.isFilter ? 'filter' : 'prints'
    return { said: said.contents(), form, cleared: this.#cleared.contents(), reads: this.reads }
  }

  merge({ said, form, cleared, reads }: Change): void {
    if (form === 'words') this.#enqueue(said)
    else if (form === 'filter') this.#said.addFilter(said)
    else this.#said.add(said)
    for (const print of cleared) this.#cleared.add(print)
    this.reads += reads
  }

  #enqueue(words: Int32Array): void {
    if (this.#backlog > BACKLOG) this.index()
    this.#withoutWords.push(words)
    this.#withoutRuns.push(words)
    this.#backlog += words.length
  }

  #indexWords(): void {
    if (this.#withoutWords.length > 0) for (const words of this.#withoutWords.splice(0)) this.#said.add(words)
  }
}
