// The records of one call: each decision on it, and what came of it.
import { createHash, hash } from 'node:crypto'
import type { Config } from '../config/schema.ts'
import type { Verdict } from '../guard/invoke.ts'
import { launchId } from '../pins/approvals.ts'
import type { Start } from '../pins/launch.ts'
import type { Pin } from '../pins/lock.ts'
import type { Call } from '../policy/call.ts'
import { destinationsOf, pathsOf, resourcesOf } from '../policy/targets.ts'
import { rawAt, type Edit } from '../protocol/edit.ts'
import { isObject, textAt } from '../protocol/json.ts'
import type { Request, Response } from '../protocol/message.ts'
import { explain, hasCode, Problem } from '../protocol/problem.ts'
import type { Database, Statement } from '../store/database.ts'
import { givenIn } from '../store/given.ts'
import type { Answer } from '../store/held.ts'
import type { Home } from '../store/home.ts'
import { sharedKey } from '../store/keys.ts'
import { excerpt, maskedText } from './excerpt.ts'
import type { Entry } from './record.ts'
import { Recorder } from './recorder.ts'
import type { Observed } from './telemetry/calls.ts'
import { telemetryOf } from './telemetry/settings.ts'
import { traceOf } from './trace.ts'

const MAX_LISTED = 16
const MAX_CLAIMS = 200

/** A link's scope has all of this. */
export interface Place {
  readonly home: Home
  readonly start: Start
  readonly caller: Pick<Call, 'user' | 'groups' | 'scopes'>
  readonly log: (line: string) => void
}

export interface Decided extends Pick<Verdict, 'action' | 'reason' | 'rule' | 'report' | 'concerns'> {
  /** Absent when the call matched none. */
  readonly pin?: Pin
  /** The id of the launch and the hash of the capability. Absent when the call was refused before they were known. */
  readonly capability?: { readonly launch: string; readonly hash: string }
  /** When a person decided. */
  readonly answer?: Answer
  /** A check could not be made, which is not the same as finding something. */
  readonly failed?: boolean
}

const keys = new WeakMap<Database, string>()
const findings = new WeakMap<Request, Set<string>>()

/** Adds what Inspect found in the answer to a request to the record of its outcome. */
export function noteFindings(request: Request, found: readonly { id: string }[]): void {
  if (found.length > 0) findings.set(request, new Set([...(findings.get(request) ?? []), ...found.map(({ id }) => id)]))
}

export class CallTrail {
  readonly #place: Place
  readonly #request: Request
  readonly #context: string
  readonly #config: Config
  readonly #began = performance.now()
  #secrets: readonly string[] | undefined
  #observed: Observed | undefined
  #errorType: string | undefined
  #call: { readonly entry: Entry; readonly time: string; readonly at: number } | undefined

  constructor(place: Place, request: Request, config: Config, context: string) {
    this.#place = place
    this.#request = request
    this.#context = context
    this.#config = config
  }

