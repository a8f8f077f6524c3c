// A link guards one server for one host. It knows no host transport: messages come in, and go out through outlets.
import { Recorder } from '../audit/recorder.ts'
import { traceOf } from '../audit/trace.ts'
import type { Approval } from '../pins/lock.ts'
import { textAt } from '../protocol/json.ts'
import { CODE, errorText, idText, type Message, type Notification, type Request } from '../protocol/message.ts'
import { CANCELLED, HOST_NOTIFICATIONS } from '../protocol/methods.ts'
import { explain, hasCode, Problem } from '../protocol/problem.ts'
import type { Fault } from '../protocol/read.ts'
import { putPending } from '../store/pending.ts'
import { noteRun } from '../store/runs.ts'
import { connector } from '../upstream/connect.ts'
import { admission, attemptOf, type Admission } from './admission.ts'
import { Connection } from './connection.ts'
import { Exchange, refusalText, type Outlet } from './exchange.ts'
import { HostPeer } from './host-peer.ts'
import type { Scope } from './scope.ts'
import { serial } from './serial.ts'

const MAX_OPEN = 10_000

export interface LinkEvents {
  /** The server is slow to read, or has caught up. */
  congested(isCongested: boolean): void
  /** The server has gone. Its open requests are being failed. */
  ended(error: unknown): void
}

export class Link {
  /** Why the server could not be started or used, if the last attempt failed. */
  failure: unknown
  readonly #scope: Scope
  readonly #events: LinkEvents
  readonly #host: HostPeer
  readonly #admission: () => Promise<Admission>
  /** Keeps the host's messages in order while the server starts. */
  readonly #inOrder = serial()
  readonly #open = new Set<Exchange>()
  #connection: Connection | undefined
  #terms: Admission | undefined
  #isClosed = false

  constructor(scope: Scope, outlet: Outlet, events: LinkEvents) {
    this.#scope = scope
    this.#events = events
    this.#host = new HostPeer(outlet, scope.firstHostId)
    this.#admission = admission(scope)
  }

