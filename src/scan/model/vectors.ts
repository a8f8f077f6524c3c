// What words mean, as points in a space where synonyms and translations lie close. See training/vectors.ts.
import { hashOf } from '../language/hash.ts'
import { readParts } from './files.ts'

export const DIMENSIONS = 64
const MIN_STEM = 4
const MAX_WORD = 24
const MAX_REMEMBERED = 50_000

/** Words in the order of their hashes, and their vectors at four bits a dimension. */
let table: { hashes: Int32Array; levels: Uint8Array } | undefined
/** By phrase, and by row. */
const remembered = new Map<string | number, Float32Array>()

export function isKnown(word: string): boolean {
  return search((table ??= load()).hashes, hashOf(word)) !== undefined
}

/**
 * Of length 1, or 0 for an unknown word. A word may be known by its stem, and a phrase is the mean of its words.
 * Phrases that are known alike share one array.
 */
export function vectorOf(phrase: string): Float32Array {
  let vector = remembered.get(phrase)
  if (vector) return vector
  if (remembered.size >= MAX_REMEMBERED) remembered.clear()
  const rows = phrase.split(' ').flatMap((word) => rowOf(word) ?? [])
  const key = rows.length > 1 ? phrase : (rows[0] ?? -1)
  vector = remembered.get(key) ?? meanOfRows(rows)
  remembered.set(key, vector).set(phrase, vector)
  return vector
}

function rowOf(word: string): number | undefined {
  const { hashes } = (table ??= load())
  let length = Math.min(word.length, MAX_WORD)
  let row = search(hashes, hashOf(word.slice(0, length)))
  while (row === undefined && length > MIN_STEM) row = search(hashes, hashOf(word.slice(0, --length)))
  return row
}

function meanOfRows(rows: readonly number[]): Float32Array {
  const { levels } = table!
  const sum = new Float32Array(DIMENSIONS)
  for (const row of rows) {
    for (let at = 0; at < DIMENSIONS; at++)
      sum[at]! += ((levels[(row * DIMENSIONS + at) >> 1]! >> ((at & 1) * 4)) & 15) - 7.5
  }
  return normalise(sum)
}

export function meanVector(words: Iterable<string>): Float32Array {
  const sum = new Float32Array(DIMENSIONS)
  for (const word of words) {
    const vector = vectorOf(word)
    for (let at = 0; at < DIMENSIONS; at++) sum[at]! += vector[at]!
  }
  return normalise(sum)
}

export function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0
  for (let at = 0; at < a.length; at++) sum += a[at]! * b[at]!
  return sum
}

export function normalise(vector: Float32Array): Float32Array {
  const length = Math.sqrt(dot(vector, vector)) || 1
  for (let at = 0; at < vector.length; at++) vector[at]! /= length
  return vector
}

function load(): NonNullable<typeof table> {
  const [hashes, levels] = readParts('vectors')
  return { hashes: new Int32Array(hashes!), levels: new Uint8Array(levels!) }
}

function search(sorted: Int32Array, value: number): number | undefined {
  let low = 0
  for (let high = sorted.length; low < high;) {
    const middle = (low + high) >> 1
    if (sorted[middle]! < value) low = middle + 1
    else high = middle
  }
  return sorted[low] === value ? low : undefined
}
