// Dynamic client registration (RFC 7591), for clients that have no metadata document.
import { randomUUID } from 'node:crypto'
import { errors, type ClientMetadata, type Provider } from 'oidc-provider'
import { parseLoosely } from '../../protocol/json.ts'
import { readRequest, Refusal, sendJson, type Visit } from '../http.ts'
import { randomId, type Browsers } from '../web/browser.ts'
import { DIGEST, firstIssue, metadataOf, registrationSchema } from './clients.ts'
import { MAX_DOCUMENT_BYTES } from './documents.ts'
import { DAY_MS } from './keys.ts'

/** Anyone can register, so a client is kept for long only once a person has signed in with it. */
const UNUSED_MS = 60 * 60_000
const USED_MS = 365 * DAY_MS
const CLIENTS = 'oidc Client'

export async function register({ request, response }: Visit, provider: Provider, browsers: Browsers): Promise<void> {
  const answer = (status: number, body: object): void =>
    sendJson(response, status, JSON.stringify(body), { 'cache-control': 'no-store' })
  await browsers.ration.spend(request)
  const body = await readRequest(request, (bytes) => {
    if (bytes > MAX_DOCUMENT_BYTES) throw new Refusal(413, 'The registration is too large.')
  })
  const parsed = registrationSchema.safeParse(parseLoosely(body.toString()))
  if (!parsed.success) {
    const error =
      parsed.error.issues[0]?.path[0] === 'redirect_uris' ? 'invalid_redirect_uri' : 'invalid_client_metadata'
    return answer(400, { error, error_description: firstIssue(parsed.error) })
  }
  const hasSecret = parsed.data.token_endpoint_auth_method.startsWith('client_secret')
  const metadata: ClientMetadata = {
    ...metadataOf({ ...parsed.data, client_id: randomUUID() }, parsed.data),
    application_type: parsed.data.application_type,
    response_types: ['code'],
    ...(hasSecret && { client_secret: randomId(), client_secret_expires_at: 0 }),
  }
  try {
    await provider.Client.validate(metadata)
  } catch (error) {
    if (!(error instanceof errors.OIDCProviderError)) throw error
    return answer(400, { error: error.error, error_description: error.error_description })
  }
  await browsers.shelf(CLIENTS).put(metadata.client_id, metadata, { lifeMs: UNUSED_MS })
  answer(201, { ...metadata, [DIGEST]: undefined })
}

export async function keepRegistered(browsers: Browsers, clientId: string): Promise<void> {
  const shelf = browsers.shelf(CLIENTS)
  const metadata = await shelf.get(clientId)
  if (metadata) await shelf.put(clientId, metadata, { lifeMs: USED_MS })
}
