// `/mcp/NAME`: Streamable HTTP, in both eras.
import { isUtf8 } from 'node:buffer'
import { Recorder } from '../../audit/recorder.ts'
import { batchOutlet, refusalOf, type Outlet } from '../../link/exchange.ts'
import { eraOf, META } from '../../protocol/eras.ts'
import { at, parseLoosely, textAt, type Json } from '../../protocol/json.ts'
import { CODE, parseMessage, type Message, type Request } from '../../protocol/message.ts'
import { explain, hasCode, Problem } from '../../protocol/problem.ts'
import { readLine } from '../../protocol/read.ts'
import type { Invitations } from '../accounts/invitations.ts'
import { readRequest, Refusal, sendJson, type Visit } from '../http.ts'
import type { Door } from '../identity/door.ts'
import type { Principal } from '../identity/principal.ts'
import type { Metrics } from '../metrics.ts'
import type { Served } from '../servers.ts'
import type { Site } from '../site.ts'
import { carryInSession, ending, greet } from './carry.ts'
import {
  checkEnvelope,
  checkRouting,
  checkStrayHeaders,
  LEGACY_VERSIONS,
  passedHeaders,
  VERSION_HEADER,
} from './envelope.ts'
import type { Load, Ticket } from './load.ts'
import type { Pool, Seat } from './pool.ts'
import { teamRefusal } from './refusals.ts'
import { Reply } from './reply.ts'
import { SESSION_HEADER, type Session, type Sessions } from './sessions.ts'

const LOG_LEVEL = 'io.modelcontextprotocol/logLevel'
const MAX_BATCH = 100
const LONGEST_STREAM_MS = 24 * 60 * 60_000

export interface Parts {
  readonly site: Site
  readonly door: Door
  readonly load: Load
  readonly pool: Pool
  readonly sessions: Sessions
  readonly metrics: Metrics
  readonly invitations: Invitations | undefined
}

/** A request whose token has been checked. */
interface Admitted extends Visit {
  readonly served: Served
  readonly principal: Principal
  readonly ticket: Ticket
}

export class Endpoint {
  readonly #parts: Parts
  /** Ends each stream that has no end of its own. */
  readonly #streams = new Set<() => void>()

  constructor(parts: Parts) {
    this.#parts = parts
  }

  /** Resolves when the request's work is over, which in the handshake era may be after its host has gone. */
  async handle(visit: Visit, served: Served): Promise<void> {
    const { door, load } = this.#parts
    const principal = await door.admit(visit.request, served)
    const ticket = load.enter(principal.caller.user, served.config)
    const admitted = { ...visit, served, principal, ticket }
    try {
      await load.turn()
      await (visit.request.method === 'POST' ? this.#post(admitted) : this.#manageSession(admitted))
    } finally {
      ticket.release()
    }
  }

  endStreams(): void {
    for (const end of this.#streams) end()
  }

  async #post(admitted: Admitted): Promise<void> {
    const { request, response, ticket } = admitted
    const { headers } = request
    if (!/^application\/json\s*(;|$)/i.test(headers['content-type'] ?? '')) {
      throw new Refusal(415, 'The body must be application/json.')
    }
    const { messages, isBatch } = parse(await readRequest(request, ticket.weigh))
    try {
      await this.#dispatch(admitted, messages, isBatch)
    } catch (error) {
      const [first] = messages
      const isCall = !isBatch && first?.kind === 'request' && first.method === 'tools/call'
      if (!isCall || !hasCode(error, 'STORE_UNAVAILABLE') || response.headersSent) throw error
      sendJson(response, 200, refusalOf(first, error))
    }
  }

  async #dispatch(admitted: Admitted, messages: readonly Message[], isBatch: boolean): Promise<void> {
    const { request, response, ticket } = admitted
    const { headers } = request
    const requests = messages.filter((message) => message.kind === 'request')
    await this.#requireScopes(admitted, requests)
    if (requests.length > 0) ticket.assertRoom()

    const [first] = requests
    const version = headers[VERSION_HEADER]
    const isLegacy = version === undefined || LEGACY_VERSIONS.includes(String(version))
    if (first?.method === 'initialize' && eraOf(first.params) === 'legacy' && !isBatch) {
      return this.#initialize(admitted, first)
    }
    if (isLegacy && requests.every(({ params }) => eraOf(params) === 'legacy')) {
      return this.#inSession(admitted, messages, isBatch)
    }
    if (isBatch) throw new Refusal(400, 'This protocol version has no batches.', { code: CODE.invalidRequest })
    // Ids are not unique among stateless hosts, so only a dropped response cancels.
    if (!first) return void response.writeHead(202).end()
    return this.#stateless(admitted, first)
  }

