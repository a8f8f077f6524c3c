// Inspect: everything that a server sends is untrusted. Values go in; edits and findings come out.
import type { Edit } from '../protocol/edit.ts'
import { at, eachText, pointer, textAt, type Json, type Path } from '../protocol/json.ts'
import { Problem } from '../protocol/problem.ts'
import type { Finding } from '../scan/finding.ts'
import type { GivenValues } from '../scan/given.ts'
import { InjectionReader, toFinding } from '../scan/results/index.ts'
import { unseenRuns } from '../scan/results/unseen.ts'
import { formattedSecrets, maskSecrets, merged, replaceSpans, type Secret as Span } from '../scan/secrets.ts'
import { tokenize, type Tokens } from '../scan/tokens.ts'
import { lookalikes, Masker, MAX_ORIGINALS, restorableParts } from './masks.ts'
import { decodeBlob, isBase64, isMedia, isMislabelled, isSafeIcon, isSafeLink } from './media.ts'

/** A mask is longer than most of what it hides, so without a limit a small message could grow huge. */
const MAX_MASKS = 200_000
const MAX_FINDINGS = 10

export interface InspectOptions {
  /** Keys the ids of masks. */
  readonly key: Uint8Array
  readonly given?: GivenValues
  /** Whether to look for injected orders. Default: yes. */
  readonly scan?: boolean
  /** Whether to mask secrets that show by their form. Default: yes. Given values are always masked. */
  readonly maskFormats?: boolean
  /** Sees each string as the server sent it, and must not tokenise another meanwhile. */
  readonly onText?: (text: string, path: Path, tokens: Tokens) => void
}

export interface Inspection {
  readonly edits: readonly Edit[]
  /** Suspected injections. */
  readonly findings: readonly Finding[]
  /** How many spans or blocks were altered, by kind. */
  readonly altered: Readonly<Record<string, number>>
  /** What each mask stands for. */
  readonly originals: ReadonlyMap<string, string>
  /** The URIs that hold a mask, as they are delivered. */
  readonly maskedLinks: readonly string[]
}

/** `payload` is the `result`, `error` or `params` of a message, and the paths of the edits start there. */
export function inspect(payload: Json | undefined, options: InspectOptions): Inspection {
  const pass = new Pass(payload, options)
  eachText(payload, (text, path, isKey) => (isKey ? pass.key(text, path) : pass.value(text, path)))
  return pass
}

/** The host hands these back byte for byte, and no model reads them. */
const OPAQUE = new Set<Path[number]>(['requestState', 'nextCursor'])
/** Nearly every result has these keys, and there is nothing to find in them. */
const PROTOCOL_KEYS = new Set(['content', 'type', 'text', 'isError', 'structuredContent', '_meta', 'resultType'])
const OUR_PREFIX = 'dev.toolward/'
const SHORT_NAME = /^\w{0,24}$/
const LONG = 256
const REMEMBERED = 8

class Pass implements Inspection {
  readonly edits: Edit[] = []
  readonly findings: Finding[] = []
  readonly altered: Record<string, number> = {}
  readonly originals: ReadonlyMap<string, string>
  readonly maskedLinks: string[] = []
  readonly #payload: Json | undefined
  readonly #options: InspectOptions
  readonly #masker: Masker
  readonly #reader = new InjectionReader()
  readonly #cleanKeys = new Set<string>()
  /** Servers send the same text as content and as structured content. */
  readonly #recent: { readonly text: string; readonly cleaned: string }[] = []
  #masks = 0

  constructor(payload: Json | undefined, options: InspectOptions) {
    this.#payload = payload
    this.#options = options
    this.#masker = new Masker(options.key)
    this.originals = this.#masker.originals
  }

