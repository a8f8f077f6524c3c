// What a link does when a server refuses its token: refresh, or sign in, or ask for a review.
import { setTimeout as sleep } from 'node:timers/promises'
import { hasScopes, joinScopes, scopesAt, type Authority } from '../../pins/authority.ts'
import { Problem } from '../../protocol/problem.ts'
import { authorityOf, LOCAL_USER, type Account, type Grant } from './account.ts'
import { hasBrowser, openBrowser } from './browser.ts'
import type { Challenge } from './challenge.ts'
import { codeFlow, SIGN_IN_MS } from './code-flow.ts'
import { discover, type Discovery } from './discovery.ts'
import { settleAuthority } from './pin.ts'
import { loginCommand, signInRequired } from './problems.ts'
import { clientCredentials } from './tokens.ts'

/** What is needed of the link's `Authorizer`, which loads this file. */
interface Supplier {
  readonly account: Account
  readonly isHeldToPin: boolean
  readonly log: (line: string) => void
  grant(): Promise<Grant | undefined>
  pinned(): Promise<Authority | undefined>
  require(wanted: Authority): Promise<void>
  renew(stale: Grant): Promise<Grant | undefined>
}

/** Hosts give up on a call after a minute, and the link on a list sooner. The sign-in itself goes on. */
const CALL_WAIT_MS = 40_000
const POLL_MS = 500

export class Recovery {
  readonly #supplier: Supplier
  readonly #account: Account
  readonly #closing = new AbortController()
  #signingIn: Promise<void> | undefined

  constructor(supplier: Supplier) {
    this.#supplier = supplier
    this.#account = supplier.account
  }

  /** Resolves when there is a better token than `refused` to try. */
  async answer(challenge: Challenge, refused: string | undefined, isAttended: boolean): Promise<void> {
    const account = this.#account
    const grant = await this.#supplier.grant()
    if (grant && grant.accessToken !== refused) return
    await this.#remember(challenge)

    // Asked afresh each time, or a change of issuer would go unseen.
    const pinned = await this.#supplier.pinned()
    const found = await discover(account, challenge, grant?.metadata.issuer ?? pinned?.issuer)
    const { issuer } = found.metadata
    const held = grant?.metadata.issuer === issuer && grant.resource === found.resource ? grant : undefined
    if (held && !challenge.isStepUp && (await this.#supplier.renew(held))?.accessToken !== refused) return

    const known = held?.scopes ?? scopesAt(issuer, pinned)
    const isFirst = !held && known.length === 0
    const demanded = challenge.isStepUp
      ? (challenge.scopes ?? found.scopes)
      : (account.settings.scopes ?? challenge.scopes)
    const scopes = joinScopes(known, demanded ?? (isFirst ? found.scopes : []))
    if (held && challenge.isStepUp && hasScopes(held.scopes, scopes)) {
      const message = `${account.start.name} wants scopes that the last sign-in already asked for`
      throw new Problem(
        'SCOPE_REFUSED',
        message,
        `Check your rights there, then run: toolward login ${account.start.name}`,
      )
    }
    if (pinned) await this.#supplier.require({ issuer, scopes })
    await this.#signIn(found, scopes, refused, isAttended && pinned !== undefined)
  }

  close(): void {
    this.#closing.abort()
  }

  async #remember(challenge: Challenge): Promise<void> {
    const { challenge: last } = await this.#account.notes()
    if (JSON.stringify(last) !== JSON.stringify(challenge)) await this.#account.note({ challenge })
  }

  async #signIn(found: Discovery, scopes: string[], refused: string | undefined, isAttended: boolean): Promise<void> {
    const account = this.#account
    const isMachine = account.settings.grant === 'client_credentials'
    if (!isMachine && !this.#supplier.isHeldToPin) {
      throw new Problem(
        'SIGN_IN_REQUIRED',
        `${account.start.name} needs a sign-in`,
        `Run: ${loginCommand(account.start)}`,
      )
    }
    const mayOpenTab = isAttended && account.user === LOCAL_USER && hasBrowser()
    if (!isMachine && !mayOpenTab) throw signInRequired(account.start.name)
    if (isMachine) await this.#supplier.require({ issuer: found.metadata.issuer, scopes })

    const signIn = async (): Promise<void> => {
      if (this.#closing.signal.aborted || (await this.#isReplaced(refused))) return
      const grant = await (isMachine ? clientCredentials(account, found, scopes) : this.#inTab(found, scopes, refused))
      const isFirst = grant && this.#supplier.isHeldToPin && (await this.#supplier.pinned())?.provisional
      if (isFirst) await settleAuthority(account.home, account.start, authorityOf(grant))
    }
    this.#signingIn ??= account
      .exclusively('a sign-in', signIn, SIGN_IN_MS)
      .finally(() => (this.#signingIn = undefined))
    if (await Promise.race([this.#signingIn, sleep(CALL_WAIT_MS, true, { ref: false })])) {
      throw new Problem('SIGN_IN_REQUIRED', 'a sign-in is waiting in the browser', 'Finish it, then try again.')
    }
  }

  /** Gives nothing when the person signed in elsewhere meanwhile. */
  async #inTab(found: Discovery, scopes: string[], refused: string | undefined): Promise<Grant | undefined> {
    const account = this.#account
    const { quiet } = await account.notes()
    if (quiet && Date.now() < quiet.until && hasScopes(quiet.scopes, scopes)) throw signInRequired(account.start.name)

    const overtaken = new AbortController()
    const check = async (): Promise<void> => {
      if (this.#closing.signal.aborted || (await this.#isReplaced(refused))) overtaken.abort()
    }
    const poll = setInterval(() => void check().catch(() => {}), POLL_MS)
    try {
      return await codeFlow(account, found, scopes, {
        show: openBrowser,
        log: this.#supplier.log,
        signal: overtaken.signal,
      })
    } catch (error) {
      if (overtaken.signal.aborted) return undefined
      throw error
    } finally {
      clearInterval(poll)
    }
  }

  async #isReplaced(refused: string | undefined): Promise<boolean> {
    const grant = await this.#supplier.grant()
    return grant !== undefined && grant.accessToken !== refused
  }
}