  /** Whether any request but a subscription still waits for its answer. */
  get isBusy(): boolean {
    return [...this.#open].some(({ request }) => request.method !== 'subscriptions/listen')
  }

  /** As of the latest request. */
  get approval(): Approval | undefined {
    return this.#terms?.approval
  }

  get hasAnswered(): boolean {
    return this.#connection?.server.hasAnswered ?? false
  }

  /** Whether the host has made a request with this id, and it is still open. */
  isServing(id: string): boolean {
    return [...this.#open].some(({ request }) => request.id === id)
  }

  /** Whether a request with this id waits for the host's answer. */
  isAsking(id: string): boolean {
    return this.#host.isAsking(id)
  }

  /** For a request, gives the exchange, which a transport can cancel. */
  receive(message: Message | Fault, outlet: Outlet = this.#host.outlet): Exchange | undefined {
    if (message.kind === 'request') return this.#request(message, outlet)
    if (message.kind === 'notification') this.#notification(message)
    else if (message.kind === 'fault') this.#fault(message, outlet)
    else if (!this.#host.settle(message.id, message))
      this.#scope.log('dropped an answer from the host to no open request')
    return undefined
  }

  /** Starts the server ahead of the first request, if it is approved. */
  async warm(): Promise<void> {
    await this.#inOrder(async () => this.#connect(await this.#currentTerms())).catch(() => {})
  }

  /** Picks up approvals and edits while the host is silent. */
  async poll(): Promise<void> {
    await this.#inOrder(() => this.#currentTerms()).catch(() => {})
  }

  /** Does the work that was put off, for a transport that knows the host to be busy. */
  catchUp(): void {
    this.#connection?.catchUp()
  }

  setPaused(isPaused: boolean): void {
    this.#connection?.server.setPaused(isPaused)
  }

  async close(): Promise<void> {
    this.#isClosed = true
    for (const exchange of this.#open) exchange.cancel('the host has gone')
    await this.#inOrder(async () => this.#connection?.server.close())
  }

  #request(request: Request, outlet: Outlet): Exchange {
    const exchange = new Exchange(request, outlet)
    if (this.#open.size >= MAX_OPEN) {
      exchange.refuse(new Problem('TOO_MANY', `more than ${MAX_OPEN} requests are open`, 'Wait for their answers.'))
      return exchange
    }
    this.#open.add(exchange)
    exchange.onEnd(() => this.#open.delete(exchange))
    const refuse = (error: unknown): void => exchange.refuse(error)
    void this.#inOrder(async () => {
      try {
        const terms = await this.#currentTerms()
        const connection = await this.#connect(terms)
        this.failure = undefined
        connection.handle(exchange, terms).catch(refuse)
      } catch (error) {
        await this.#turnAway(request, error)
        refuse(error)
      }
    })
    return exchange
  }

  #notification(notification: Notification): void {
    const { method, document, params } = notification
    if (method === CANCELLED) {
      // Never queued: the request may be waiting in that very queue.
      const id = idText(document, 'params', 'requestId')
      for (const exchange of this.#open) if (exchange.request.id === id) exchange.cancel(textAt(params, 'reason'))
    } else if (HOST_NOTIFICATIONS.has(method)) void this.#inOrder(async () => this.#connection?.notify(notification))
    else this.#scope.log(`dropped a notification from the host that cannot be inspected: ${method}`)
  }

  #fault({ problem, envelope }: Fault, outlet: Outlet): void {
    this.#scope.log(`a message from the host was refused: ${explain(problem)}`)
    if (envelope?.id !== undefined && !envelope.isRequest && this.#host.settle(envelope.id))
      return outlet.answer(undefined)
    const code = problem.code === 'NOT_JSON' ? CODE.parse : CODE.invalidRequest
    outlet.answer(errorText(envelope?.id ?? 'null', code, refusalText(problem)))
  }

  async #currentTerms(): Promise<Admission> {
    let terms: Admission | undefined
    try {
      return (terms = await this.#admission())
    } finally {
      if (terms !== this.#terms) await this.#connection?.adopt(terms)
      this.#terms = terms
    }
  }

  async #connect(terms: Admission): Promise<Connection> {
    if (this.#connection) return this.#connection
    if (this.#isClosed) throw new Problem('CANCELLED', 'the host has gone', '')
    const scope = { ...this.#scope, start: terms.start }
    await Recorder.of(scope.home.db).record(
      { event: 'launch', server: scope.start.name, decision: 'allow', reason: 'approved' },
      noteRun(scope.start),
    )
    const connection: Connection = new Connection(scope, this.#host, terms, {
      congested: (isCongested) => this.#events.congested(isCongested),
      closed: (error) => {
        // An older server may exit on the version probe. The handshake that follows starts it again.
        const wasProbed =
          !connection.server.hasAnswered && [...this.#open].some(({ request }) => request.method === 'server/discover')
        if (wasProbed) this.#connection = undefined
        else if (!this.#isClosed) this.#events.ended((this.failure = error))
      },
    })
    await connection.open((scope.connector ?? connector)(scope.home, scope.start, terms.approval))
    return (this.#connection = connection)
  }

  async #turnAway(request: Request, error: unknown): Promise<void> {
    const { method, params } = request
    const { home, start, caller, log } = this.#scope
    const reason = explain(error)
    this.failure = error
    log(reason)
    const entry = { server: start.name, decision: 'deny', reason, user: caller.user, traceId: traceOf(request).traceId }
    const recorder = Recorder.of(home.db)
    try {
      if (hasCode(error, 'NOT_APPROVED'))
        await putPending(home.db, { kind: 'launch', server: start.name, launch: start.launch }, attemptOf(start))
      await recorder.record(
        method === 'tools/call'
          ? { event: 'call', tool: textAt(params, 'name'), ...entry }
          : { event: 'launch', ...entry },
      )
    } catch (failure) {
      log(`that could not be recorded: ${explain(failure)}`)
    }
  }
}
