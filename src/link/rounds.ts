// In the stateless era one call is several requests. What we know between them travels with the host, sealed.
import { randomUUID } from 'node:crypto'
import type { Concern } from '../policy/call.ts'
import { seal, unseal } from '../policy/seal.ts'
import { rawAt, type Edit } from '../protocol/edit.ts'
import { at } from '../protocol/json.ts'
import type { Request, Response } from '../protocol/message.ts'
import { Problem } from '../protocol/problem.ts'
import type { Database } from '../store/database.ts'
import { APPROVAL_MS, spendNonce, type Answer } from '../store/held.ts'
import { sharedKey } from '../store/keys.ts'
import type { Invocation } from './invocation.ts'
import type { Delivery } from './relay.ts'

export const OUR_REQUEST = 'dev.toolward/approval'
/** How many of a server's own questions one approval lasts through. */
const MAX_ROUNDS = 10

const PURPOSE = 'request state'
const CARRIED = ['requestState', 'inputResponses'] as const

export interface Round {
  /** What the server is to get under each key, as JSON text. */
  readonly server: Partial<Record<(typeof CARRIED)[number], string>>
  /** Set when the host was asked our question. Only this, and never a key that a server could copy, marks it. */
  readonly asked?: { readonly concerns: readonly Concern[]; readonly context: string }
  /** The yes that let an earlier round through, and how many have followed. */
  readonly approved?: { readonly answer: Answer; readonly rounds: number }
}

interface Sealed extends Round {
  readonly binding: string
  readonly nonce: string
  readonly expires: number
}

export class Rounds {
  readonly #db: Database
  #key: Buffer | undefined

  constructor(db: Database) {
    this.#db = db
  }

  async seal(invocation: Invocation, round: Round): Promise<string> {
    const binding = invocation.binding()
    const sealed: Sealed = { ...round, binding, nonce: randomUUID(), expires: Date.now() + APPROVAL_MS }
    return seal(await this.#sealingKey(), PURPOSE, sealed)
  }

  /** For a server's own question: its state goes inside ours, with the yes that got the call this far. */
  async wrap(invocation: Invocation, { document }: Response, approved: Round['approved']): Promise<Delivery> {
    const state = await this.seal(invocation, {
      server: { requestState: rawAt(document, 'result', 'requestState') },
      approved: approved && { ...approved, rounds: approved.rounds + 1 },
    })
    return { edits: [{ path: ['requestState'], value: state }], pinned: ['requestState'] }
  }

  /** Where the request leaves off. Throws on state that is forged, used, out of date or another call's. */
  async resume(invocation: Invocation, { params, document }: Request): Promise<Round> {
    const { requestState, inputResponses } = params
    const responses = inputResponses === undefined ? undefined : rawAt(document, 'params', 'inputResponses')
    if (requestState === undefined && at(inputResponses, OUR_REQUEST) === undefined) {
      return { server: { inputResponses: responses } }
    }

    const token = typeof requestState === 'string' ? requestState : ''
    const sealed = unseal<Sealed>(await this.#sealingKey(), PURPOSE, token)
    if (!sealed) throw invalid('was not issued for this call', 'FORGED_STATE')
    if (sealed.binding !== invocation.binding()) throw invalid('was not issued for this call')
    const { asked, approved, nonce, expires } = sealed
    const isExpired = Date.now() > expires
    if (asked && isExpired) throw invalid('has expired')
    const isApproved = approved !== undefined && approved.rounds <= MAX_ROUNDS && !isExpired
    if ((asked || isApproved) && !(await spendNonce(this.#db, nonce))) throw invalid('has been used')

    if (asked) return { asked, server: sealed.server }
    return { approved: isApproved ? approved : undefined, server: { ...sealed.server, inputResponses: responses } }
  }

  async #sealingKey(): Promise<Buffer> {
    return (this.#key ??= await sharedKey(this.#db, PURPOSE))
  }
}

/** Gives the server its own state and answers back, and nothing of ours. */
export function unwrap({ params }: Request, { server }: Round): Edit[] {
  return CARRIED.flatMap((key): Edit[] => {
    const raw = server[key]
    if (raw !== undefined) return [{ path: [key], raw }]
    return params[key] === undefined ? [] : [{ path: [key], remove: true }]
  })
}

function invalid(why: string, code = 'BAD_STATE'): Problem {
  return new Problem(code, `the request state ${why}`, 'Make the call again from the start.')
}
