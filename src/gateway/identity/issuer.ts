// The company's authorization server: its metadata and keys, and our requests to it.
import { createRemoteJWKSet, customFetch, type JWTPayload, type JWTVerifyGetKey } from 'jose'
import * as oauth from 'oauth4webapi'
import { jsonOf, type Fetch } from '../../net/fetch.ts'
import { at, textAt } from '../../protocol/json.ts'
import { explain, hasCode, Problem } from '../../protocol/problem.ts'
import { secretAuth, through, type RequestOptions } from '../../upstream/oauth/client-auth.ts'
import { errorCode } from '../../upstream/oauth/problems.ts'
import { checkClaims, invalidToken, verifyJwt } from './tokens.ts'

const ACCESS_TOKEN = 'urn:ietf:params:oauth:token-type:access_token'
const EXCHANGE = 'urn:ietf:params:oauth:grant-type:token-exchange'
/** Tokens that name an unknown key make us fetch the keys at most this often. */
const KEYS_COOLDOWN_MS = 2000
const ASSUMED_LIFE_SECONDS = 60

export interface Registration {
  readonly id: string
  readonly secret?: string
}

export interface ExchangeTarget {
  /** The URL of the server that the new token is for. */
  readonly resource: string
  /** Sent in its place, for an issuer that knows servers by name. */
  readonly audience?: string
  readonly scope: string
}

export interface Exchanged {
  readonly token: string
  /** In milliseconds since 1970. */
  readonly expires: number
}

/** What each of the library's requests takes first. */
type Party = readonly [oauth.AuthorizationServer, oauth.Client, oauth.ClientAuth]

export class Issuer {
  readonly url: string
  readonly options: RequestOptions
  readonly #registration: Registration | undefined
  #metadata: Promise<oauth.AuthorizationServer> | undefined
  #keys: JWTVerifyGetKey | undefined

  constructor(url: string, fetch: Fetch, registration?: Registration) {
    this.url = url
    this.options = through(fetch)
    this.#registration = registration
  }

  metadata(): Promise<oauth.AuthorizationServer> {
    return (this.#metadata ??= this.#discover('oidc')
      .catch(() => this.#discover('oauth2'))
      .catch((error: unknown) => {
        this.#metadata = undefined
        throw this.#unavailable(error)
      }))
  }

  async party(): Promise<Party> {
    if (!this.#registration) {
      throw new Problem(
        'CONFIG_INVALID',
        'this needs a registration at the issuer',
        'Set serve.client in toolward.yaml.',
      )
    }
    const { id, secret } = this.#registration
    const metadata = await this.metadata()
    const auth = secret ? secretAuth(secret, metadata.token_endpoint_auth_methods_supported) : oauth.None()
    return [metadata, { client_id: id }, auth]
  }

  /** The claims of a token that is good at this audience. An opaque one is put to the issuer. */
  async verify(token: string, audience: string): Promise<JWTPayload> {
    const { issuer, jwks_uri: keys, introspection_endpoint: introspection } = await this.metadata()
    try {
      if (keys && token.split('.').length === 3) {
        const options = { [customFetch]: this.options[oauth.customFetch], cooldownDuration: KEYS_COOLDOWN_MS }
        return await verifyJwt(token, (this.#keys ??= createRemoteJWKSet(new URL(keys), options)), issuer, audience)
      }
      if (!introspection || !this.#registration?.secret) throw invalidToken('is not a signed JWT')
      return checkClaims(await this.#introspect(token), audience)
    } catch (error) {
      throw hasCode(error, 'TOKEN_INVALID') ? error : this.#unavailable(error)
    }
  }

  /** RFC 8693. */
  async exchange(subjectToken: string, { resource, audience, scope }: ExchangeTarget): Promise<Exchanged> {
    const parameters = {
      subject_token: subjectToken,
      subject_token_type: ACCESS_TOKEN,
      requested_token_type: ACCESS_TOKEN,
      ...(audience ? { audience } : { resource }),
      ...(scope && { scope }),
    }
    const now = Date.now()
    // Whether an exchange needs a client is the issuer's choice.
    const party: Party = this.#registration
      ? await this.party()
      : [await this.metadata(), { client_id: 'unsent' }, () => {}]
    const response = await oauth.genericTokenEndpointRequest(...party, EXCHANGE, parameters, this.options)
    const answer = await jsonOf(response)
    const token = textAt(answer, 'access_token') ?? ''
    const refused = (why: string): Problem =>
      new Problem(
        'EXCHANGE_REFUSED',
        `the token exchange failed: ${why}`,
        `Ask an administrator to ${this.#registration ? "check the issuer's rules" : 'give it a client, as serve.client does'}.`,
      )
    if (!response.ok || !/^[\x21-\x7e]+$/.test(token)) {
      throw refused(`the issuer answered HTTP ${response.status}, ${errorCode(textAt(answer, 'error'))}`)
    }
    if (token === subjectToken) throw refused("the issuer gave back the caller's own token")
    return { token, expires: now + (Number(at(answer, 'expires_in')) || ASSUMED_LIFE_SECONDS) * 1000 }
  }

  async #discover(algorithm: 'oidc' | 'oauth2'): Promise<oauth.AuthorizationServer> {
    const url = new URL(this.url)
    return oauth.processDiscoveryResponse(url, await oauth.discoveryRequest(url, { ...this.options, algorithm }))
  }

  async #introspect(token: string): Promise<JWTPayload> {
    const [metadata, client, auth] = await this.party()
    const response = await oauth.introspectionRequest(metadata, client, auth, token, this.options)
    const claims = await oauth.processIntrospectionResponse(metadata, client, response)
    const isAccess = /^(bearer|access_token)$/i.test(claims.token_type ?? 'bearer')
    if (!claims.active || !isAccess || (claims.iss ?? metadata.issuer) !== metadata.issuer) {
      throw invalidToken('is not an active access token of the issuer')
    }
    return claims as JWTPayload
  }

  #unavailable(cause: unknown): Problem {
    const message = `the issuer ${this.url} could not be asked: ${explain(cause).replace(/\.$/, '')}`
    return new Problem('ISSUER_UNAVAILABLE', message, '', cause)
  }
}
