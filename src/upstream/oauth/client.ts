// Who we are at an issuer: a configured client, else our metadata document, else a dynamic registration.
import { jsonOf } from '../../net/fetch.ts'
import { hasScopes } from '../../pins/authority.ts'
import { textAt, type JsonObject } from '../../protocol/json.ts'
import type { Account, Cell, Client } from './account.ts'
import { OFFLINE_ACCESS, splitScopes } from './challenge.ts'
import type { IssuerMetadata } from './discovery.ts'
import { errorCode, failed, quote, refused } from './problems.ts'

export interface Registration {
  readonly client: Client
  readonly port: number
  /** Set when the issuer holds the client to these. */
  readonly scopes?: readonly string[]
}

/** Issuers must accept any port on loopback. These are listed for those that compare exactly. */
export const DOCUMENT_PORTS = [33_581, 33_582, 33_583]
const AUTH_METHODS = ['none', 'client_secret_basic', 'client_secret_post']

export function redirectUri(port: number): string {
  return `http://127.0.0.1:${port}/callback`
}

/** Our Client ID Metadata Document, to be hosted at `url`. */
export function metadataDocument(url: string): JsonObject {
  return { client_id: url, ...description(DOCUMENT_PORTS, 'none') }
}

/** A configured client belongs to the issuer named beside it, or else to the first one that it was used at. */
export async function configuredClient(account: Account, { issuer }: IssuerMetadata): Promise<Client | undefined> {
  const { clientId: id, issuer: named } = account.settings
  if (id === undefined) return undefined
  const binding = account.cell<string>('issuer', account.start.name, id)
  const bound = await binding.read()
  if (bound !== undefined && bound !== issuer && !named) {
    throw refused(
      `the configured client belongs to the issuer ${quote(bound)}, and the server now names ${quote(issuer)}`,
      `Register a client there, and set clientId and issuer under servers.${account.start.name}.oauth.`,
    )
  }
  if (bound !== issuer) await binding.write(issuer)
  return { id }
}

export async function documentClient(account: Account, metadata: IssuerMetadata): Promise<Client | undefined> {
  const id = (await account.home.config()).oauth.clientMetadataUrl
  return id && metadata.client_id_metadata_document_supported ? { id } : undefined
}

export function registrationAt(account: Account, issuer: string): Cell<Registration> {
  return account.cell('client', issuer)
}

export function fits(registration: Registration, port: number, scopes: readonly string[]): boolean {
  return registration.port === port && hasScopes(registration.scopes ?? scopes, scopes)
}

export async function register(
  account: Account,
  metadata: IssuerMetadata,
  port: number,
  scopes: readonly string[],
  /** Fields that replace those of a client on this machine. */
  otherwise?: JsonObject,
): Promise<Registration> {
  const next = `Register a client at the issuer and set servers.${account.start.name}.oauth.clientId, or give a token with --header.`
  const { registration_endpoint: endpoint, token_endpoint_auth_methods_supported: methods } = metadata
  if (!endpoint) throw failed(`${quote(metadata.issuer)} offers no dynamic client registration`, next)

  const method = AUTH_METHODS.find((each) => methods?.includes(each)) ?? 'none'
  // Some issuers allow a client only the scopes that it registered; others reject any that they do not list.
  const scope = scopes.length > 0 && hasScopes(metadata.scopes_supported ?? [], scopes) ? scopes.join(' ') : undefined
  const response = await account.fetch(endpoint, {
    method: 'POST',
    headers: { accept: 'application/json', 'content-type': 'application/json' },
    body: JSON.stringify({ ...description([port], method), ...otherwise, scope }),
  })
  const answer = await jsonOf(response)
  const id = textAt(answer, 'client_id')
  if (!response.ok || !id) {
    throw failed(`registration was refused with HTTP ${response.status}, ${errorCode(textAt(answer, 'error'))}`, next)
  }
  const secret = textAt(answer, 'client_secret')
  const client = { id, secret, method: textAt(answer, 'token_endpoint_auth_method') ?? method }
  const allowed = splitScopes(textAt(answer, 'scope'))
  return { client, port, scopes: allowed && [...allowed, OFFLINE_ACCESS] }
}

function description(ports: readonly number[], method: string): JsonObject {
  return {
    client_name: 'Toolward',
    application_type: 'native',
    redirect_uris: ports.map(redirectUri),
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    token_endpoint_auth_method: method,
  }
}
