// oidc-provider, cut down to OAuth 2.1: the code flow with PKCE, for one server at a time.
import type { JWK } from 'jose'
import type { AsyncLocalStorage } from 'node:async_hooks'
import { errors, Provider, type Configuration, type KoaContextWithOIDC, type ResourceServer } from 'oidc-provider'
import type { SignInConfig } from '../../config/serve.ts'
import { joinScopes } from '../../pins/authority.ts'
import { explain } from '../../protocol/problem.ts'
import { Refusal, type Visit } from '../http.ts'
import { scopesFor } from '../identity/door.ts'
import type { Servers } from '../servers.ts'
import { variable, type Site } from '../site.ts'
import { STEP_MS, type Browsers } from '../web/browser.ts'
import { html, page, PAGE_HEADERS } from '../web/pages.ts'
import { ShelfAdapter } from './adapter.ts'
import { DIGEST, digestOf, GRANT_TYPES, isOnDevice, metadataOf, trustIn, trustInDomain } from './clients.ts'
import { BASIC_SCOPE } from './consent-page.ts'
import type { Consents } from './consents.ts'
import { BadDocument, fetchForClient, MAX_DOCUMENT_BYTES } from './documents.ts'
import { CONSENT_PATH, consentUrl } from './interaction.ts'
import { ALGORITHM, DAY_MS } from './keys.ts'

export const ROUTES = {
  authorization: '/oauth/authorize',
  token: '/oauth/token',
  revocation: '/oauth/revoke',
  jwks: '/oauth/jwks',
}
export const REGISTRATION_PATH = '/oauth/register'
export const CONSENT_CLAIM = 'consent'
/** How long a client's document is kept, within what its headers say. */
const CACHE_SECONDS = { min: 1, max: 3600 }

export interface Materials {
  readonly site: Site
  readonly servers: Servers
  readonly browsers: Browsers
  readonly consents: Consents
  /** The library does not tell its `fetch` whose request it serves. */
  readonly visits: AsyncLocalStorage<Visit>
}

export function buildProvider(materials: Materials, config: SignInConfig, key: JWK): Provider {
  const { site, browsers } = materials
  const provider = new Provider(site.url, {
    adapter: (model) => new ShelfAdapter(model, browsers.shelf(`oidc ${model}`)),
    jwks: { keys: [key] },
    routes: ROUTES,
    discovery: { registration_endpoint: config.registration ? site.url + REGISTRATION_PATH : undefined },
    scopes: [],
    responseTypes: ['code'],
    pkce: { required: () => true },
    // The company's provider may be the same software on the same host.
    cookies: {
      names: { session: 'toolward-oidc', interaction: 'toolward-step', resume: 'toolward-resume' },
      keys: [browsers.cookieKey],
    },
    interactions: {
      url: ({ req, res, path }, { uid }) => consentUrl(browsers, { request: req, response: res, path }, uid),
    },
    renderError: (context, { error, error_description: description = error }, cause) => {
      const detail = explainToPerson(description, cause.cause)
      context.set(PAGE_HEADERS)
      context.body = page('This client cannot sign in', html`<p>${`${error}: ${detail}`}</p>`)
    },
    ...clientRules(materials, config),
    ...tokenRules(materials, config),
    features: features(materials, config),
  })
  provider.proxy = true
  provider.on('server_error', (_context, error) => site.log(`a sign-in failed: ${explain(error)}`))
  provider.use(async (context, next) => {
    await next()
    const { oidc } = context as Partial<KoaContextWithOIDC>
    if (oidc?.route === 'authorization') holdErrorRedirect(context as KoaContextWithOIDC, config)
    if (oidc?.route === 'discovery')
      Object.assign(context.body as object, { response_modes_supported: ['query'], scopes_supported: undefined })
  })
  return provider
}

/** The library's words for the commonest failures name no cause and no next step. */
function explainToPerson(description: string, cause: unknown): string {
  if (cause instanceof BadDocument) return `its document is not valid: ${cause.message}`
  if (cause instanceof Refusal) return cause.message
  if (description.endsWith('fetch failed')) {
    return 'its document could not be fetched. It must be served over HTTPS with no redirect, from a public address or a host that serve.signIn.allow names.'
  }
  return description === 'client is invalid'
    ? 'its client_id is neither the HTTPS URL of a metadata document nor registered here. Have the client forget its sign-in, or ask an administrator to add it to serve.signIn.clients.'
    : description
}

