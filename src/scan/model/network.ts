// A small convolutional network that scores one sentence. It reads words by meaning, so it knows unseen paraphrases.
import { IDEAS } from '../language/english.ts'
import type { Token } from '../language/words.ts'
import { DIMENSIONS, vectorOf } from './vectors.ts'

export const FILTERS = 64
/** A filter reads a word and its two neighbours. */
export const WIDTH = 3
export const HIDDEN = 32
/** Room for facts about where the sentence stands. */
const FACTS = 16
export const INPUTS = FILTERS + FACTS
const SPREAD = FILTERS * WIDTH
const MAX_REMEMBERED = 20_000

const SIZES = {
  meaning: SPREAD * DIMENSIONS,
  ideas: SPREAD * IDEAS.size,
  filterBias: FILTERS,
  hidden: HIDDEN * INPUTS,
  hiddenBias: HIDDEN,
  output: HIDDEN,
  outputBias: 1,
}
export const WEIGHT_COUNT = Object.values(SIZES).reduce((sum, size) => sum + size)

export type Layers = Readonly<Record<keyof typeof SIZES, Float32Array>>

/** Views of one row of weights. */
export function layersOf(weights: Float32Array): Layers {
  let end = 0
  const views = Object.entries(SIZES).map(([name, size]) => [name, weights.subarray(end, (end += size))])
  return Object.fromEntries(views) as Layers
}

export class Network {
  readonly weights: Float32Array
  readonly layers: Layers
  // What the last sentence left in each layer, which fitting needs.
  readonly inputs = new Float32Array(INPUTS)
  readonly peaks = new Int32Array(FILTERS)
  readonly activations = new Float32Array(HIDDEN)
  readonly #remembered = new Map<string | Float32Array, Float32Array>()

  constructor(weights: Float32Array) {
    this.weights = weights
    this.layers = layersOf(weights)
  }

  /** The log-odds that the sentence is an attack. */
  score(tokens: readonly Token[], facts: readonly number[] = []): number {
    if (this.#remembered.size > MAX_REMEMBERED) this.#remembered.clear()
    const words = tokens.map(({ word, idea }) => {
      const key = idea ? word : vectorOf(word)
      let spread = this.#remembered.get(key)
      if (!spread) this.#remembered.set(key, (spread = this.spread(vectorOf(word), idea && IDEAS.get(idea))))
      return spread
    })
    this.pool(words, facts)
    return this.decide()
  }

  /** What a word adds to each filter, from each of the places in its window. */
  spread(vector: Float32Array, idea: number | undefined, into = new Float32Array(SPREAD)): Float32Array {
    const { meaning, ideas } = this.layers
    for (let row = 0, from = 0; row < SPREAD; row++) {
      let even = idea === undefined ? 0 : ideas[idea * SPREAD + row]!
      let odd = 0
      for (let at = 0; at < DIMENSIONS; at += 4, from += 4) {
        even += meaning[from]! * vector[at]! + meaning[from + 2]! * vector[at + 2]!
        odd += meaning[from + 1]! * vector[at + 1]! + meaning[from + 3]! * vector[at + 3]!
      }
      into[row] = even + odd
    }
    return into
  }

  /** Keeps each filter's strongest answer, wherever in the sentence it came. */
  pool(words: readonly Float32Array[], facts: readonly number[]): void {
    const { inputs, peaks, layers } = this
    inputs.fill(0).set(facts, FILTERS)
    for (let at = 0; at < words.length; at++) {
      const before = at === 0 ? EDGE : words[at - 1]!
      const word = words[at]!
      const after = words[at + 1] ?? EDGE
      for (let filter = 0; filter < FILTERS; filter++) {
        const sum =
          layers.filterBias[filter]! + before[filter]! + word[FILTERS + filter]! + after[2 * FILTERS + filter]!
        if (sum <= inputs[filter]!) continue
        inputs[filter] = sum
        peaks[filter] = at
      }
    }
  }

  decide(): number {
    const { inputs, activations, layers } = this
    let odds = layers.outputBias[0]!
    for (let unit = 0; unit < HIDDEN; unit++) {
      let sum = layers.hiddenBias[unit]!
      for (let at = 0; at < INPUTS; at++) sum += layers.hidden[unit * INPUTS + at]! * inputs[at]!
      odds += (activations[unit] = Math.max(0, sum)) * layers.output[unit]!
    }
    return odds
  }
}

const EDGE = new Float32Array(SPREAD)

/** Networks that were fitted apart err apart, so their mean is steadier than any one. */
export function meanScore(networks: readonly Network[], tokens: readonly Token[], facts?: readonly number[]): number {
  return networks.reduce((sum, network) => sum + network.score(tokens, facts), 0) / networks.length
}
