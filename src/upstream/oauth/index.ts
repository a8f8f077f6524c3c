// Signing in and out at a person's request, and what an approval pins of it.
import { Recorder } from '../../audit/recorder.ts'
import { asApproved } from '../../guard/admit.ts'
import { findApproval } from '../../pins/approvals.ts'
import { authorityParts, covers, joinScopes, scopesAt, type Authority } from '../../pins/authority.ts'
import type { RemoteStart } from '../../pins/launch.ts'
import type { Part } from '../../pins/part.ts'
import { explain, Problem } from '../../protocol/problem.ts'
import type { Home } from '../../store/home.ts'
import { hasOwnAuthorization } from '../http/headers.ts'
import { provokeChallenge } from '../http/probe.ts'
import { Account, authorityOf, type Grant, type Holder } from './account.ts'
import { registrationAt } from './client.ts'
import { codeFlow, SIGN_IN_MS, type Prompter } from './code-flow.ts'
import { discover } from './discovery.ts'
import { heldAuthority, holdAuthority, settleAuthority } from './pin.ts'
import { failed } from './problems.ts'
import { clientCredentials, revoke } from './tokens.ts'

export interface SignInOptions extends Prompter {
  /** In place of those that the server suggests. */
  readonly scopes?: readonly string[]
  /** Shown a new issuer or wider scopes before the sign-in. True approves them; otherwise they wait in review. */
  readonly confirm?: (change: Part[]) => Promise<boolean>
}

export interface SignedIn {
  readonly authority: Authority
  /** No link uses the sign-in until the change is approved. */
  readonly awaitsReview: boolean
}

export async function signIn(home: Home, asked: RemoteStart, options: SignInOptions): Promise<SignedIn> {
  const lock = await home.lock.read()
  const start = asApproved(lock, asked)
  return withAccount(home, start, undefined, async (account) => {
    if (hasOwnAuthorization(start)) {
      throw failed(`${start.name} is given an Authorization header of its own`, 'Remove that header to sign in.')
    }
    const approval = findApproval(lock, start.name, start.launch)
    const pinned = approval?.authority
    const before = await account.grant()
    const { challenge: last } = await account.notes()
    const challenge = (await provokeChallenge(account)) ?? last ?? {}
    const found = await discover(account, challenge, pinned?.issuer)

    const { issuer } = found.metadata
    const approved = scopesAt(issuer, pinned)
    const scopes = joinScopes(
      approved,
      scopesAt(issuer, await heldAuthority(home, start)),
      scopesAt(issuer, before && authorityOf(before)),
      options.scopes ?? (approved.length > 0 ? (account.settings.scopes ?? challenge.scopes) : found.scopes),
      !pinned && last?.isStepUp ? last.scopes : [],
    )
    const isChange = pinned !== undefined && !covers(pinned, { issuer, scopes })
    const isConfirmed = isChange && (await options.confirm?.(authorityParts(pinned, { issuer, scopes })))
    if (isChange && !isConfirmed) await holdAuthority(home, start, { issuer, scopes })

    const obtain = async (): Promise<Grant> => {
      const latest = await account.grant()
      const isShared = latest && latest.accessToken !== before?.accessToken
      if (isShared && covers(authorityOf(latest), { issuer, scopes })) return latest
      if (account.settings.grant === 'client_credentials') return clientCredentials(account, found, scopes)
      return codeFlow(account, found, scopes, options)
    }
    const authority = authorityOf(await oneAtATime(account, obtain, options.log))
    await Recorder.of(home.db).record({ event: 'sign-in', server: start.name, decision: 'allow', ...authority })

    const isFirst = approval !== undefined && (!pinned || (pinned.provisional === true && !isChange))
    if (isFirst || isConfirmed) await settleAuthority(home, start, authority)
    const awaitsReview = !isFirst && !isConfirmed && pinned !== undefined && !covers(pinned, authority)
    if (awaitsReview) await holdAuthority(home, start, authority)
    return { authority, awaitsReview }
  })
}