  async #stateless(admitted: Admitted, asked: Request): Promise<void> {
    const { site, pool, invitations } = this.#parts
    const { request, response, served, principal } = admitted
    checkEnvelope(asked, request.headers)
    const tool = toolOf(asked)
    const pinned = tool === undefined ? undefined : served.approvedIn(await site.home.lock.read())?.tools.get(tool)
    checkRouting(asked, request.headers, pinned)
    const headers = passedHeaders(asked, request.headers)

    const reply = new Reply(response, true)
    const isRetry = invitations?.isAnswer(asked) ?? false
    const message = isRetry ? await invitations!.resume(asked, served, principal.caller, reply) : asked
    if (!reply.isOpen) return
    const seat = pool.enter(served, principal)
    if (at(message.params, '_meta', LOG_LEVEL) !== undefined) seat.logs = reply
    const capabilities = (): Json | undefined => (isRetry ? undefined : at(asked.params, '_meta', META.capabilities))
    const exchange = seat.link.receive(message, { ...this.#outlet(seat, reply, message, capabilities), headers })!
    reply.onClose(() => exchange.cancel())
    if (message.method === 'subscriptions/listen') this.#lasting(reply, principal, () => exchange.cancel())
    await ending(exchange)
    pool.leave(seat)
  }

  async #initialize(admitted: Admitted, hello: Request): Promise<void> {
    const { pool, sessions } = this.#parts
    const { request, response, served, principal } = admitted
    checkStrayHeaders(hello, request.headers)
    const session = await sessions.begin(served.name, principal.caller.user, hello)
    const seat = pool.enter(served, principal, session)
    response.setHeader(SESSION_HEADER, session.id)
    const outlet = this.#outlet(seat, new Reply(response, false), hello, () => hello.params.capabilities)
    let isRefused = false
    const answer = (text: string | undefined): void => {
      isRefused = at(parseLoosely(text ?? ''), 'result') === undefined
      if (isRefused && !response.headersSent) response.removeHeader(SESSION_HEADER)
      outlet.answer(text)
    }
    await (seat.greeted = greet(seat, hello, { ...outlet, answer })).catch(() => (seat.greeted = undefined))
    pool.leave(seat)
    if (isRefused) await sessions.end(session)
  }

  async #inSession(admitted: Admitted, messages: readonly Message[], isBatch: boolean): Promise<void> {
    const { pool, sessions } = this.#parts
    const { request, response, served, principal } = admitted
    const requests = messages.filter((message) => message.kind === 'request')
    for (const each of requests) checkStrayHeaders(each, request.headers)
    if (requests.some(({ method }) => method === 'initialize')) {
      throw new Refusal(400, 'initialize cannot be part of a batch.', { code: CODE.invalidRequest })
    }
    // Nothing is awaited between finding the session and taking a seat in it, or it could be forgotten meanwhile.
    const session = await this.#sessionOf(admitted)
    const seat = requests.length > 0 ? pool.enter(served, principal, session) : undefined
    const reply = seat && new Reply(response, false)
    try {
      for (const message of messages) if (message.kind !== 'request') await sessions.pass(session, message)
      if (!seat || !reply) return void response.writeHead(202).end()
      session.replies.add(reply)
      const whole = isBatch ? batchOutlet(requests, reply) : reply
      const capabilities = (): Json | undefined => (parseMessage(session.hello) as Request).params.capabilities
      const carry = (each: Request): Promise<void> =>
        carryInSession(seat, session.hello, each, this.#outlet(seat, whole, each, capabilities))
      await Promise.all(requests.map(carry))
    } finally {
      if (reply) session.replies.delete(reply)
      if (seat) pool.leave(seat)
    }
  }

