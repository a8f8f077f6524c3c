// Streamable HTTP, in both eras.
import type { IncomingMessage } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { META } from '../../protocol/eras.ts'
import { at, parseLoosely, textAt } from '../../protocol/json.ts'
import { hasCode, Problem } from '../../protocol/problem.ts'
import type { Outgoing } from '../upstream.ts'
import type { Endpoint, Position } from './endpoint.ts'
import { methodHeader, routingHeaders, type HeaderMap } from './headers.ts'
import {
  answers,
  badStatus,
  discard,
  dropped,
  EVENT_STREAM,
  isEventStream,
  sessionLost,
  tooLarge,
  type Background,
  type Delivery,
  type Wire,
} from './wire.ts'

const POST_HEADERS = { 'content-type': 'application/json', accept: `application/json, ${EVENT_STREAM}` }
const VERSION_SHAPE = /^[\w.-]+$/
const FIRST_WAIT_MS = 250
const LONGEST_WAIT_MS = 60_000
const RESUME_ATTEMPTS = 5
const GOODBYE_MS = 1000

/** What `initialize` settled. */
interface Session {
  readonly headers: HeaderMap
  readonly over: AbortController
  listening: 'not yet' | 'due' | 'begun'
}

export class Streamable implements Wire {
  readonly #endpoint: Endpoint
  readonly #background: Background
  /** Gives true when the server turns out to speak the older transport, which has then delivered the message. */
  readonly #fallBack: (delivery: Delivery) => Promise<boolean>
  #session = newSession()
  #modernVersion: string | undefined

  constructor(endpoint: Endpoint, background: Background, fallBack: (delivery: Delivery) => Promise<boolean>) {
    this.#endpoint = endpoint
    this.#background = background
    this.#fallBack = fallBack
  }

  async deliver(delivery: Delivery): Promise<void> {
    const { message, signal, isAttended } = delivery
    if (message.method === 'initialize') {
      this.#session.over.abort()
      this.#session = newSession()
    }
    if (message.id !== undefined) this.#modernVersion = textAt(message.params, '_meta', META.version)
    const modernVersion = this.#modernVersion
    // In the stateless era the dropped stream is the whole of a cancellation.
    if (modernVersion && message.method === 'notifications/cancelled') return
    const session = modernVersion ? undefined : this.#session
    const own = session?.headers ?? modernHeaders(message, modernVersion ?? '')
    const headers = { ...POST_HEADERS, ...methodHeader(message), ...own }
    const response = await this.#endpoint.request({ method: 'POST', headers, body: message.text, signal, isAttended })

    if ((response.statusCode ?? 0) >= 300) return this.#readRefusal(response, delivery, session)
    if (message.id === undefined) discard(response)
    else if (session && message.method === 'initialize') await this.#open(response, delivery, session)
    else await this.#readAnswer(response, delivery, session)

    if (session?.listening === 'not yet' && message.method === 'notifications/initialized') session.listening = 'due'
    if (session?.listening === 'due') void this.#listen(session)
  }

  async close(): Promise<void> {
    const { headers, over } = this.#session
    over.abort()
    if (!headers['mcp-session-id']) return
    const signal = AbortSignal.timeout(GOODBYE_MS)
    await this.#endpoint.request({ method: 'DELETE', headers, signal }).then(discard, () => {})
  }