function clientRules({ site, browsers, visits }: Materials, config: SignInConfig): Configuration {
  return {
    clients: config.clients.map((client) => {
      const secret = variable(client.secretEnv, 'signIn.clients')
      const description = {
        client_id: client.id,
        client_name: client.name,
        redirect_uris: client.redirectUris,
        grant_types: GRANT_TYPES,
      }
      return {
        ...metadataOf(description, client),
        client_secret: secret,
        token_endpoint_auth_method: secret ? 'client_secret_basic' : 'none',
      }
    }),
    clientDefaults: { id_token_signed_response_alg: ALGORITHM, response_modes: ['query'] },
    clientAuthMethods: ['none', 'client_secret_basic', 'client_secret_post', 'private_key_jwt'],
    extraClientMetadata: { properties: [DIGEST] },
    clientBasedCORS: (_context, origin, client) =>
      [...site.settings.origins, ...(client.redirectUris ?? [])].some(
        (url) => origin !== 'null' && new URL(url).origin === origin,
      ),
    fetchResponseBodyLimits: { 'client_id metadata document': 2 * MAX_DOCUMENT_BYTES },
    fetch: async (address) => {
      const url = address instanceof Request ? address.url : String(address)
      await browsers.ration.spend(visits.getStore()!.request)
      return fetchForClient(site, config, url).catch((error: unknown) => {
        site.log(`a client's document was refused: ${url}: ${explain(error)}`)
        throw error
      })
    },
  }
}

function tokenRules({ consents }: Materials, config: SignInConfig): Configuration {
  const signedInSeconds = Math.ceil((config.days * DAY_MS) / 1000)
  return {
    ttl: {
      AccessToken: config.tokenSeconds,
      AuthorizationCode: 60,
      Grant: signedInSeconds,
      RefreshToken: signedInSeconds,
      Interaction: (2 * STEP_MS) / 1000,
      Session: 1,
    },
    expiresWithSession: () => false,
    issueRefreshToken: (_context, client) => client.grantTypeAllowed('refresh_token'),
    rotateRefreshToken: true,
    extraTokenClaims: (_context, token) => ({ [CONSENT_CLAIM]: 'grantId' in token ? token.grantId : undefined }),
    findAccount: async ({ oidc: { client } }, accountId, token) => {
      const account = { accountId, claims: () => ({ sub: accountId }) }
      if (!token) return account
      const consent = await consents.get(token.grantId ?? '')
      if (!consent || !client) return undefined
      const isChanged = digestOf(client) !== consent.digest
      if (isChanged || trustIn(client, config) === 'denied') {
        await consents.revoke(consent, {
          reason: isChanged ? "the client's description changed" : 'the client is denied',
        })
        return undefined
      }
      return token.kind !== 'RefreshToken' || (await consents.stillStands(consent)) ? account : undefined
    },
  }
}

function features({ servers }: Materials, config: SignInConfig): Configuration['features'] {
  const off = { enabled: false }
  return {
    devInteractions: off,
    dPoP: off,
    pushedAuthorizationRequests: off,
    rpInitiatedLogout: off,
    userinfo: off,
    revocation: { enabled: true, allowedPolicy: (_context, client, token) => token.clientId === client.clientId },
    clientIdMetadataDocument: {
      enabled: true,
      ack: 'draft-03',
      cacheDuration: CACHE_SECONDS,
      allowFetch: (_context, id) => trustInDomain(new URL(id).hostname, config) !== 'denied',
      allowClient: (_context, client) => trustIn(client, config) !== 'denied',
    },
    resourceIndicators: {
      enabled: true,
      useGrantedResource: () => true,
      defaultResource: async () => {
        const [only, other] = (await servers.all()).values()
        if (!only || other) throw new errors.InvalidTarget("name the server's URL as the resource")
        return only.audience
      },
      getResourceServerInfo: (context, resource) => resourceServer(servers, context, resource),
    },
  }
}

async function resourceServer(
  servers: Servers,
  { oidc }: KoaContextWithOIDC,
  resource: string,
): Promise<ResourceServer> {
  const { params = {}, route, requestParamScopes: asked } = oidc
  const served = Array.isArray(params.resource) ? undefined : await servers.withAudience(resource)
  if (!served) throw new errors.InvalidTarget('the resource must be one server of this gateway')
  const offered = scopesFor(served.settings, () => true)
  // The request becomes what the server needs, and what else it offers of that which was asked.
  if (route === 'authorization') {
    params.scope =
      joinScopes(
        served.settings.scopes,
        offered.filter((scope) => asked.has(scope)),
      ).join(' ') || BASIC_SCOPE
  }
  const scope = [BASIC_SCOPE, ...offered].join(' ')
  return { audience: served.audience, scope, accessTokenFormat: 'jwt', jwt: { sign: { alg: ALGORITHM } } }
}

/** Anyone can publish a client, and could have a bad request bounce a visitor from our address to theirs. */
function holdErrorRedirect(context: KoaContextWithOIDC, config: SignInConfig): void {
  const { client } = context.oidc
  const target = context.response.get('location')
  if (
    !client ||
    !target ||
    target.startsWith(CONSENT_PATH) ||
    isOnDevice(target) ||
    trustIn(client, config) === 'allowed'
  )
    return
  const { host, searchParams } = new URL(target)
  context.remove('location')
  context.status = 400
  context.set(PAGE_HEADERS)
  const why = searchParams.get('error_description') ?? 'its request is not valid'
  context.body = page(
    'This client cannot sign in',
    html`<p>${why}</p>
      <p><a href="${target}">Go on to ${host}</a>, if you trust it.</p>`,
  )
}
