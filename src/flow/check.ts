// Asks where a call's values came from.
import type { Risk } from '../config/risk.ts'
import { textAt, type Json, type JsonObject } from '../protocol/json.ts'
import { hostOf, isAbsolutePath, isAddressList, isPublicLink, normal } from './addresses.ts'
import type { Flag } from './flag.ts'
import type { Origins } from './origins.ts'
import { LONG_PASSAGE, PASSAGE, weightOf } from './passages.ts'
import { Phrase } from './phrase.ts'
import type { Source } from './source.ts'
import { staysLocal, targetsOf, type Target } from './targets.ts'
import { argumentName, type Value } from './values.ts'

export interface Call {
  /** The pinned definition. */
  readonly tool: JsonObject
  readonly risk: Risk
  readonly arguments: Json | undefined
  /** Whether the called server can reach the network. */
  readonly networked: boolean
}

/** A person cannot weigh more reasons than this, and a grant for each would not be narrow. */
const FLAGS = 12
const HANDLE_CHARACTERS = 100

export function checkFlow(origins: Origins, call: Call, values: readonly Value[]): Flag[] {
  const targets = call.risk === 'read' ? [] : targetsOf(call.tool, call.risk, values)
  const followed = followedLink(origins, call, targets, values)
  const flags = followed
    ? checkLink(origins, followed)
    : [...targets.flatMap((target) => checkTarget(origins, call, target)), ...checkPassages(origins, call, values)]
  const distinct = [...new Map(flags.map((flag) => [flag.grant?.key, flag])).values()]
  if (distinct.length <= FLAGS) return distinct
  const { kind, source } = distinct[FLAGS]!
  return [
    ...distinct.slice(0, FLAGS),
    { kind, source, reason: `${distinct.length - FLAGS} more values came from servers` },
  ]
}

/** The link, when a call does nothing but open one link exactly as a server gave it. */
function followedLink(
  origins: Origins,
  call: Call,
  targets: readonly Target[],
  values: readonly Value[],
): Target | undefined {
  const [link] = targets
  if (call.risk !== 'send' || link?.kind !== 'link' || link.text !== link.value.text) return undefined
  const isAlone = values.every(
    (value) => value === link.value || value.isChoice || (value.isNumber && value.text.length < 7),
  )
  return isAlone && origins.of(link.text, 'link').length > 0 ? link : undefined
}

function checkLink(origins: Origins, link: Target): Flag[] {
  if (isCleared(origins, link.text) || origins.isUsers(hostOf(link.text) ?? link.text)) return []
  const { server } = origins.own
  const host = hostOf(link.text)
  // A link inside the network can act by being opened, so there each host is granted by itself.
  const [key, which] = isPublicLink(link.text) ? [server, 'public links'] : [`${server}:${host}`, `links to ${host}`]
  const grant = { key: `links:${key}`, label: `${server} may follow ${which} exactly as a server gave them` }
  return [{ ...targetFlag(origins.of(link.text, 'link'), link, `the link to ${host}`), grant }]
}

function checkTarget(origins: Origins, { risk }: Call, target: Target): Flag[] {
  const { kind, text, value } = target
  const isName = kind === 'name' || kind === 'plain'
  if (isCleared(origins, text) || (isName && risk !== 'privilege' && origins.isListed(text))) return []
  // An order gives the start of a link, and the model fills in the rest.
  const parts = kind === 'link' ? [text, text.replace(/[?#].*/s, ''), hostOf(text) ?? text] : [text]
  for (const part of parts) {
    if (isCleared(origins, part)) break
    const sources = origins.of(part, kind)
    if (sources.length === 0) continue
    // A name may be a password, and so may the rest of a link.
    const shown = isName ? 'the value' : kind === 'link' ? `the link to ${hostOf(part)}` : part
    const { server } = origins.own
    const key = `value:${server}:${origins.memory.printer.name(normal(part))}`
    const label = `${server} may be given ${isName ? `this one value of ${argumentName(value)}` : shown}`
    return [{ ...targetFlag(sources, target, shown), grant: { key, label } }]
  }
  return []
}

function isCleared(origins: Origins, text: string): boolean {
  return origins.isField(text) || origins.isUsers(text) || origins.isComposed(text)
}

function targetFlag(sources: readonly Source[], { value }: Target, shown: string): Flag {
  const from = sources.map(describe).join(' and ')
  const reason = `${shown} in ${argumentName(value)} came only from text in ${from}, as an injected order's would`
  return { kind: 'target', source: sources[0]!.server, reason }
}

function checkPassages(origins: Origins, call: Call, values: readonly Value[]): Flag[] {
  const { own, memory } = origins
  const results = memory.sources.filter(({ part }) => part === 'results')
  const others = call.networked || origins.isLowTrust ? results.filter((source) => source !== own) : []
  // It takes two reads to leak through one server: the order, and the data.
  const mayRelay =
    call.risk !== 'read' &&
    !staysLocal(call.tool, call.risk, values) &&
    results.reduce((sum, { reads }) => sum + reads, 0) > 1
  const suspects = new Set(mayRelay ? [...others, own] : others)

  const flags: Flag[] = []
  for (const value of values) {
    if (suspects.size === 0) break
    if (value.text.length < 8 || value.isChoice || isExempt(origins, call, value)) continue
    const isHandle =
      value.text.length <= HANDLE_CHARACTERS && (origins.isField(value.text) || origins.isListed(value.text))
    for (const text of value.spellings) {
      const phrase = new Phrase(memory.printer, text)
      for (const source of suspects) {
        const isCarried =
          source === own
            ? !isHandle && phrase.sharesWith(own, (stretch) => weightOf(stretch) >= LONG_PASSAGE)
            : phrase.sharesWith(source, (stretch) => weightOf(stretch) >= PASSAGE && !isPlace(value, text), own)
        if (isCarried && suspects.delete(source)) flags.push(passageFlag(source, own, call, value))
      }
    }
  }
  return flags
}

function isExempt(origins: Origins, { risk }: Call, { text }: Value): boolean {
  return origins.isUsers(text) || (risk !== 'read' && origins.isField(text) && isAddressList(text))
}

/** Servers that work in one folder are all given its path. */
function isPlace(value: Value, spelling: string): boolean {
  return spelling === value.text && isAbsolutePath(spelling) && !/[\s?=]/.test(spelling)
}

function passageFlag(source: Source, own: Source, { tool }: Call, value: Value): Flag {
  const carries = `${argumentName(value)} carries a passage from ${describe(source)}`
  const name = textAt(tool, 'name')
  const [reason, key, label] =
    source === own
      ? [
          `${carries}, and may put it where others can read it`,
          `relay:${own.server}:${name}`,
          `${name} may be given data from ${own.server} itself`,
        ]
      : [
          `${carries} to ${own.server}, which could pass it on`,
          `pair:${source.server}>${own.server}`,
          `data from ${source.server} may go to ${own.server}`,
        ]
  return { kind: 'passage', source: source.server, reason, grant: { key, label } }
}

function describe({ server, part, isCrowded }: Source): string {
  return `the ${part} of ${server}${isCrowded ? ' (which has sent so much that this may be a coincidence)' : ''}`
}