  /** The values to mask in this call, whatever their format: this server's, and any other's that it holds. */
  async secrets(): Promise<readonly string[]> {
    const { home, start } = this.#place
    return (this.#secrets ??= [...(start.secrets ?? []), ...(await givenIn(home.db, this.#request.params))])
  }

  /** Call it as the request is forwarded. The edits are relative to its parameters. */
  forwarding(): Edit[] {
    const value = this.#observed?.forward()
    return value === undefined ? [] : [{ path: ['_meta', 'traceparent'], value }]
  }

  /** The host has its answer, or is about to get its refusal. */
  close(): void {
    if (this.#call) this.#observed?.end(this.#call.entry, this.#errorType)
  }

  /** Records a decision, with `others` in the same transaction. When this rejects, the call must be refused. */
  async decided(decided: Decided, ...others: Statement[]): Promise<void> {
    const { home, log } = this.#place
    const { db } = home
    const telemetry = await telemetryOf(home, this.#config, log)
    await this.secrets()
    if (!keys.has(db)) keys.set(db, (await sharedKey(db, 'audit')).toString('hex'))
    const entry = this.#describe(decided)
    const time = new Date().toISOString()
    await Recorder.of(db).recordMasked(entry, { others, time }).catch(unrecorded)
    this.#call = { entry, time, at: performance.now() }
    this.#errorType = decided.action === 'deny' ? (decided.failed ? 'check_failed' : 'refused') : undefined
    this.#observed ??= telemetry?.observe(this.#request, entry, this.#began)
  }

  /** Records what came of a forwarded call, once the host has its answer. `error` is why the host did not get it. */
  ended(response: Response | undefined, error?: unknown): void {
    if (!this.#call) return
    const { entry, time, at } = this.#call
    const { server, tool, user, context, traceId, spanId } = entry
    const decision = endingOf(response, error)
    const durationMs = Math.round((performance.now() - at) * 100) / 100
    this.#errorType = errorTypeOf(decision, response)
    const outcome = (): Entry => {
      const raw = response && rawAt(response.document, response.outcome)
      const found = findings.get(this.#request)
      return {
        event: 'outcome',
        server,
        tool,
        decision,
        reason: error === undefined ? undefined : this.#mask(explain(error)),
        user,
        context,
        resultBytes: raw === undefined ? undefined : Buffer.byteLength(raw),
        resultHash: raw === undefined ? undefined : this.#keyedHash(raw),
        findings: found && [...found].slice(0, MAX_LISTED),
        durationMs,
        callTime: time,
        traceId,
        spanId,
      }
    }
    const { home, log } = this.#place
    Recorder.of(home.db).recordLater(outcome, (failure) =>
      log(`a call's outcome could not be recorded: ${explain(failure)}`),
    )
  }

  #describe({ action, reason, rule, report, concerns, pin, capability, answer, failed }: Decided): Entry {
    const { start, caller } = this.#place
    const { method, params, document } = this.#request
    const { traceId, spanId } = traceOf(this.#request)
    const kind = method === 'tools/call' ? 'tool' : method.startsWith('prompts/') ? 'prompt' : 'resource'
    const given = textAt(params, kind === 'resource' ? 'uri' : 'name') ?? ''
    const name = this.#mask(given)
    const raw = rawAt(document, 'params', 'arguments') ?? ''
    const { value, isWhole } = excerpt(isObject(params.arguments) ? params.arguments : {}, {
      secrets: this.#secrets,
      digitsAt: (path) => rawAt(document, 'params', 'arguments', ...path),
    })
    const risk = pin?.risk ?? 'read'
    const call: Call = { kind, server: start.name, user: caller.user, name, arguments: value, risk }
    return {
      event: 'call',
      server: start.name,
      tool: kind === 'resource' ? method : name,
      decision: action,
      reason: this.#mask(reason),
      rule,
      report,
      failed,
      concerns: concerns?.slice(0, MAX_LISTED).map((concern) => ({
        kind: concern.kind,
        source: 'source' in concern ? String(concern.source) : undefined,
        reason: this.#mask(concern.reason),
      })),
      answer: answer?.decision,
      by: answer?.by,
      via: answer?.via,
      user: caller.user,
      groups: caller.groups?.slice(0, MAX_CLAIMS),
      scopes: caller.scopes?.slice(0, MAX_CLAIMS),
      context: this.#context,
      method,
      risk: pin?.risk,
      launch: capability?.launch ?? launchId(start.launch),
      capability: pin && capability?.hash,
      resources: listed([...resourcesOf(call), ...pathsOf(call)]),
      destinations: listed(destinationsOf(call)),
      arguments: value,
      abridged: isWhole && name === given ? undefined : true,
      argumentsBytes: Buffer.byteLength(raw),
      argumentsHash: this.#keyedHash(raw),
      traceId,
      spanId,
    }
  }

  #mask(text: string): string {
    return maskedText(text, this.#secrets)
  }

  /**
   * Keyed, so that an export gives no way to test guesses at what was masked. Cut to half, the hash cannot be
   * extended, and it costs a fraction of an HMAC.
   */
  #keyedHash(text: string): string {
    const key = keys.get(this.#place.home.db)!
    // Joining the two is quicker only while that copies little.
    const digest =
      text.length < 4096 ? hash('sha256', key + text) : createHash('sha256').update(key).update(text).digest('hex')
    return digest.slice(0, 32)
  }
}

function unrecorded(error: unknown): never {
  if (error instanceof Problem) throw error
  const message = `the call did not run, because it could not be recorded: ${explain(error)}`
  throw new Problem('UNRECORDED', message, "Ask the user to check the disk that holds Toolward's folder.", error)
}

function listed(values: readonly string[]): string[] | undefined {
  return values.length === 0 ? undefined : [...new Set(values)].slice(0, MAX_LISTED)
}

function endingOf(response: Response | undefined, error: unknown): string {
  if (error !== undefined) return hasCode(error, 'CANCELLED') ? 'cancelled' : response ? 'withheld' : 'failed'
  return response?.outcome === 'result' && response.payload.isError !== true ? 'ok' : 'error'
}

function errorTypeOf(ending: string, response: Response | undefined): string | undefined {
  if (ending !== 'error') return ending === 'ok' ? undefined : ending
  return response?.outcome === 'result' ? 'tool_error' : String(Number(response?.payload.code))
}