  async #manageSession(admitted: Admitted): Promise<void> {
    const { request, response, principal, ticket } = admitted
    const isKnown = request.method === 'GET' || request.method === 'DELETE'
    await this.#requireScopes(admitted, [])
    if (!isKnown || request.headers[SESSION_HEADER] === undefined) {
      throw new Refusal(405, 'Outside a session, this endpoint takes POST only.', { headers: { allow: 'POST' } })
    }
    const session = await this.#sessionOf(admitted)
    if (request.method === 'DELETE') {
      await this.#parts.sessions.end(session)
      return void response.writeHead(200).end()
    }
    ticket.assertRoom()
    const reply = new Reply(response, false)
    session.stream?.answer(undefined)
    session.stream = reply
    reply.begin()
    this.#lasting(reply, principal, () => reply.answer(undefined))
    await new Promise<void>((resolve) => reply.onClose(resolve))
  }

  #sessionOf({ request, served, principal }: Admitted): Promise<Session> {
    return this.#parts.sessions.find(request.headers[SESSION_HEADER], served.name, principal.caller.user)
  }

  async #requireScopes({ served, principal }: Admitted, requests: readonly Request[]): Promise<void> {
    const tools = requests.flatMap((request) => toolOf(request) ?? [])
    const refusal = this.#parts.door.lacking(principal, served, tools)
    if (!refusal) return
    const { user, context } = principal.caller
    const entry = { server: served.name, tool: tools[0], user, context, decision: 'deny', reason: refusal.message }
    await Recorder.of(this.#parts.site.home.db).record({ event: tools.length > 0 ? 'call' : 'scope', ...entry })
    throw refusal
  }

  #outlet(seat: Seat, to: Outlet, request: Request, capabilities: () => Json | undefined): Outlet {
    const { site, metrics, invitations } = this.#parts
    const { served } = seat
    const since = performance.now()
    return {
      send: (text) => to.send(text),
      answer: (text) => {
        to.answer(text)
        if (request.method === 'tools/call') metrics.called(served.name, performance.now() - since)
      },
      refusal: (error) => {
        metrics.refused(served.name, error instanceof Problem ? error.code : 'CHECK_FAILED')
        if (invitations && hasCode(error, 'SIGN_IN_REQUIRED')) return invitations.answer(request, seat, capabilities())
        return teamRefusal(site, request, error)
      },
    }
  }

  /** A stream lasts no longer than the token that opened it. */
  #lasting(reply: Reply, { expires }: Principal, end: () => void): void {
    const timer = setTimeout(end, Math.min(expires - Date.now(), LONGEST_STREAM_MS))
    this.#streams.add(end)
    reply.onClose(() => {
      clearTimeout(timer)
      this.#streams.delete(end)
    })
  }
}

function parse(body: Buffer): { messages: Message[]; isBatch: boolean } {
  if (!isUtf8(body)) throw new Refusal(400, 'The body is not UTF-8.', { code: CODE.parse })
  const line = readLine(body.toString().replace(/^\ufeff/, ''))
  if (line.messages.length > MAX_BATCH) throw new Refusal(413, `A batch holds at most ${MAX_BATCH} messages.`)
  const messages = line.messages.map((message) => {
    if (message.kind !== 'fault') return message
    const code = message.problem.code === 'NOT_JSON' ? CODE.parse : CODE.invalidRequest
    throw new Refusal(400, explain(message.problem), { id: message.envelope?.id, code })
  })
  return { messages, isBatch: line.isBatch }
}

function toolOf({ method, params }: Request): string | undefined {
  return method === 'tools/call' ? textAt(params, 'name') : undefined
}
