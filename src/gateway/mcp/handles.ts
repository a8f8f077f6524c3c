// Finds the state handles in a message, by the names of their fields.
import { foldCase, isArray, isObject, parseLoosely, type Json } from '../../protocol/json.ts'
import { Problem } from '../../protocol/problem.ts'

export interface Found {
  /** As the config spells it. */
  readonly field: string
  readonly value: string
  /** False for a number that parsing may have rounded to someone else's. */
  readonly isExact: boolean
}

const HOLDS_JSON = /^\s*["[{]/
/** JSON in a string in JSON is read this many times over. */
const MAX_UNWRAPPED = 3
const MAX_DEPTH = 1024

/** As `handlesIn`, for what a caller sends. Throws when a part lies too deep to be checked. */
export function presentedIn(root: Json, fields: readonly string[]): Found[] {
  return handlesIn(root, fields, () => {
    const depth = `${MAX_UNWRAPPED} layers of JSON text or ${MAX_DEPTH} levels`
    throw new Problem('TOO_DEEP', `the arguments cannot be checked for handles below ${depth}`, 'Nest them less.')
  })
}

/** Every value under one of the fields, in any case, and inside strings that hold JSON. */
export function handlesIn(root: Json | undefined, fields: readonly string[], tooDeep = (): void => {}): Found[] {
  const names = new Map(fields.map((field) => [foldCase(field), field]))
  const found: Found[] = []
  const walk = (value: Json | undefined, field: string | undefined, unwrapped: number, depth: number): void => {
    if (value === undefined || value === null || value === '') return
    if (unwrapped > MAX_UNWRAPPED || depth > MAX_DEPTH) tooDeep()
    else if (isArray(value)) for (const item of value) walk(item, field, unwrapped, depth + 1)
    else if (field !== undefined) {
      const isExact = typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER
      found.push({ field, value: typeof value === 'string' ? value : JSON.stringify(value), isExact })
    } else if (isObject(value)) {
      for (const key of Object.keys(value)) walk(value[key], names.get(foldCase(key)), unwrapped, depth + 1)
    } else if (typeof value === 'string' && HOLDS_JSON.test(value)) {
      walk(parseLoosely(value), undefined, unwrapped + 1, depth + 1)
    }
  }
  if (fields.length > 0) walk(root, undefined, 0, 0)
  return found
}
