// W3C trace context, as MCP carries it in `_meta`.
import { randomBytes } from 'node:crypto'
import { textAt } from '../protocol/json.ts'
import type { Request } from '../protocol/message.ts'

export interface Trace {
  readonly traceId: string
  /** Our own span, which also tells one call of a trace from the next. */
  readonly spanId: string
  /** The host's span. */
  readonly parentId?: string
  readonly isSampled: boolean
}

const TRACEPARENT = /^(?!ff|00.{54})[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(?:-|$)/

const traces = new WeakMap<Request, Trace>()

/** Drawn in bulk, since every call needs some. */
let digits = ''

function randomDigits(count: number): string {
  if (digits.length < count) digits = randomBytes(1536).toString('hex')
  const taken = digits.slice(0, count)
  digits = digits.slice(count)
  return taken
}

export function newTraceId(): string {
  return randomDigits(32)
}

/** The host's trace, or a new one. Every record about one request gets the same. */
export function traceOf(request: Request): Trace {
  let trace = traces.get(request)
  if (!trace) {
    const [, traceId = newTraceId(), parentId, flags = '01'] =
      TRACEPARENT.exec(textAt(request.params, '_meta', 'traceparent') ?? '') ?? []
    trace = { traceId, spanId: randomDigits(16), parentId, isSampled: Number.parseInt(flags, 16) % 2 === 1 }
    traces.set(request, trace)
  }
  return trace
}

export function traceparent({ traceId, spanId, isSampled }: Trace): string {
  return `00-${traceId}-${spanId}-${isSampled ? '01' : '00'}`
}
