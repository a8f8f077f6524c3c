// Prometheus metrics. No label holds a user, or any text that a caller chose.
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client'
import { addressKind } from '../net/address.ts'
import { Refusal, type Visit } from './http.ts'
import { hasToken } from './identity/principal.ts'
import { variable, type Site } from './site.ts'

export class Metrics {
  readonly #registry = new Registry()
  readonly #token: string | undefined
  readonly #requests = new Counter({
    name: 'toolward_requests_total',
    help: 'HTTP requests to a server, by status.',
    labelNames: ['server', 'status'],
    registers: [this.#registry],
  })
  readonly #refusals = new Counter({
    name: 'toolward_refusals_total',
    help: 'Requests that the guard refused or could not complete, by cause.',
    labelNames: ['server', 'cause'],
    registers: [this.#registry],
  })
  readonly #seconds = new Histogram({
    name: 'toolward_call_seconds',
    help: "How long tool calls took, with the server's time and any wait for a person.",
    labelNames: ['server'],
    buckets: [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60],
    registers: [this.#registry],
  })

  constructor({ settings }: Site) {
    this.#token = variable(settings.metricsTokenEnv, 'metricsTokenEnv')
    collectDefaultMetrics({ register: this.#registry })
  }

  watch(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({ name, help, registers: [this.#registry], collect: () => gauge.set(read()) })
  }

  answered(server: string, status: number): void {
    this.#requests.inc({ server, status })
  }

  refused(server: string, cause: string): void {
    this.#refusals.inc({ server, cause })
  }

  called(server: string, ms: number): void {
    this.#seconds.observe({ server }, ms / 1000)
  }

  async serve({ request, response }: Visit): Promise<void> {
    const isRelayed = request.headers.forwarded !== undefined || request.headers['x-forwarded-for'] !== undefined
    const isLocal = !isRelayed && addressKind(request.socket.remoteAddress ?? '') === 'loopback'
    if (!(this.#token === undefined ? isLocal : hasToken(request, this.#token))) {
      throw new Refusal(403, 'Metrics are for loopback, or for the token that serve.metricsTokenEnv names.')
    }
    const text = await this.#registry.metrics()
    response.writeHead(200, { 'content-type': this.#registry.contentType }).end(text)
  }
}
