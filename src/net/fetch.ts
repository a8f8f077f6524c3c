// The guarded fetch, for URLs that someone else chose.
import type { IncomingMessage } from 'node:http'
import type { Json } from '../protocol/json.ts'
import { Problem } from '../protocol/problem.ts'
import { visibleLine } from '../protocol/visible.ts'
import type { HttpRequest, Network } from './network.ts'

export interface FetchOptions {
  readonly method?: string
  readonly headers?: Readonly<Record<string, string>> | Headers
  readonly body?: string | URLSearchParams
  /** With `manual`, a redirect is the answer. */
  readonly redirect?: string
}
export type Fetch = (url: string, options?: FetchOptions) => Promise<Response>

export const MAX_REDIRECTS = 5
const REDIRECTS = new Set([301, 302, 303, 307, 308])

/** A `fetch` bounded in size and time, which checks every hop. Only a GET without credentials is redirected. */
export function guardedFetch(network: Network, { maxBytes = 1024 * 1024, timeoutMs = 20_000 } = {}): Fetch {
  return async (text, { method = 'GET', headers, body, redirect } = {}) => {
    const url = network.parse(text)
    const signal = AbortSignal.timeout(timeoutMs)
    const request = { method, headers: Object.fromEntries(new Headers(headers)), body: body?.toString(), signal }
    try {
      const response = await follow(network, url, request, redirect === 'manual')
      const bytes = await readBody(response, maxBytes)
      if (!bytes) throw failed(url, `sent more than ${maxBytes} bytes`)
      const fields = Object.entries(response.headers).map(([name, value]): [string, string] => [name, String(value)])
      return new Response(bytes.length > 0 ? bytes : null, { status: response.statusCode, headers: fields })
    } catch (error) {
      if (error instanceof Problem) throw error
      throw failed(url, signal.aborted ? `did not answer within ${timeoutMs / 1000} s` : 'broke off its answer')
    }
  }
}

/** Null for a body that is not JSON. */
export function jsonOf(response: Response): Promise<Json> {
  return response.json().catch(() => null) as Promise<Json>
}

/** The whole body, or nothing when it is past the limit. Rejects when the connection breaks first. */
export function readBody(response: IncomingMessage, maxBytes: number): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = []
    let size = 0
    response.on('error', reject).on('end', () => resolve(Buffer.concat(chunks)))
    response.on('data', (chunk: Buffer) => {
      size += chunk.length
      if (size <= maxBytes) return void chunks.push(chunk)
      resolve(undefined)
      response.destroy()
    })
  })
}

async function follow(network: Network, first: URL, request: HttpRequest, stays: boolean): Promise<IncomingMessage> {
  for (let url = first, hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const response = await network.request(url, {
      ...request,
      headers: { ...request.headers, 'user-agent': 'toolward' },
    })
    const { location } = response.headers
    if (stays || location === undefined || !REDIRECTS.has(response.statusCode ?? 0)) return response
    response.destroy()
    if (request.method !== 'GET' || 'authorization' in request.headers) {
      throw failed(url, 'redirected a request that may hold credentials')
    }
    url = network.parse(location, url)
  }
  throw failed(first, `redirected more than ${MAX_REDIRECTS} times`)
}

function failed(url: URL, how: string): Problem {
  return new Problem('FETCH_FAILED', `${visibleLine(url.origin)} ${how}`, 'Try again, or tell its operator.')
}
