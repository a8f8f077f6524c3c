// How a client reaches an issuer's endpoints, and proves itself there.
import { createPrivateKey } from 'node:crypto'
import * as oauth from 'oauth4webapi'
import { readPem } from '../../net/configured.ts'
import type { Fetch } from '../../net/fetch.ts'
import { expandReferences } from '../../secrets/references.ts'
import type { Account, Client } from './account.ts'
import type { IssuerMetadata } from './discovery.ts'
import { failed } from './problems.ts'

const ALGORITHM_OF_KEY: Readonly<Record<string, string>> = {
  prime256v1: 'ES256',
  secp384r1: 'ES384',
  rsa: 'RS256',
  ed25519: 'Ed25519',
}

export interface RequestOptions {
  readonly [oauth.customFetch]: Fetch
  readonly [oauth.allowInsecureRequests]: true
}

/** The guarded fetch decides where plain http is allowed, so the library's own rule is lifted. */
export function through(fetch: Fetch): RequestOptions {
  return { [oauth.customFetch]: fetch, [oauth.allowInsecureRequests]: true }
}

export async function clientAuth(
  account: Account,
  metadata: IssuerMetadata,
  client: Client,
): Promise<oauth.ClientAuth> {
  const { home, settings } = account
  // An issuer picks the ids of the clients that it registers, so an equal id alone proves nothing.
  const isConfigured = client.id === settings.clientId && client.method === undefined
  const binding = account.cell<string>('issuer', account.start.name, client.id)
  const own = isConfigured && (await binding.read()) === metadata.issuer ? settings : undefined
  if (own?.privateKeyFile) return signedAssertion(readPem(home, own.privateKeyFile))

  const secret = own?.clientSecret ? await expandReferences(home, own.clientSecret) : client.secret
  if (!secret || client.method === 'none') return oauth.None()
  return secretAuth(secret, client.method ? [client.method] : metadata.token_endpoint_auth_methods_supported)
}

export function secretAuth(secret: string, methods: readonly string[] = []): oauth.ClientAuth {
  const mustPost = methods.includes('client_secret_post') && !methods.includes('client_secret_basic')
  return mustPost ? oauth.ClientSecretPost(secret) : basic(secret)
}

/** The library also escapes `-`, `_` and `.`, which many issuers then fail to decode. */
function basic(secret: string): oauth.ClientAuth {
  return (_issuer, { client_id: id }, _body, headers) => {
    headers.set('authorization', `Basic ${btoa(`${encodeURIComponent(id)}:${encodeURIComponent(secret)}`)}`)
  }
}

async function signedAssertion(pem: string): Promise<oauth.ClientAuth> {
  const key = createPrivateKey(pem)
  const algorithm = ALGORITHM_OF_KEY[key.asymmetricKeyDetails?.namedCurve ?? key.asymmetricKeyType ?? '']
  if (!algorithm)
    throw failed("the client's private key is of an unsupported kind", 'Use RSA, P-256, P-384 or Ed25519.')
  const { importPKCS8 } = await import('jose')
  return oauth.PrivateKeyJwt(await importPKCS8(key.export({ type: 'pkcs8', format: 'pem' }).toString(), algorithm))
}