/** Whether a link can get a token with nobody's help, as far as is known without asking the issuer. */
export function isSignedIn(home: Home, start: RemoteStart): Promise<boolean> {
  return withAccount(home, start, undefined, async (account) => {
    if (account.settings.grant === 'client_credentials') return true
    const grant = await account.grant()
    return grant !== undefined && (grant.refreshToken !== undefined || Date.now() < (grant.expiresAt ?? Infinity))
  })
}

/** The tokens are forgotten even when revoking them throws. */
export function signOut(home: Home, start: RemoteStart, holder?: Holder): Promise<'revoked' | 'forgotten' | 'absent'> {
  return withAccount(home, start, holder, async (account) => {
    const { signedIn } = await account.notes()
    if (!signedIn) return 'absent'
    const cell = account.grantAt(signedIn.issuer, signedIn.resource)
    const grant = await cell.exclusively(async () => {
      const latest = await cell.read()
      await cell.write(undefined)
      return latest
    })
    await account.note({ signedIn: undefined, challenge: undefined, quiet: undefined })
    // A gateway's registration serves all of its users.
    if (!holder) await registrationAt(account, signedIn.issuer).write(undefined)
    if (!grant) return 'absent'
    await Recorder.of(home.db).record({
      event: 'sign-out',
      server: start.name,
      user: holder?.user,
      decision: 'revoke',
      ...authorityOf(grant),
    })
    const isRevoked = await revoke(account, grant).catch((error: unknown) => {
      const why = error instanceof Problem ? error.message : explain(error)
      const message = `${start.name} is signed out here, but its tokens were not revoked: ${why}`
      throw new Problem('REVOCATION_FAILED', message, 'Withdraw the access at the issuer yourself.')
    })
    return isRevoked ? 'revoked' : 'forgotten'
  })
}

/** What approving the server now would pin, and how that differs from `previous`. */
export function proposeAuthority(
  home: Home,
  start: RemoteStart,
  previous?: Authority,
): Promise<{ authority?: Authority; parts: Part[] }> {
  return withAccount(home, start, undefined, async (account) => {
    const seen = hasOwnAuthorization(start) ? undefined : await observeAuthority(account, previous)
    return { authority: seen ?? previous, parts: seen ? authorityParts(previous, seen) : [] }
  })
}

async function observeAuthority(account: Account, previous?: Authority): Promise<Authority | undefined> {
  const grant = await account.grant()
  const held = await heldAuthority(account.home, account.start)
  const { challenge = {} } = await account.notes()
  // A server that lists its tools to anyone may still want a sign-in for a call. Most have no OAuth at all.
  const found = await discover(account, challenge, grant?.metadata.issuer ?? previous?.issuer).catch(() => undefined)
  const issuer = found?.metadata.issuer ?? grant?.metadata.issuer
  if (issuer === undefined) return undefined

  const known = [previous, grant && authorityOf(grant), held].filter((each) => each?.issuer === issuer)
  if (known.every((each) => each?.provisional)) return { issuer, scopes: joinScopes(found?.scopes), provisional: true }
  return { issuer, scopes: joinScopes(...known.map((each) => scopesAt(issuer, each))) }
}

async function oneAtATime(account: Account, obtain: () => Promise<Grant>, log: Prompter['log']): Promise<Grant> {
  const notice = setTimeout(log, 1000, 'Waiting for another login to this server to finish.')
  const work = (): Promise<Grant> => {
    clearTimeout(notice)
    return obtain()
  }
  return account.exclusively('a login', work, SIGN_IN_MS).finally(() => clearTimeout(notice))
}

export async function withAccount<Result>(
  home: Home,
  start: RemoteStart,
  holder: Holder | undefined,
  work: (account: Account) => Promise<Result>,
): Promise<Result> {
  const account = await Account.open(home, start, holder)
  return work(account).finally(() => account.network.close())
}
