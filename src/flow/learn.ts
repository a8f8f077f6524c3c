// What calls, results and definitions add to a context's memory.
import { eachText, isObject, type Json, type JsonObject } from '../protocol/json.ts'
import { tokenize, type Tokens } from '../scan/tokens.ts'
import { addressesIn, hostOf, normal } from './addresses.ts'
import { fieldsOf } from './fields.ts'
import type { Origins } from './origins.ts'
import { PASSAGE, weightOf } from './passages.ts'
import { Phrase } from './phrase.ts'
import type { Printer, Standing } from './prints.ts'
import type { Source } from './source.ts'
import { respellings, spellings } from './spellings.ts'
import { nameKind, type Target } from './targets.ts'
import { valuesOf, type Value } from './values.ts'

const USER_CHARACTERS = 2048
const USER_VALUES = 64
const SPARE_WORDS = 1 << 20
const knownEchoes = new WeakMap<JsonObject, ReadonlySet<string>>()
/** The last lesson's array, since making one costs more than reading a small result. */
let spare: Int32Array | undefined

/** Notes the values of a call that no server has said. They are the user's, whoever repeats them later. */
export function learnCall(origins: Origins, values: readonly Value[]): void {
  const { own, memory } = origins
  const note = (text: string, kind: Target['kind'], standing: Standing = 'user'): void => {
    if (origins.of(text, kind).length === 0) own.clear(memory.printer.value(standing, normal(text)))
  }
  const isQuoting = (text: string): boolean => {
    const phrase = new Phrase(memory.printer, text)
    return memory.sources.some((source) => phrase.sharesWith(source, (stretch) => weightOf(stretch) >= PASSAGE))
  }
  for (const { text, spellings } of values.slice(0, USER_VALUES)) {
    if (text.length > USER_CHARACTERS || origins.isUsers(text)) continue
    const addresses = addressesIn(text)
    // A link that a server gave the start of is not the user's, whatever was added to it.
    const hosts = addresses.flatMap((address) => (address.kind === 'link' ? (hostOf(address.text) ?? []) : []))
    const isBorrowed = addresses.some(
      ({ kind, text }) => origins.of(kind === 'link' ? (hostOf(text) ?? text) : text, kind).length > 0,
    )
    if (isBorrowed || spellings.slice(1).some((inner) => origins.of(inner, 'name').length > 0)) continue
    if (spellings.some(isQuoting)) {
      note(text, nameKind(text), 'composed')
      continue
    }
    for (const address of [...hosts, ...addresses.map((address) => address.text)]) note(address, 'link')
    note(text, nameKind(text))
  }
}

/** The values that a result would only be repeating. Remembered, so that they can be found while the server works. */
export function echoesOf(args: Json | undefined, values?: readonly Value[]): ReadonlySet<string> {
  let echoes = isObject(args) ? knownEchoes.get(args) : undefined
  if (echoes) return echoes
  const given = (values ?? valuesOf(args)).flatMap((value) => value.spellings)
  echoes = new Set(given.flatMap((text) => [text, ...addressesIn(text).map((address) => address.text)]).map(normal))
  if (isObject(args)) knownEchoes.set(args, echoes)
  return echoes
}

/** One message from a server, read string by string. */
export class Lesson {
  readonly #printer: Printer
  readonly #source: Source
  readonly #encoded: string[] = []
  #words = spare ?? new Int32Array(1024)
  #length = 0

  constructor(printer: Printer, source: Source) {
    this.#printer = printer
    this.#source = source
    spare = undefined
  }

  /** It leaves `tokens` valid for other readers. */
  add(text: string, tokens: Tokens): void {
    this.#append(tokens)
    for (const inner of respellings(text, tokens)) this.#encoded.push(inner)
  }

  addAll(json: Json): void {
    eachText(json, (text) => this.add(text, tokenize(text)))
  }

  /** Clears the result's fields, except those that only repeat the call. */
  addFields(args: Json | undefined, result: Json): void {
    const fields = fieldsOf(result)
    if (fields.field.size + fields.listed.size === 0) return
    const echoes = echoesOf(args)
    for (const standing of ['field', 'listed'] as const) {
      for (const field of fields[standing]) {
        const value = normal(field)
        if (value !== '' && !echoes.has(value)) this.#source.clear(this.#printer.value(standing, value))
      }
    }
  }

  finish(): void {
    if (this.#encoded.length > 0)
      for (const text of spellings(this.#encoded.join('\n'), 2)) this.#append(tokenize(text))
    this.#source.hear(this.#words.subarray(0, this.#length))
    if (this.#words.length <= SPARE_WORDS) spare = this.#words
  }

  #append(tokens: Tokens): void {
    const end = this.#length + tokens.count + 1
    if (end > this.#words.length) {
      const words = new Int32Array(2 * end)
      words.set(this.#words.subarray(0, this.#length))
      this.#words = words
    }
    this.#printer.words(tokens, this.#words, this.#length)
    this.#words[end - 1] = 0
    this.#length = end
  }
}
