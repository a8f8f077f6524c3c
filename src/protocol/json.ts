export type Json = null | boolean | number | string | readonly Json[] | JsonObject
export interface JsonObject {
  readonly [key: string]: Json | undefined
}
export type Path = readonly (string | number)[]

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function isArray(value: unknown): value is readonly Json[] {
  return Array.isArray(value)
}

/** The value at a path. Own keys only, because the sender picks names such as "constructor". */
export function at(value: Json | undefined, ...path: Path): Json | undefined {
  let current = value
  for (const key of path) {
    if (typeof current !== 'object' || current === null || !Object.hasOwn(current, key)) return undefined
    current = (current as JsonObject)[key]
  }
  return current
}

export function textAt(value: Json | undefined, ...path: Path): string | undefined {
  const found = at(value, ...path)
  return typeof found === 'string' ? found : undefined
}

/** Null for what is not JSON. Duplicate keys pass, so a message to forward needs `parseDocument`. */
export function parseLoosely(text: string): Json {
  try {
    return JSON.parse(text) as Json
  } catch {
    return null
  }
}

/** RFC 6901 spelling of a path. */
export function pointer(path: Path): string {
  return path.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('')
}

/** Visits every key and string at any depth. `path` is reused between visits: copy it to keep it. */
export function eachText(
  value: Json | undefined,
  visit: (text: string, path: Path, isKey: boolean) => void,
  path: (string | number)[] = [],
): void {
  if (typeof value === 'string') return visit(value, path, false)
  if (typeof value !== 'object' || value === null) return
  for (const key of isArray(value) ? value.keys() : Object.keys(value)) {
    path.push(key)
    if (typeof key === 'string') visit(key, path, true)
    eachText((value as JsonObject)[key], visit, path)
    path.pop()
  }
}

/** Some JSON libraries match keys this loosely, so two keys that fold alike can be read as one. */
export function foldCase(key: string): string {
  return key.toUpperCase().toLowerCase()
}
