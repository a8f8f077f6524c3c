// Carries one request over a link, to its one answer.
import { Exchange, type Outlet } from '../../link/exchange.ts'
import { at, parseLoosely } from '../../protocol/json.ts'
import { parseMessage, type Request } from '../../protocol/message.ts'
import { Problem } from '../../protocol/problem.ts'
import type { Seat } from './pool.ts'
import { INITIALIZED } from './sessions.ts'

const READY = parseMessage(JSON.stringify({ jsonrpc: '2.0', method: INITIALIZED }))
const GREETING_MS = 60_000

export function ending(exchange: Exchange): Promise<void> {
  return new Promise((resolve) => (exchange.isOpen ? exchange.onEnd(() => resolve()) : resolve()))
}

/** Greets the server with the host's `initialize`. Rejects with the cause when it cannot be used. */
export function greet({ link, served }: Seat, hello: Request, outlet?: Outlet): Promise<void> {
  return new Promise((resolve, reject) => {
    let failure: unknown
    const exchange = link.receive(hello, {
      send: (text) => outlet?.send(text),
      refusal: (error) => {
        failure = error
        return outlet?.refusal?.(error)
      },
      answer: (text) => {
        clearTimeout(deadline)
        outlet?.answer(text)
        if (failure === undefined && at(parseLoosely(text ?? ''), 'result')) {
          link.receive(READY)
          return resolve()
        }
        reject(failure ?? new Problem('HANDSHAKE_FAILED', `${served.name} refused the handshake`, 'Connect again.'))
      },
    })
    const late = (): Problem => new Problem('TIMED_OUT', `${served.name} did not answer the handshake`, 'Try again.')
    const deadline = setTimeout(() => exchange?.refuse(late()), GREETING_MS)
  })
}

/** A link that is new to the session is first greeted as the host greeted the first one. */
export async function carryInSession(seat: Seat, hello: string, request: Request, outlet: Outlet): Promise<void> {
  try {
    await (seat.greeted ??= greet(seat, parseMessage(hello) as Request))
  } catch (error) {
    seat.greeted = undefined
    return new Exchange(request, outlet).refuse(error)
  }
  await ending(seat.link.receive(request, outlet)!)
}
