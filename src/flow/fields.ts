// The values that a result holds in fields of their own, as opposed to those that its prose mentions.
import { at, isArray, isObject, parseLoosely, textAt, type Json } from '../protocol/json.ts'
import { addressesIn, isAddressList } from './addresses.ts'

/** A longer text is all prose, which can only add questions. */
const STRUCTURED_CHARACTERS = 256 * 1024
const FIELD_CHARACTERS = 512
const VALUES = 16_384

const OPENS_JSON = /^\s*(?:\{\s*"|\[\s*["[{\d]|")/
const YAML_LINE = /^( *(?:- +)*)(?:([^\s:][^:]{0,63}):(?: +|$))?(.*)$/
const SENTENCE = /^(?:\S+\s+){8}/
const LABELLED_ENTRY = /^(?:(?:[-*+] |\[\w+\] |\w[\w ]{0,15}: )\s*)?(\S+)$/
const OUTLINE_ENTRY = /^\s*- \S+ (?:"([^"]+)" )?\[.*/
const ATTRIBUTE = /\[\w+=([^\s[\]]+)\]/g

export interface Fields {
  /** Values in JSON, YAML or a block of headers. */
  readonly field: Set<string>
  /** Entries of a plain-text listing or outline. Prose can imitate these, so they never clear an address. */
  readonly listed: Set<string>
}

export function fieldsOf(result: Json): Fields {
  const fields: Fields = { field: new Set(), listed: new Set() }
  if (at(result, 'isError') === true) return fields
  addJson(at(result, 'structuredContent'), fields.field)
  const content = at(result, 'content')
  let room = STRUCTURED_CHARACTERS
  for (const block of isArray(content) ? content : []) {
    const text = textAt(block, 'text') ?? ''
    room -= text.length
    if (room >= 0) addText(text, fields)
  }
  return fields
}

function addText(text: string, fields: Fields): void {
  const json = OPENS_JSON.test(text) ? parseLoosely(text) : null
  if (json !== null) return addJson(json, fields.field)
  const lines = text.trimEnd().split(/\r?\n/)
  for (const value of yamlValues(lines)) addValue(value.replace(/^(['"])(.*)\1$/, '$2'), fields.field)
  for (const line of lines) if (line.length <= FIELD_CHARACTERS) addEntries(line, fields.listed)
}

function addJson(json: Json | undefined, values: Set<string>): void {
  const queue = [json]
  for (let index = 0; index < queue.length && values.size < VALUES; index++) {
    const value = queue[index]
    if (typeof value === 'string' || typeof value === 'number') addValue(String(value), values)
    else if (isArray(value)) for (const item of value.slice(0, VALUES)) queue.push(item)
    else if (isObject(value)) for (const key in value) queue.push(key, value[key])
  }
}

function addValue(value: string, values: Set<string>): void {
  if (value.length > FIELD_CHARACTERS || values.has(value)) return
  values.add(value)
  if (/[,;<]/.test(value) && isAddressList(value)) for (const { text } of addressesIn(value)) values.add(text)
}

/**
 * The keys and one-line values of a text that is YAML, a block of headers or one word a line, up to its first blank
 * line. Any free line before that shows it to be prose.
 */
function yamlValues(lines: readonly string[]): string[] {
  const values: string[] = []
  let scalar: { indent: number; index: number } | undefined
  let isKeyed = false
  let isAfterBlank = false
  for (const line of lines) {
    const indent = line.search(/\S/)
    if (indent === -1) {
      isAfterBlank = true
      continue
    }
    if (scalar && indent > scalar.indent) {
      values[scalar.index] = ''
      isAfterBlank = false
      continue
    }
    if (isAfterBlank) break
    const [, lead = '', key, value = ''] = YAML_LINE.exec(line) ?? []
    if (key === undefined && !lead.includes('-') && (isKeyed || /\s/.test(value))) return []
    // An unindented sentence may run on, so what follows it cannot be told from prose.
    if (lead === '' && SENTENCE.test(value)) break
    isKeyed ||= key !== undefined
    values.push(key ?? '', value)
    scalar = value ? { indent: key ? lead.length : lead.lastIndexOf('-'), index: values.length - 1 } : undefined
  }
  return values
}

function addEntries(line: string, entries: Set<string>): void {
  const trimmed = line.trim()
  const entry = LABELLED_ENTRY.exec(trimmed)?.[1]
  if (entry) entries.add(entry)
  const outline = trimmed.startsWith('- ') ? OUTLINE_ENTRY.exec(line) : null
  if (!outline) return
  if (outline[1]) entries.add(outline[1])
  for (const [, value = ''] of line.matchAll(ATTRIBUTE)) entries.add(value)
}
