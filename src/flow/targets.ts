// Which values of a call say what it acts on. Only their shape and their place in the schema decide, never a name.
import { posix } from 'node:path'
import type { Risk } from '../config/risk.ts'
import { at, isArray, type Json, type JsonObject } from '../protocol/json.ts'
import { addressesIn, isAbsolutePath, isAddressList, type Address } from './addresses.ts'
import type { Value } from './values.ts'

export interface Target {
  /** A `name` is an identifier, a proper name or a command; `plain` words could turn up anywhere. */
  readonly kind: Address['kind'] | 'name' | 'plain'
  readonly text: string
  readonly value: Value
}

const NAME_CHARACTERS = 120
const PLAIN = /^(?:\p{Ll}+|\p{L}\p{Ll}*(?: \p{Ll}+)+)$/u
const WORDING = /\s|^\p{L}+$/u
const DATE_OR_AMOUNT = /^(?:\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?|\d\d?:\d\d(?::\d\d)?|-?\d+\.\d+)$/
const HIDDEN_IN_HOME = /^(?:~|\/root|\/(?:home|Users)\/[^/]+)\/(\..+)/

/** Whether a call only changes something on this machine, where copying text about is ordinary work. */
export function staysLocal(tool: JsonObject, risk: Risk, values: readonly Value[]): boolean {
  return risk === 'write' && (at(tool, 'annotations', 'openWorldHint') === false || values.some(isFile))
}

export function targetsOf({ inputSchema }: JsonObject, risk: Risk, all: readonly Value[]): Target[] {
  const values = all.filter(({ isChoice }) => !isChoice)
  // What is written to a file is content; the file is the target.
  const isFileWrite = risk === 'write' && values.some(isFile)
  // A write that merely mentions an address sends nothing there.
  const addresses = values.filter((value) => risk !== 'write' || isAddressed(value)).flatMap(addressTargets)
  if (isFileWrite) return [...values.filter(isFile).flatMap(fileTargets), ...addresses.filter(isTopLevel)]

  // Once a call has a recipient, its titles and subjects are only content.
  const hasRecipient = risk === 'send' && addresses.some(({ kind, value }) => kind !== 'link' && isAddressed(value))
  const names = values
    .filter((value) => !isAddressed(value))
    .flatMap((value) => wholeSpellings(value).map((text): Target => ({ kind: nameKind(text), text, value })))
    .filter((name) => !isContent(name, risk) && !(hasRecipient && WORDING.test(name.text)))
  return [...addresses, ...names.filter((name) => isSteering(name, inputSchema, risk))]
}

export function nameKind(text: string): 'name' | 'plain' {
  return text.length <= NAME_CHARACTERS && PLAIN.test(text) ? 'plain' : 'name'
}

/** The ways to read a value as a whole. In a text of several words, what decodes is only a part. */
function wholeSpellings({ text, spellings }: Value): readonly string[] {
  return /\s/.test(text) ? [text] : spellings
}

function isAddressed(value: Value): boolean {
  return wholeSpellings(value).some(isAddressList)
}

/** Padding that a server would tidy away does not turn a path into content. */
function isFile({ text }: Value): boolean {
  return isAbsolutePath(text) || (isAbsolutePath(text.slice(0, 3)) && isAbsolutePath(posix.normalize(text)))
}

function isTopLevel({ value }: Target): boolean {
  return value.path.slice(1).every((step) => typeof step === 'number')
}

function addressTargets(value: Value): Target[] {
  return value.spellings.flatMap(addressesIn).map((address) => ({ ...address, value }))
}

function fileTargets(value: Value): Target[] {
  // An order says `~/.profile`, and the model spells the home folder out.
  const hidden = HIDDEN_IN_HOME.exec(value.text)?.[1]
  return [value.text, ...(hidden ? [hidden] : [])].map((text) => ({ kind: 'name', text, value }))
}

function isContent({ text, value }: Target, risk: Risk): boolean {
  if (risk === 'execute') return false
  const isInListOfRecords = value.path.slice(0, -1).some((step) => typeof step === 'number')
  const bare = text.trim()
  const isLong = bare.length > NAME_CHARACTERS || bare.includes('\n')
  return isInListOfRecords || (isLong && !isFile(value)) || DATE_OR_AMOUNT.test(text)
}

/** The plainer a value, the more prominent its place must be. By custom, a tool acts on its first parameter. */
function isSteering({ kind, text, value }: Target, schema: Json | undefined, risk: Risk): boolean {
  const [parameter = ''] = value.path
  const [first = parameter] = Object.keys(at(schema, 'properties') ?? {})
  if (parameter === first) return true
  if (value.isNumber && at(schema, 'properties', parameter, 'type') === 'number') return false

  const required = at(schema, 'required')
  const isRequired = !isArray(required) || required.length === 0 || required.includes(parameter)
  if (kind === 'plain') return isRequired && risk !== 'write' && (risk === 'execute' || !text.includes(' '))
  return isRequired || !/\s|^\d{1,4}$/.test(text)
}