  key(text: string, path: Path): void {
    // Only Toolward speaks under its own name.
    if (text.startsWith(OUR_PREFIX) && path.at(-2) === '_meta') return this.#takeOut('forged-label', [...path])
    if (PROTOCOL_KEYS.has(text) || this.#cleanKeys.has(text)) return
    const cleaned = this.#clean(text, path, !SHORT_NAME.test(text))
    if (cleaned !== text) this.edits.push({ path: [...path], rename: cleaned })
    else if (text.length < LONG) this.#cleanKeys.add(text)
  }

  value(text: string, path: Path): void {
    const name = path[path.length - 1]
    if (path.length === 1 && OPAQUE.has(name!)) return
    if (name === 'type' && text === 'text') return
    if (name === 'type' || name === 'uri' || name === 'src') this.#checkBlock(text, path)
    const cleaned = name === 'blob' || name === 'data' ? this.#cleanEncoded(text, path) : this.#cleanOnce(text, path)
    if (cleaned === text) return
    this.edits.push({ path: [...path], value: cleaned })
    if (name === 'uri' && this.maskedLinks.length < MAX_ORIGINALS) this.maskedLinks.push(cleaned)
  }

  /** Takes out a link that would run code, and media that is not what it says. */
  #checkBlock(text: string, path: Path): void {
    // These hold the user's data, which no host opens.
    if (path.includes('structuredContent') || path[0] === 'data') return
    const name = path.at(-1)
    const place = path.slice(0, -1)
    const list = place.at(-2)
    const isBlock = list === 'content' || place.at(-1) === 'content'
    if (name === 'type' && isBlock && isMislabelled(at(this.#payload, ...place))) {
      this.#takeOut('mislabelled-media', place, 'media whose type is not an image or a sound')
    } else if (name === 'src' && list === 'icons' && !isSafeIcon(text)) this.#takeOut('unsafe-link', place)
    else if (name === 'uri' && !isSafeLink(text)) {
      const why = 'a link of a kind that can run code'
      if (list === 'resources' || list === 'contents') this.#takeOut('unsafe-link', place)
      else if (place.at(-1) === 'resource') this.#takeOut('unsafe-link', place.slice(0, -1), why)
      else if (isBlock) this.#takeOut('unsafe-link', place, why)
    }
  }

  #takeOut(kind: string, path: Path, what?: string): void {
    this.#count(kind)
    this.edits.push(
      what ? { path, value: { type: 'text', text: `[Toolward removed ${what}.]` } } : { path, remove: true },
    )
  }

  #cleanEncoded(data: string, path: Path): string {
    const holder = at(this.#payload, ...path.slice(0, -1))
    const isEncoded = path.at(-1) === 'blob' ? textAt(holder, 'uri') !== undefined : isMedia(holder)
    if (!isEncoded || !isBase64(data)) return this.#cleanOnce(data, path)
    const blob = decodeBlob(data, textAt(holder, 'mimeType'))
    if (!blob) return data
    const cleaned = this.#clean(blob.text, path, true, blob.isPlain)
    return cleaned === blob.text ? data : blob.encode(cleaned)
  }

  #cleanOnce(text: string, path: Path): string {
    if (text.length < LONG) return this.#clean(text, path)
    const earlier = this.#recent.find((entry) => entry.text === text)
    if (earlier) return earlier.cleaned
    const cleaned = this.#clean(text, path)
    if (this.#recent.push({ text, cleaned }) > REMEMBERED) this.#recent.shift()
    return cleaned
  }

  #clean(text: string, path: Path, isContent = true, maskUnseen = true): string {
    const { given, scan = true, maskFormats = true, onText } = this.#options
    const tokens = tokenize(text)
    const unseen = unseenRuns(text, tokens, MAX_MASKS + 1)
    const formatted = formattedSecrets(text, tokens)
    const credentials = given?.find(text, tokens) ?? []
    const suspected = scan && this.findings.length < MAX_FINDINGS ? this.#reader.read(text, tokens, unseen) : []
    if (isContent) onText?.(text, path, tokens)

    for (const suspicion of suspected) {
      const secrets = merged(formatted.concat(credentials))
      this.findings.push(toFinding(text, suspicion, secrets, maskSecrets(pointer(path).slice(0, LONG))))
    }
    const parts = (maskFormats ? formatted.concat(credentials) : credentials).flatMap((span) =>
      restorableParts(text, span),
    )
    const spans = lookalikes(text).concat(parts, maskUnseen ? unseen : [])
    return spans.length === 0 ? text : replaceSpans(text, merged(spans), (span) => this.#mask(text, span))
  }

  #mask(text: string, { kind, start, end }: Span): string {
    this.#count(kind)
    return this.#masker.mask(kind, text.slice(start, end))
  }

  #count(kind: string): void {
    this.altered[kind] = (this.altered[kind] ?? 0) + 1
    if (++this.#masks <= MAX_MASKS) return
    const message = `the message holds over ${MAX_MASKS} secrets, unsafe links or runs of hidden characters`
    throw new Problem('TOO_MANY_MASKS', message, 'Ask for a smaller part of it.')
  }
}
