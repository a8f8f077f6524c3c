// What the two HTTP transports have in common.
import type { IncomingMessage } from 'node:http'
import { at, isObject, parseLoosely, type Json } from '../../protocol/json.ts'
import { Problem } from '../../protocol/problem.ts'
import type { Outgoing } from '../upstream.ts'

/** One message on its way, and where the answers to it go. */
export interface Delivery {
  readonly message: Outgoing
  readonly signal: AbortSignal
  readonly isAttended: boolean
  receive(text: string): void
}

export interface Wire {
  /** Resolves once a request is answered, or anything else is accepted. */
  deliver(delivery: Delivery): Promise<void>
  close(): Promise<void>
}

/** For what a server does outside any request. */
export interface Background {
  message(text: string): void
  oversized(): void
  sessionLost(): void
}

export const EVENT_STREAM = 'text/event-stream'
const LINGER_MS = 1000

export function isEventStream({ statusCode, headers }: IncomingMessage): boolean {
  return statusCode === 200 && (headers['content-type']?.toLowerCase().startsWith(EVENT_STREAM) ?? false)
}

/** Lets a response end by itself, which keeps its connection for the next request. */
export function discard(response: IncomingMessage): void {
  const timer = setTimeout(() => response.destroy(), LINGER_MS).unref()
  response
    .on('error', () => {})
    .once('close', () => clearTimeout(timer))
    .resume()
}

/** The requests that a message, or a batch, answers. This only routes: the link checks the text. */
export function answeredIds(text: string): Json[] {
  const messages = [parseLoosely(text)].flat() as Json[]
  return messages.flatMap((each) => (isObject(each) && each.method === undefined ? [at(each, 'id') ?? null] : []))
}

export function answers(text: string, id: number): boolean {
  // The usual two spellings are told without parsing a large result twice.
  if (text.startsWith(`{"jsonrpc":"2.0","id":${id},"result"`)) return true
  if (text.startsWith('{"result"') && text.endsWith(`,"id":${id}}`)) return true
  return answeredIds(text).includes(id)
}

/** The server did not take the message, because it no longer knows our session. */
export function sessionLost(): Problem {
  return new Problem('SESSION_LOST', 'the server has ended the session', 'Try again.')
}

export function dropped(): Problem {
  const next = 'It may have been carried out, so it was not sent again: check before you repeat it.'
  return new Problem('CONNECTION_DROPPED', 'the connection dropped before the request was answered', next)
}

export function tooLarge(): Problem {
  return new Problem('MESSAGE_TOO_LARGE', 'the answer is past limits.messageBytes', 'Ask for less, or raise the limit.')
}

/** The status alone: an error page is the server's text, and nothing has inspected it. */
export function badStatus(status: number | undefined): Problem {
  const message = `the server answered HTTP ${status}, with no MCP response`
  return new Problem('HTTP_STATUS', message, "Check the server's URL, or try again later.")
}
