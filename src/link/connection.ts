// One started server, and the way that each of the host's requests takes to it.
import { Recorder } from '../audit/recorder.ts'
import type { Notification } from '../protocol/message.ts'
import { CALLS, HANDSHAKES, LIST_KINDS, LISTS, PLAIN_REQUESTS } from '../protocol/methods.ts'
import { explain, Problem } from '../protocol/problem.ts'
import type { Connect } from '../upstream/upstream.ts'
import { Announcer } from './announcer.ts'
import { Calls } from './calls.ts'
import { Catalogue } from './catalogue.ts'
import { Context } from './context.ts'
import type { Exchange } from './exchange.ts'
import { FromServer } from './from-server.ts'
import { shakeHands } from './handshake.ts'
import { assertNotHidden, hideResources } from './hiding.ts'
import type { HostPeer } from './host-peer.ts'
import { Inspector } from './inspector.ts'
import { serveList } from './lists.ts'
import { requirePin } from './pinned.ts'
import { Relay } from './relay.ts'
import type { Scope, Terms } from './scope.ts'
import { ServerPeer, type ServerEvents } from './server-peer.ts'
import type { Session } from './session.ts'
import { STATUS_TOOL, statusResult } from './status-tool.ts'

/** A server that floods us with bad messages must not fill the store. */
const REFUSALS_RECORDED = 100
/** These start nothing and show nothing, so they still work while a server is held. */
const ALWAYS_ALLOWED = new Set(['ping', 'logging/setLevel', 'resources/unsubscribe', 'tasks/cancel'])

export class Connection {
  readonly server: ServerPeer
  readonly #session: Session
  readonly #calls: Calls
  readonly #announcer: Announcer
  #terms: Terms
  #refusals = 0

  constructor(scope: Scope, host: HostPeer, terms: Terms, events: Pick<ServerEvents, 'congested' | 'closed'>) {
    this.#terms = terms
    this.server = new ServerPeer({
      ...events,
      log: scope.log,
      refused: (problem) => this.#refused(problem),
      message: (message, cause) =>
        void fromServer.receive(message, cause).catch((error: unknown) => this.#refused(error)),
    })
    const catalogue = new Catalogue(scope, this.server)
    const context = new Context(scope.home, scope.start.name, scope.caller)
    const inspector = new Inspector(scope, context)
    const relay = new Relay(scope, this.server, inspector, catalogue)
    this.#session = { ...scope, host, server: this.server, catalogue, context, inspector, relay }
    this.#calls = new Calls(this.#session)
    this.#announcer = new Announcer(this.#session)
    const fromServer = new FromServer(this.#session, this.#announcer, () => this.#terms)
  }

  async open(connect: Connect): Promise<void> {
    await this.#calls.adopt(this.#terms)
    return this.server.open(connect, this.#terms.config.limits.messageBytes)
  }

  /** Whatever this throws becomes the host's refusal. */
  async handle(exchange: Exchange, terms: Terms): Promise<void> {
    const session = this.#session
    const { request } = exchange
    const { method } = request
    this.#announcer.isLegacy ||= method === 'initialize'

    if (method === 'tools/call' && request.params.name === STATUS_TOOL.name) {
      await session.catalogue.current('tool', terms, request.params)
      return exchange.reply(statusResult(session.start.name, session.catalogue.tally(terms)))
    }
    if (CALLS.has(method)) return this.server.attended(() => this.#calls.handle(exchange, terms))
    if (session.custody) await session.custody.check(request, terms)
    if (HANDSHAKES.has(method)) return shakeHands(session, exchange, terms)
    if (method === 'subscriptions/listen') return this.#announcer.subscribe(exchange, terms)
    const kind = LIST_KINDS.find((candidate) => LISTS[candidate].method === method)
    if (kind) return serveList(session, kind, exchange, terms)

    if (!PLAIN_REQUESTS.has(method))
      throw new Problem('UNKNOWN_METHOD', 'this method cannot be inspected, so it is refused', '')
    if (!ALWAYS_ALLOWED.has(method)) {
      await requirePin(session, request, terms)
      assertNotHidden(session, terms, request)
    }
    const response = await session.relay.forward(exchange, terms)
    const edits = method === 'resources/list' ? hideResources(session, terms, response) : []
    return session.relay.deliver(exchange, terms, response, { edits })
  }

  catchUp(): void {
    void Recorder.of(this.#session.home.db).flush()
    this.#session.context.index()
  }

  notify({ document, method, params }: Notification): void {
    this.server.send({ text: document.text, method, params })
  }

  /** Takes up a changed lock or config. No terms means that nothing is allowed any more. */
  async adopt(terms: Terms | undefined): Promise<void> {
    const before = this.#terms
    this.#terms = terms ?? { ...before, approval: { ...before.approval, pins: [] } }
    if (terms) await this.#calls.adopt(terms)
    await this.#announcer.termsChanged(before, terms)
  }

  #refused(error: unknown): void {
    const { home, start, log } = this.#session
    const reason = explain(error)
    log(`a message from the server was refused: ${reason}`)
    if (++this.#refusals > REFUSALS_RECORDED) return
    Recorder.of(home.db)
      .record({ event: 'message', server: start.name, decision: 'deny', reason })
      .catch((failure: unknown) => log(`that could not be recorded: ${explain(failure)}`))
  }
}
