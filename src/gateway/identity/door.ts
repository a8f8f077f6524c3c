// The resource server: its metadata, its challenges, and the check of each request's token and scopes.
import type { IncomingMessage } from 'node:http'
import { userInfo } from 'node:os'
import type { ServerConfig } from '../../config/schema.ts'
import { hasScopes, joinScopes } from '../../pins/authority.ts'
import { matchesGlob } from '../../policy/glob.ts'
import type { JsonObject } from '../../protocol/json.ts'
import { explain, hasCode } from '../../protocol/problem.ts'
import { notFound, Refusal } from '../http.ts'
import type { Served } from '../servers.ts'
import { variable, type Site } from '../site.ts'
import { isOtherAccount } from './peer.ts'
import { hasToken, type Principal, type TokenSource } from './principal.ts'

export const METADATA_PATH = '/.well-known/oauth-protected-resource'
const BEARER = /^bearer +([\w.~+/-]+=*)$/i

export class Door {
  readonly #source: TokenSource | undefined
  readonly #localToken: string | undefined
  #local: Principal | undefined

  /** With no source of tokens, the only caller is the person at this machine. */
  constructor({ settings }: Site, source?: TokenSource) {
    this.#source = source
    this.#localToken = variable(settings.tokenEnv, 'tokenEnv')
  }

  metadata({ name, audience, settings }: Served): JsonObject {
    if (!this.#source) throw notFound()
    return {
      resource: audience,
      resource_name: name,
      authorization_servers: [this.#source.issuer],
      bearer_methods_supported: ['header'],
      scopes_supported: settings.scopes.length > 0 ? settings.scopes : undefined,
    }
  }

  async admit(request: IncomingMessage, served: Served): Promise<Principal> {
    if (!this.#source) return this.#admitLocal(request)
    const { authorization = '' } = request.headers
    const { scopes } = served.settings
    if (request.url?.includes('access_token=')) {
      throw challenge(400, served, scopes, 'invalid_request', 'A token belongs in the Authorization header.')
    }
    const token = BEARER.exec(authorization)?.[1]
    if (token === undefined) {
      if (!/^bearer\b/i.test(authorization)) throw challenge(401, served, scopes, undefined, 'Sign in first.')
      throw challenge(400, served, scopes, 'invalid_request', 'The Authorization header is malformed.')
    }
    try {
      return await this.#source.verify(token, served.audience)
    } catch (error) {
      throw hasCode(error, 'TOKEN_INVALID') ? challenge(401, served, scopes, 'invalid_token', explain(error)) : error
    }
  }

  /** The refusal, when the caller's scopes are too few for the server or for one of these tools. */
  lacking({ caller }: Principal, served: Served, tools: readonly string[]): Refusal | undefined {
    const { scopes: held = [] } = caller
    const needed = scopesFor(served.settings, (pattern) => tools.some((tool) => matchesGlob(pattern, tool)))
    if (!this.#source || hasScopes(held, needed)) return undefined
    // A client that signs in for exactly these must not lose what it had.
    const kept = scopesFor(served.settings, () => true).filter((scope) => held.includes(scope))
    const message = `This needs the scopes: ${needed.join(' ')}.`
    return challenge(403, served, joinScopes(needed, kept), 'insufficient_scope', message)
  }

  async #admitLocal(request: IncomingMessage): Promise<Principal> {
    if (this.#localToken === undefined) {
      if (await isOtherAccount(request.socket)) {
        throw new Refusal(403, 'This gateway serves only the account that started it. Set serve.tokenEnv to share it.')
      }
    } else if (!hasToken(request, this.#localToken)) {
      const headers = { 'www-authenticate': 'Bearer' }
      throw new Refusal(401, 'Send the token that serve.tokenEnv names, as a Bearer token.', { headers })
    }
    const subjectToken = (): Promise<string> => Promise.reject(new Error('a local caller has no token'))
    return (this.#local ??= { caller: { user: userInfo().username }, key: '', expires: Infinity, subjectToken })
  }
}

/** The server's own scopes, and those of the tool patterns that `counts` picks. */
export function scopesFor({ scopes, toolScopes }: ServerConfig, counts: (pattern: string) => boolean): string[] {
  return joinScopes(scopes, ...Object.entries(toolScopes).map(([pattern, more]) => (counts(pattern) ? more : [])))
}

function challenge(
  status: number,
  served: Served,
  scopes: readonly string[],
  error: string | undefined,
  why: string,
): Refusal {
  const { origin, pathname } = new URL(served.audience)
  const fields = {
    error,
    error_description: error && why,
    scope: scopes.join(' '),
    resource_metadata: origin + METADATA_PATH + pathname,
  }
  const written = Object.entries(fields).flatMap(([name, value]) => (value ? `${name}="${value}"` : []))
  return new Refusal(status, why, { headers: { 'www-authenticate': `Bearer ${written.join(', ')}` } })
}
