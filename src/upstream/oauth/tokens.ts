// Requests to an issuer's token and revocation endpoints.
import * as oauth from 'oauth4webapi'
import * as z from 'zod'
import { jsonOf } from '../../net/fetch.ts'
import { joinScopes } from '../../pins/authority.ts'
import { textAt } from '../../protocol/json.ts'
import { hasCode, Problem } from '../../protocol/problem.ts'
import type { Account, Grant } from './account.ts'
import { splitScopes } from './challenge.ts'
import { clientAuth, through } from './client-auth.ts'
import { configuredClient } from './client.ts'
import type { Discovery } from './discovery.ts'
import { errorCode, failed } from './problems.ts'

type Terms = Pick<Grant, 'metadata' | 'resource' | 'client' | 'scopes' | 'refreshToken'>

const EARLY_MS = 60_000
/** After these the same request can never succeed. */
const FINAL_ERRORS = new Set(['invalid_grant', 'invalid_client', 'unauthorized_client'])

const tokenSchema = z.object({
  access_token: z.string().regex(/^[\x21-\x7e]+$/),
  refresh_token: z.string().nullish(),
  expires_in: z.coerce.number().nullish(),
  scope: z.string().nullish(),
})

export async function requestTokens(
  account: Account,
  terms: Terms,
  grantType: string,
  parameters: Record<string, string>,
): Promise<Grant> {
  const { metadata, resource, client } = terms
  const now = Date.now()
  const response = await oauth.genericTokenEndpointRequest(
    metadata,
    { client_id: client.id },
    await clientAuth(account, metadata, client),
    grantType,
    { ...parameters, resource },
    through(account.fetch),
  )
  const answer = await jsonOf(response)
  const tokens = tokenSchema.safeParse(answer).data
  if (!response.ok || !tokens) {
    const code = errorCode(textAt(answer, 'error'))
    const message = `the issuer gave no token: HTTP ${response.status}, ${code}`
    throw new Problem(FINAL_ERRORS.has(code) ? 'GRANT_REFUSED' : 'SIGN_IN_FAILED', message, 'Sign in again.')
  }
  const lifeMs = (tokens.expires_in ?? 0) * 1000
  return {
    metadata,
    resource,
    client,
    scopes: joinScopes(terms.scopes, splitScopes(tokens.scope ?? undefined)),
    accessToken: tokens.access_token,
    refreshToken: tokens.refresh_token || terms.refreshToken,
    ...(lifeMs > 0 && { expiresAt: now + lifeMs, renewAt: now + lifeMs - Math.min(EARLY_MS, lifeMs / 10) }),
  }
}

/**
 * Renews `stale`, unless another process already has. The lease spans reading, refreshing and writing,
 * because an issuer that sees a rotated token twice revokes the whole grant.
 */
export function refresh(account: Account, stale: Grant): Promise<Grant | undefined> {
  const cell = account.grantAt(stale.metadata.issuer, stale.resource)
  return cell.exclusively(async () => {
    const stored = await cell.read()
    const isFresh = stored?.accessToken !== stale.accessToken && Date.now() < (stored?.expiresAt ?? Infinity)
    if (!stored?.refreshToken || isFresh) return stored
    let grant: Grant
    try {
      grant = await requestTokens(account, stored, 'refresh_token', { refresh_token: stored.refreshToken })
    } catch (error) {
      if (!hasCode(error, 'GRANT_REFUSED')) throw error
      // The access token may well still work.
      grant = { ...stored, refreshToken: undefined }
    }
    await cell.write(grant)
    return grant
  })
}

/** Signs the configured client in as itself. */
export async function clientCredentials(account: Account, found: Discovery, scopes: string[]): Promise<Grant> {
  const client = await configuredClient(account, found.metadata)
  if (!client) throw failed('client_credentials needs a client', `Set servers.${account.start.name}.oauth.clientId.`)
  const parameters: Record<string, string> = scopes.length > 0 ? { scope: scopes.join(' ') } : {}
  const grant = await requestTokens(account, { ...found, client, scopes }, 'client_credentials', parameters)
  await account.keep(grant)
  return grant
}

/** False when the issuer offers no revocation. */
export async function revoke(account: Account, grant: Grant): Promise<boolean> {
  const { metadata, client } = grant
  if (!metadata.revocation_endpoint) return false
  const auth = await clientAuth(account, metadata, client)
  for (const [hint, token] of Object.entries({ refresh_token: grant.refreshToken, access_token: grant.accessToken })) {
    if (!token) continue
    const options = { ...through(account.fetch), additionalParameters: { token_type_hint: hint } }
    const response = await oauth.revocationRequest(metadata, { client_id: client.id }, auth, token, options)
    const code = textAt(await jsonOf(response), 'error')
    // A self-contained access token cannot be revoked, and runs out by itself.
    if (response.ok || (hint === 'access_token' && code === 'unsupported_token_type')) continue
    throw new Problem('REVOCATION_FAILED', `the issuer answered HTTP ${response.status}, ${errorCode(code)}`, '')
  }
  return true
}
