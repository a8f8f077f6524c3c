// Takes each HTTP request to the part that answers it, and turns whatever is thrown into an answer.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { explain, hasCode } from '../protocol/problem.ts'
import { notFound, Refusal, sendJson, sendRefusal, type Visit } from './http.ts'
import { METADATA_PATH, type Door } from './identity/door.ts'
import type { Endpoint } from './mcp/endpoint.ts'
import type { Metrics } from './metrics.ts'
import { admitOrigin, checkHost } from './origins.ts'
import type { Servers } from './servers.ts'
import type { Site } from './site.ts'
import type { Web } from './web/index.ts'

const MCP = '/mcp/'

export interface Routed {
  readonly site: Site
  readonly servers: Servers
  readonly door: Door
  readonly endpoint: Endpoint
  readonly metrics: Metrics
  readonly web: Web | undefined
}

export class Routes {
  isDraining = false
  /** Responses that have not left in full. */
  unanswered = 0
  readonly #parts: Routed
  /** The path of `serve.url`. A proxy in front may or may not have taken it off. */
  readonly #prefix: string

  constructor(parts: Routed) {
    this.#parts = parts
    this.#prefix = new URL(parts.site.url).pathname.replace(/\/$/, '')
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (this.isDraining) response.setHeader('connection', 'close')
    if (response.destroyed) return
    this.unanswered++
    response.on('close', () => this.unanswered--)
    const [path = ''] = request.url?.split('?', 1) ?? []
    try {
      await this.#route({ request, response, path: this.#withoutPrefix(path) })
    } catch (error) {
      this.#fail(response, error)
    }
  }

  async #route(visit: Visit): Promise<void> {
    const { site, metrics, web } = this.#parts
    const { path, request, response } = visit
    if (path === '/livez') return sendJson(response, 200, '{"status":"alive"}')
    if (path === '/healthz' || path === '/readyz') return this.#readiness(response)
    checkHost(site, request)
    if (path.startsWith(MCP)) return this.#mcp(visit)
    if (path.startsWith(METADATA_PATH)) return this.#metadata(visit)
    if (path === '/metrics') return metrics.serve(visit)
    if (!web) throw notFound()
    return web.handle(visit)
  }

  async #mcp(visit: Visit): Promise<void> {
    const { site, servers, endpoint, metrics } = this.#parts
    if (admitOrigin(site, visit)) return
    const served = await servers.find(visit.path.slice(MCP.length))
    if (!served) throw new Refusal(404, 'The gateway has no server of this name.')
    await endpoint.handle(visit, served).catch((error: unknown) => this.#fail(visit.response, error))
    metrics.answered(served.name, visit.response.statusCode)
  }

  async #metadata({ path, response }: Visit): Promise<void> {
    const { servers, door } = this.#parts
    const rest = this.#withoutPrefix(path.slice(METADATA_PATH.length))
    const served = rest.startsWith(MCP) ? await servers.find(rest.slice(MCP.length)) : undefined
    if (!served) throw notFound()
    sendJson(response, 200, JSON.stringify(door.metadata(served)), { 'access-control-allow-origin': '*' })
  }

  async #readiness(response: ServerResponse): Promise<void> {
    const { site, servers } = this.#parts
    if (this.isDraining) throw new Refusal(503, 'This replica is shutting down.')
    await Promise.all([servers.all(), site.home.lock.read()])
    sendJson(response, 200, '{"status":"ready"}')
  }

  #withoutPrefix(path: string): string {
    const isBare = path.startsWith(MCP) && !path.startsWith(this.#prefix + MCP)
    return !isBare && path.startsWith(`${this.#prefix}/`) ? path.slice(this.#prefix.length) : path
  }

  /** The cause of our own failure may name files and hosts, so it goes to the log and not to the caller. */
  #fail(response: ServerResponse, error: unknown): void {
    if (!(error instanceof Refusal)) this.#parts.site.log(explain(error))
    if (response.writableEnded) return
    if (response.headersSent) return void response.destroy()
    sendRefusal(response, error instanceof Refusal ? error : failure(error))
  }
}

function failure(error: unknown): Refusal {
  let why = "of a fault that the gateway's log names"
  if (hasCode(error, 'STORE_UNAVAILABLE')) why = 'the store did not answer'
  if (hasCode(error, 'ISSUER_UNAVAILABLE')) why = 'the issuer did not answer'
  return new Refusal(503, `A check failed, because ${why}. Try again shortly.`, { headers: { 'retry-after': '2' } })
}
