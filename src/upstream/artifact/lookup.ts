import { openNetwork } from '../../net/configured.ts'
import { basicLogin } from '../../net/dial.ts'
import { guardedFetch } from '../../net/fetch.ts'
import type { Json } from '../../protocol/json.ts'
import type { Home } from '../../store/home.ts'
import { LOOKUP_MS } from './manager.ts'

const MAX_BYTES = 8 * 1024 * 1024

/** Reads JSON from the user's own registry, which may well be on a private address. */
export async function registryJson(home: Home, address: URL): Promise<Json> {
  const network = await openNetwork(home, [address.origin])
  const fetch = guardedFetch(network, { maxBytes: MAX_BYTES, timeoutMs: LOOKUP_MS })
  const headers = address.username ? { authorization: basicLogin(address) } : undefined
  const response = await fetch(address.origin + address.pathname, { headers }).finally(() => network.close())
  if (response.status !== 200) throw new Error(`the registry answered ${response.status}`)
  return (await response.json()) as Json
}
