// One HTTP response as a way to the host: plain JSON when the answer comes first, and otherwise an event stream.
import type { ServerResponse } from 'node:http'
import type { Outlet } from '../../link/exchange.ts'
import { at, parseLoosely } from '../../protocol/json.ts'
import { sendJson } from '../http.ts'
import { ERROR_STATUS } from './envelope.ts'

const STREAM_HEADERS = { 'content-type': 'text/event-stream', 'cache-control': 'no-store', 'x-accel-buffering': 'no' }
/** Load balancers commonly drop a response that is silent for 30 or 60 seconds. */
const KEEP_ALIVE_MS = 15_000
/** A host that lets this much of a stream pile up is not reading it. */
const MAX_BACKLOG_BYTES = 8 * 1024 * 1024
/** Only an error this short is parsed for its code. */
const MAX_ERROR_CHARACTERS = 16_384

export class Reply implements Outlet {
  readonly #response: ServerResponse
  readonly #isModern: boolean
  readonly #keepAlive = setInterval(() => this.#write(':\n\n'), KEEP_ALIVE_MS)

  constructor(response: ServerResponse, isModern: boolean) {
    this.#response = response
    this.#isModern = isModern
    this.onClose(() => clearInterval(this.#keepAlive))
  }

  get isOpen(): boolean {
    return !this.#response.writableEnded && !this.#response.destroyed
  }

  /** Runs when the response is over, whichever side ended it. */
  onClose(listener: () => void): void {
    if (this.#response.destroyed) listener()
    else this.#response.on('close', listener)
  }

  begin(): void {
    this.#write(':\n\n')
  }

  send(text: string): void {
    this.#write(`event: message\ndata: ${text}\n\n`)
  }

  answer(text: string | undefined): void {
    if (!this.isOpen) return
    if (text !== undefined && !this.#response.headersSent) return sendJson(this.#response, this.#statusOf(text), text)
    if (text === undefined) this.begin()
    else this.send(text)
    this.#response.end()
  }

  #write(chunk: string): void {
    const response = this.#response
    if (!this.isOpen) return
    if (!response.headersSent) response.writeHead(200, STREAM_HEADERS)
    if (response.writableLength > MAX_BACKLOG_BYTES) response.destroy()
    else response.write(chunk)
  }

  #statusOf(text: string): number {
    const mayBeError = this.#isModern && text.length < MAX_ERROR_CHARACTERS && text.includes('"error"')
    return (mayBeError && ERROR_STATUS.get(at(parseLoosely(text), 'error', 'code'))) || 200
  }
}