  #open(response: IncomingMessage, delivery: Delivery, session: Session): Promise<void> {
    const id = response.headers['mcp-session-id']
    if (typeof id === 'string') session.headers['mcp-session-id'] = id
    const receive = (text: string): void => {
      const version = textAt(parseLoosely(text), 'result', 'protocolVersion')
      if (version && VERSION_SHAPE.test(version)) session.headers['mcp-protocol-version'] = version
      delivery.receive(text)
    }
    return this.#readAnswer(response, { ...delivery, receive }, session)
  }

  async #readAnswer(response: IncomingMessage, delivery: Delivery, session?: Session): Promise<void> {
    if (isEventStream(response)) return this.#followStream(response, delivery, session)
    const text = await this.#endpoint.readText(response)
    if (text === undefined) throw tooLarge()
    if (!answers(text, delivery.message.id ?? NaN)) throw badStatus(response.statusCode)
    delivery.receive(text)
  }

  /** A broken stream is resumed where the server allows it. The request itself is not repeated here. */
  async #followStream(first: IncomingMessage, delivery: Delivery, session?: Session): Promise<void> {
    const position: Position = {}
    let response: IncomingMessage | undefined = first
    for (let failures = 0; failures < RESUME_ATTEMPTS; failures++) {
      if (response && (await this.#readUntilAnswer(response, position, delivery))) return
      if (!session || position.lastId === undefined) break
      if (response) failures = 0
      await pause(position, failures, delivery.signal)
      response = await this.#get(session, position, delivery.signal).catch(() => undefined)
      if (response && !isEventStream(response)) {
        discard(response)
        if ((response.statusCode ?? 0) < 500) break
        response = undefined
      }
    }
    throw dropped()
  }

  #readUntilAnswer(response: IncomingMessage, position: Position, delivery: Delivery): Promise<boolean> {
    return new Promise((resolve, reject) => {
      const onEvent = (type: string, data: string): void => {
        if (type !== 'message') return
        delivery.receive(data)
        if (!answers(data, delivery.message.id ?? NaN)) return
        discard(response)
        resolve(true)
      }
      void this.#endpoint
        .readEvents(response, position, onEvent)
        .then((end) => (end === 'oversized' ? reject(tooLarge()) : resolve(false)))
    })
  }

  async #readRefusal(response: IncomingMessage, delivery: Delivery, session?: Session): Promise<void> {
    const { id, method } = delivery.message
    const status = response.statusCode ?? 0
    const text = (await this.#endpoint.readText(response)) ?? ''
    // The specification asks for 404. Servers built on the SDK's examples answer 400 and say so in words.
    const isUnknown = status === 404 || (status === 400 && /session.?id|session not found/i.test(text))
    if (isUnknown && session?.headers['mcp-session-id']) throw sessionLost()
    if (method === 'initialize' && [400, 404, 405].includes(status) && (await this.#fallBack(delivery))) return

    const error = at(parseLoosely(text), 'error')
    const isRpcError = Number.isInteger(at(error, 'code')) && textAt(error, 'message') !== undefined
    if (id === undefined || !isRpcError) throw badStatus(status)
    // A server that refuses at the HTTP layer often leaves the id null.
    delivery.receive(answers(text, id) ? text : JSON.stringify({ jsonrpc: '2.0', id, error }))
  }

  /** Holds open the stream on which a legacy server speaks unasked. */
  async #listen(session: Session): Promise<void> {
    session.listening = 'begun'
    const { signal } = session.over
    const position: Position = {}
    const onEvent = (type: string, data: string): void => {
      if (type === 'message') this.#background.message(data)
    }
    for (let failures = 0, hasWorked = false; !signal.aborted; failures++) {
      const since = Date.now()
      try {
        const response = await this.#get(session, position, signal)
        if (isEventStream(response)) {
          hasWorked = true
          if ((await this.#endpoint.readEvents(response, position, onEvent)) === 'oversized') {
            position.lastId = undefined
            this.#background.oversized()
          }
        } else {
          discard(response)
          const status = response.statusCode ?? 0
          if (hasWorked && status === 404) return this.#background.sessionLost()
          // 409: the server has not yet noticed that our last stream is gone.
          if (!hasWorked || (status < 500 && status !== 409)) return
        }
      } catch (error) {
        // A sign-in is never pressed from here. Listening starts again once a request has got through.
        if (error instanceof Problem && !hasCode(error, 'UNREACHABLE')) {
          session.listening = 'due'
          return
        }
      }
      if (Date.now() - since > LONGEST_WAIT_MS) failures = 0
      await pause(position, failures, signal).catch(() => {})
    }
  }

  #get(session: Session, { lastId }: Position, signal: AbortSignal): Promise<IncomingMessage> {
    const headers = { accept: EVENT_STREAM, ...session.headers, ...(lastId && { 'last-event-id': lastId }) }
    return this.#endpoint.request({ method: 'GET', headers, signal })
  }
}

function newSession(): Session {
  return { headers: {}, over: new AbortController(), listening: 'not yet' }
}

function modernHeaders(message: Outgoing, version: string): HeaderMap {
  if (!VERSION_SHAPE.test(version)) throw new Problem('HEADER_INVALID', 'the protocol version is malformed', '')
  return { 'mcp-protocol-version': version, ...routingHeaders(message) }
}

function pause({ retryMs = 0 }: Position, failures: number, signal: AbortSignal): Promise<void> {
  return sleep(Math.min(LONGEST_WAIT_MS, Math.max(retryMs, FIRST_WAIT_MS * 2 ** failures)), undefined, { signal })
}
