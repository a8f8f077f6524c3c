// Tool calls, prompts and resource reads: each is checked, recorded, and only then forwarded.
import { CallTrail, type Decided } from '../audit/call-trail.ts'
import { traceOf } from '../audit/trace.ts'
import { serverConfig } from '../config/schema.ts'
import { invoke, type Verdict } from '../guard/invoke.ts'
import type { Concern } from '../policy/call.ts'
import { formOf } from '../policy/question.ts'
import type { Edit } from '../protocol/edit.ts'
import { at } from '../protocol/json.ts'
import type { Response } from '../protocol/message.ts'
import { explain, hasCode, Problem } from '../protocol/problem.ts'
import type { Answer } from '../store/held.ts'
import { sharedKey } from '../store/keys.ts'
import { admission } from './admission.ts'
import { Consent } from './consent.ts'
import type { Exchange } from './exchange.ts'
import { FactFinder } from './facts.ts'
import { Invocation } from './invocation.ts'
import { requirePin } from './pinned.ts'
import { OUR_REQUEST, Rounds, unwrap, type Round } from './rounds.ts'
import type { Terms } from './scope.ts'
import type { Session } from './session.ts'

/** What is known of one request so far. However far it gets, this is what is recorded. */
interface Attempt {
  readonly exchange: Exchange
  readonly trail: CallTrail
  invocation?: Invocation
  verdict?: Verdict
  approved?: Round['approved']
}

/** A call that has passed every check. */
interface Cleared {
  readonly invocation: Invocation
  readonly edits: readonly Edit[]
}

export class Calls {
  readonly #session: Session
  readonly #facts: FactFinder
  readonly #rounds: Rounds
  readonly #currentTerms: () => Promise<Terms>
  #key: Buffer | undefined

  constructor(session: Session) {
    this.#session = session
    this.#facts = new FactFinder(session)
    this.#rounds = new Rounds(session.home.db)
    this.#currentTerms = admission(session)
  }

  /** Takes up a lock and config before the host sees anything under them. */
  async adopt({ config, approval }: Terms): Promise<void> {
    const { context, log } = this.#session
    if (config.reportOnly) log('REPORT ONLY is on: ask, deny and hide rules are NOT enforced. See toolward.yaml.')
    await context.describe(
      approval.pins.map(({ definition }) => definition),
      config,
    )
  }

