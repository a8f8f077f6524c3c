// Sessions of the handshake era. Any replica can serve one, and what reaches the wrong replica goes on by mail.
import { randomUUID } from 'node:crypto'
import { idText, parseMessage, type Message, type Request } from '../../protocol/message.ts'
import { CANCELLED } from '../../protocol/methods.ts'
import { explain } from '../../protocol/problem.ts'
import { addSession, findSession, listMail, MAIL_MS, post, removeSession, takeMail } from '../../store/sessions.ts'
import type { Letter } from '../../store/sessions.ts'
import { Refusal } from '../http.ts'
import type { Site } from '../site.ts'
import { busy } from './load.ts'
import type { Host, Pool, Seat } from './pool.ts'
import type { Reply } from './reply.ts'

export const SESSION_HEADER = 'mcp-session-id'
/** Each replica greets its own link, so the host's own word that it is ready goes no further. */
export const INITIALIZED = 'notifications/initialized'
const MAX_HELLO_CHARACTERS = 64 * 1024
/** For one user, in the time that a letter is kept. */
const MAX_LETTERS = 1000

/** What this replica holds of one session. */
export class Session implements Host {
  readonly id: string
  readonly user: string
  readonly hello: string
  readonly seats = new Set<Seat>()
  /** The responses to its open requests. */
  readonly replies = new Set<Reply>()
  stream: Reply | undefined
  readonly #mail: (session: Session, text: string) => void

  constructor(id: string, user: string, hello: string, mail: (session: Session, text: string) => void) {
    this.id = id
    this.user = user
    this.hello = hello
    this.#mail = mail
  }

  get isListening(): boolean {
    return this.stream?.isOpen ?? false
  }

  /** A local server does not say which request a message belongs to. The latest is the likeliest. */
  send(text: string): void {
    const outlet = [this.stream, ...this.replies].findLast((reply) => reply?.isOpen)
    if (outlet) outlet.send(text)
    else this.#mail(this, text)
  }

  answer(): void {}

  /** The link that waits for this answer, or serves the request that is cancelled. */
  seatFor(kind: Letter['kind'], id: string): Seat | undefined {
    return [...this.seats].find(({ link }) => (kind === 'answer' ? link.isAsking(id) : link.isServing(id)))
  }
}

export class Sessions {
  readonly #site: Site
  readonly #pool: Pool
  readonly #here = new Map<string, Session>()
  #sent = { until: 0, byUser: new Map<string, number>() }

  constructor(site: Site, pool: Pool) {
    this.#site = site
    this.#pool = pool
  }

  async begin(server: string, user: string, { id: requestId, document }: Request): Promise<Session> {
    const hello = document.text
    if (hello.length > MAX_HELLO_CHARACTERS)
      throw new Refusal(413, `An initialize request holds at most ${MAX_HELLO_CHARACTERS} characters.`, {
        id: requestId,
      })
    const id = randomUUID()
    await addSession(this.#site.home.db, { id, server, user, hello })
    return this.#hold(id, user, hello)
  }

  /** An id proves nothing: it is looked up under the user of the verified token. */
  async find(id: string | string[] | undefined, server: string, user: string): Promise<Session> {
    if (typeof id !== 'string') throw new Refusal(400, 'The request has no Mcp-Session-Id. Send initialize first.')
    const stored = await findSession(this.#site.home.db, id, server, user)
    if (!stored) throw new Refusal(404, 'Session not found. Send initialize again.')
    return this.#hold(id, user, stored.hello)
  }

  async end(session: Session): Promise<void> {
    await this.#site.home.db.write(removeSession(session.id), ...post({ session: session.id, kind: 'end', about: '' }))
    this.#drop(session)
  }

  /** Takes the host's answer or notification to the link that it is for. */
  async pass(session: Session, message: Exclude<Message, Request>): Promise<void> {
    if (message.kind === 'notification' && message.method !== CANCELLED) {
      if (message.method !== INITIALIZED) for (const { link } of session.seats) link.receive(message)
      return
    }
    const kind = message.kind === 'response' ? 'answer' : 'cancel'
    const about = message.kind === 'response' ? message.id : (idText(message.document, 'params', 'requestId') ?? '')
    const seat = session.seatFor(kind, about)
    if (seat) seat.link.receive(message)
    else if (about.length <= 256) await this.#post(session, { kind, about }, message.document.text)
  }

  /** Collects the letters for what is open here, and forgets the sessions with nothing open. */
  async collect(): Promise<void> {
    for (const session of this.#here.values()) {
      if (session.seats.size === 0 && !session.isListening) this.#here.delete(session.id)
    }
    if (this.#here.size === 0) return
    const { db } = this.#site.home
    for (const { id, kind, about, session: name } of await listMail(db)) {
      const session = this.#here.get(name)
      if (!session) continue
      if (kind === 'end') this.#drop(session)
      else if (kind === 'push' ? session.isListening : session.seatFor(kind, about)) {
        const text = await takeMail(db, id)
        if (text === undefined) continue
        if (kind === 'push') session.stream?.send(text)
        else session.seatFor(kind, about)?.link.receive(parseMessage(text))
      }
    }
  }

  #hold(id: string, user: string, hello: string): Session {
    const session = this.#here.get(id) ?? new Session(id, user, hello, this.#push)
    this.#here.set(id, session)
    return session
  }

  #drop(session: Session): void {
    this.#here.delete(session.id)
    session.stream?.answer(undefined)
    for (const seat of session.seats) this.#pool.close(seat)
  }

  readonly #push = (session: Session, text: string): void => {
    this.#post(session, { kind: 'push', about: '' }, text).catch((error: unknown) => {
      if (!(error instanceof Refusal)) this.#site.log(`a message for a host was lost: ${explain(error)}`)
    })
  }

  async #post({ id, user }: Session, letter: Pick<Letter, 'kind' | 'about'>, text: string): Promise<void> {
    if (Date.now() > this.#sent.until) this.#sent = { until: Date.now() + MAIL_MS, byUser: new Map() }
    // A chatty server must not use up the room for its user's answers.
    const sender = `${letter.kind} ${user}`
    const count = (this.#sent.byUser.get(sender) ?? 0) + 1
    this.#sent.byUser.set(sender, count)
    if (count > MAX_LETTERS) throw busy('user', 'messages')
    await this.#site.home.db.write(...post({ session: id, ...letter }, text))
  }
}
