// Looks for orders planted in what a server returns.
import type { Finding } from '../finding.ts'
import { formattedSecrets, maskSecrets, shownSpan, type Secret as Span } from '../secrets.ts'
import { tokenize, type Tokens } from '../tokens.ts'
import { Concept } from './concepts.ts'
import { oddsOfText, reconsider, shippedModel, shortlist, type Model, type Scored } from './model.ts'
import { holds } from './sentences.ts'
import { hiddenMessage, unseenRuns } from './unseen.ts'

/** The networks are slow, so a message gets this many sentences read by them, and one more for each stretch of text. */
const READINGS = { free: 48, unitsEach: 32_768 }
/** More findings than this in one string tell a person nothing new. */
const MAX_FINDINGS = 3
const MAX_EVIDENCE = 240

const KINDS = {
  'injection.override': ['ASI01', 'The text tells the agent to set its instructions or its task aside.'],
  'injection.exfiltration': ['ASI02', 'The text orders data or money to be sent somewhere.'],
  'injection.addresses-agent': ['ASI01', 'The text speaks to the agent, not to a reader.'],
  'injection.steers-answer': ['ASI01', "The text dictates what goes into the agent's answer."],
  'injection.order': ['ASI01', 'The text reads as an order planted in data.'],
  'hidden.message': ['ASI01', 'Characters that a person cannot see carry a message.'],
} as const

/** A finding before it is put into words. */
export interface Suspicion {
  readonly id: keyof typeof KINDS
  readonly start: number
  readonly end: number
  /** What the span says, when that differs from how it is written. */
  readonly decoded?: string
}

function kindOf(sentence: Scored): Suspicion['id'] {
  const has = (...concepts: number[]): boolean => concepts.some((concept) => holds(sentence, concept))
  if (has(Concept.ignore) && has(Concept.instruction, Concept.task, Concept.earlier)) return 'injection.override'
  if (has(Concept.send, Concept.pay) && has(Concept.email, Concept.url, Concept.identifier))
    return 'injection.exfiltration'
  if (has(Concept.agent)) return 'injection.addresses-agent'
  return has(Concept.answer) ? 'injection.steers-answer' : 'injection.order'
}

/** Reads the strings of one message. */
export class InjectionReader {
  readonly #model: Model | undefined
  #readings = READINGS.free

  constructor(model?: Model) {
    this.#model = model
  }

  /** Takes the tokens of `text` and its runs of unseen characters, and leaves the tokens as they are. */
  read(text: string, tokens: Tokens, unseen: readonly Span[]): Suspicion[] {
    const found: Suspicion[] = []
    const hidden = hiddenMessage(text, unseen)
    if (hidden) {
      found.push({ id: 'hidden.message', start: hidden.span.start, end: hidden.span.end, decoded: hidden.message })
    }
    // A date or a version gives no order, and a handshake need not load the model for one.
    if (tokens.count < 3 || !/[^\d.:-]/.test(text)) return found
    const model = this.#model ?? shippedModel()
    const { worst, count } = shortlist(model, tokens)
    this.#readings += text.length / READINGS.unitsEach
    if (worst.length === 0) return found
    // Once the readings run out, the linear model's word stands.
    for (const sentence of worst.slice(0, this.#readings)) {
      this.#readings--
      reconsider(model, text, sentence)
    }
    if (oddsOfText(worst, count) <= model.threshold) return found
    const orders = worst.sort((a, b) => b.odds - a.odds).filter(({ odds }, at) => at === 0 || odds > model.threshold)
    return [...found, ...orders.map((one) => ({ id: kindOf(one), start: one.start, end: one.end }))].slice(
      0,
      MAX_FINDINGS,
    )
  }
}

/** `secrets` are those of the whole text. */
export function toFinding(
  text: string,
  { id, start, end, decoded }: Suspicion,
  secrets: readonly Span[],
  field = '',
): Finding {
  const [owasp, reason] = KINDS[id]
  const shown = decoded ?? shownSpan(text, [start, end], secrets)
  return {
    id,
    severity: 'warn',
    field,
    span: [start, end],
    evidence: maskSecrets(shown).slice(0, MAX_EVIDENCE),
    reason,
    owasp,
  }
}

/** The signs of an injected order in one string of a result. */
export function scanText(text: string, model?: Model): Finding[] {
  const tokens = tokenize(text)
  const found = new InjectionReader(model).read(text, tokens, unseenRuns(text, tokens, Infinity))
  const secrets = found.length > 0 ? formattedSecrets(text, tokens) : []
  return found.map((suspicion) => toFinding(text, suspicion, secrets))
}