  /** Whatever this throws becomes the host's refusal. */
  async handle(exchange: Exchange, terms: Terms): Promise<void> {
    const { config } = terms
    const trail = new CallTrail(this.#session, exchange.request, config, this.#session.context.label(config))
    try {
      await this.#carryOut({ exchange, trail }, terms)
    } finally {
      trail.close()
    }
  }

  async #carryOut(attempt: Attempt, terms: Terms): Promise<void> {
    const cleared = await this.#check(attempt, terms).catch(async (error: unknown) => {
      await record(attempt, { action: 'deny', reason: explain(error), failed: hasFailed(error) || undefined })
      throw error
    })
    if (!cleared) return
    await record(attempt)
    await this.#forward(attempt, cleared)
  }

  /** Throws to refuse. Gives nothing when the host was sent our question, and will come back with the answer. */
  async #check(attempt: Attempt, terms: Terms): Promise<Cleared | undefined> {
    const { exchange } = attempt
    const invocation = await this.#identify(attempt, terms)
    await this.#session.custody?.check(exchange.request, terms)
    const round = await this.#rounds.resume(invocation, exchange.request)
    const restored = await this.#session.inspector.restore(exchange.request, invocation.tool)
    const edits = [...unwrap(exchange.request, round), ...restored]

    attempt.approved = round.approved
    if (round.asked) {
      const reply = at(exchange.request.params, 'inputResponses', OUR_REQUEST)
      approve(attempt, await (await this.#consent(attempt, invocation, round.asked)).accept(reply))
    }
    const concerns = await this.#judge(attempt, invocation)
    if (!concerns) return { invocation, edits }

    const answer = await this.#ask(attempt, invocation, round, concerns)
    if (!answer) return undefined
    approve(attempt, answer)

    // While the person thought, the server may have been changed, paused or revoked, or a rule added.
    const again = await this.#identify(attempt, await this.#currentTerms())
    if (again.binding() !== invocation.binding()) {
      throw new Problem('CHANGED', 'the tool changed while the call waited for approval', 'Make the call again.')
    }
    await this.#judge(attempt, again)
    return { invocation: again, edits }
  }

  async #identify(attempt: Attempt, terms: Terms): Promise<Invocation> {
    const { request } = attempt.exchange
    const pin = await requirePin(this.#session, request, terms)
    this.#key ??= await sharedKey(this.#session.home.db, 'arguments')
    return (attempt.invocation = new Invocation(this.#session, request, terms, pin, this.#key))
  }

  /** Runs the Invoke phase. Throws its refusal, and gives its concerns if it wants a person. */
  async #judge(attempt: Attempt, invocation: Invocation): Promise<readonly Concern[] | undefined> {
    const facts = this.#facts.about(invocation, attempt.approved !== undefined)
    const { action, reason, next = '', concerns, report } = (attempt.verdict = await invoke(invocation.call, facts))
    if (report) this.#session.log(`REPORT ONLY: ${report} (${invocation.call.name})`)
    if (action === 'deny') throw new Problem('REFUSED', `the call was refused: ${reason}`, next)
    if (!attempt.exchange.isOpen) throw new Problem('CANCELLED', 'the host cancelled the call before it ran', '')
    return concerns
  }

  /** A person's answer. In the stateless era there is none yet: the question is our reply to this request. */
  async #ask(
    attempt: Attempt,
    invocation: Invocation,
    { server }: Round,
    concerns: readonly Concern[],
  ): Promise<Answer | undefined> {
    const { exchange } = attempt
    const asked = { concerns, context: this.#session.context.id }
    const consent = await this.#consent(attempt, invocation, asked)
    const earlier = await consent.earlier()
    if (earlier) return earlier

    await record(attempt)
    const waitMs = invocation.terms.config.limits.approvalSeconds * 1000
    if (!consent.hostCanAsk) return consent.askReviewer(waitMs)
    if (exchange.era === 'legacy') return consent.askHost(waitMs)
    const question = { method: 'elicitation/create', params: { mode: 'form', ...formOf(consent.held) } }
    const requestState = await this.#rounds.seal(invocation, { server, asked })
    exchange.reply({ resultType: 'input_required', inputRequests: { [OUR_REQUEST]: question }, requestState })
    return undefined
  }

  async #consent(
    { exchange, trail }: Attempt,
    invocation: Invocation,
    asked: NonNullable<Round['asked']>,
  ): Promise<Consent> {
    const held = invocation.held(asked.concerns, asked.context, await trail.secrets())
    return new Consent(this.#session, exchange, held, invocation.terms.approval.launch)
  }

  async #forward({ exchange, trail, approved }: Attempt, { invocation, edits }: Cleared): Promise<void> {
    const { relay, context, start } = this.#session
    const { terms, tool } = invocation
    const { callSeconds = Infinity } = serverConfig(terms.config, start.name).limits
    const timeoutMs = Math.min(callSeconds, terms.config.limits.callSeconds) * 1000
    let response: Response | undefined
    try {
      const answer = relay.forward(exchange, terms, { edits: [...edits, ...trail.forwarding()], tool, timeoutMs })
      context.learn()
      response = await answer
      const sealed = needsInput(response) ? await this.#rounds.wrap(invocation, response, approved) : {}
      await relay.deliver(exchange, terms, response, { ...sealed, traceId: traceOf(exchange.request).traceId })
      trail.ended(response)
    } catch (error) {
      trail.ended(response, error)
      throw error
    }
  }
}

function record({ trail, invocation, verdict, approved }: Attempt, refusal?: Decided): Promise<void> {
  const { pin, capability } = invocation ?? {}
  return trail.decided({ ...verdict!, pin, capability, answer: approved?.answer, ...refusal })
}

/** A check that could not be made is not one that found something. */
function hasFailed(error: unknown): boolean {
  return !(error instanceof Problem) || hasCode(error, 'SCHEMA_UNUSABLE')
}

function needsInput({ outcome, payload }: Response): boolean {
  return outcome === 'result' && payload.resultType === 'input_required'
}

function approve(attempt: Attempt, answer: Answer): void {
  attempt.approved = { answer, rounds: 0 }
  if (answer.decision === 'deny') throw new Problem('DENIED', 'the user denied this call', 'Do not try it again.')
}
