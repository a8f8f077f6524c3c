// Fetches what a client's id points to. Anyone chooses that URL, so it goes through the guarded fetch.
import type { SignInConfig } from '../../config/serve.ts'
import { openNetwork } from '../../net/configured.ts'
import { guardedFetch } from '../../net/fetch.ts'
import { isObject, parseLoosely } from '../../protocol/json.ts'
import type { Site } from '../site.ts'
import { documentSchema, firstIssue, metadataOf } from './clients.ts'

export const MAX_DOCUMENT_BYTES = 16 * 1024
const FETCH_MS = 5000

/** What is wrong with a document that was fetched. Unlike a failure to fetch it, this may be told to its client. */
export class BadDocument extends Error {}

/** A client's metadata document, cut down to what we use of it, or its keys. No redirect is followed. */
export async function fetchForClient({ home }: Site, { allow }: SignInConfig, url: string): Promise<Response> {
  const named = allow.filter((domain) => /^[\w.-]+$/.test(domain)).map((domain) => `https://${domain}`)
  const network = await openNetwork(home, named)
  const fetch = guardedFetch(network, { maxBytes: MAX_DOCUMENT_BYTES, timeoutMs: FETCH_MS })
  const response = await fetch(url, { headers: { accept: 'application/json' }, redirect: 'manual' }).finally(() =>
    network.close(),
  )
  if (response.status !== 200) return response
  const whole = parseLoosely(await response.text())
  const isKeys = isObject(whole) && whole.client_id === undefined && whole.keys !== undefined
  if (isKeys) return Response.json({ keys: whole.keys })

  const parsed = documentSchema.safeParse(whole)
  if (!parsed.success) throw new BadDocument(firstIssue(parsed.error))
  const caching = [...response.headers].filter(([name]) => name === 'cache-control' || name === 'expires')
  return Response.json(metadataOf(parsed.data, whole), { headers: caching })
}
