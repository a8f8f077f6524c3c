// A further connection to a server that the host has already greeted. It starts at the first call that needs it.
import { randomUUID } from 'node:crypto'
import { parseDocument, type Document } from '../protocol/document.ts'
import { applyEdits, rawAt } from '../protocol/edit.ts'
import { at, textAt } from '../protocol/json.ts'
import { Problem } from '../protocol/problem.ts'
import type { Connect, Listener, Outgoing, Upstream } from './upstream.ts'

const INITIALIZED = 'notifications/initialized'
/** Calls that a server never answers, and tasks, are remembered up to this many. */
const MAX_REMEMBERED = 10_000

export class Family implements Upstream {
  readonly #link: Listener
  readonly #ended: () => void
  readonly #connection: Promise<Upstream | undefined>
  /** Every connection numbers its own requests from the start, so ours reach the host under this prefix. */
  readonly #prefix = `${randomUUID()}:`
  readonly #calls = new Set<number>()
  readonly #tasks = new Set<string>()
  /** Requests that were repeated for this connection. The host has had their answers. */
  readonly #replays = new Map<unknown, (error?: unknown) => void>()
  #waiting: Outgoing[] = []
  #ready: Upstream | undefined
  #isPaused = false
  #isOver = false

  /** `greeting` is what the host has sent so far to set up its session. */
  constructor(connect: Connect, greeting: readonly Outgoing[], link: Listener, ended: () => void) {
    this.#link = link
    this.#ended = ended
    this.#connection = connect(this.#listener()).catch((error: unknown) => {
      this.#end(error)
      return undefined
    })
    void this.#greet(greeting).catch((error: unknown) => {
      this.#end(error)
      return this.close()
    })
  }

  /** Whether a message continues something that began on this connection. */
  owns({ method, params, text }: Outgoing): boolean {
    if (method === undefined) return textAt(parseDocument(text).value, 'id')?.startsWith(this.#prefix) ?? false
    if (method === 'notifications/cancelled') return this.#calls.has(params?.requestId as number)
    return method.startsWith('tasks/') && this.#tasks.has(params?.taskId as string)
  }

  send(message: Outgoing): boolean {
    if (message.id !== undefined) remember(this.#calls, message.id)
    if (message.method === 'notifications/cancelled') this.#calls.delete(message.params?.requestId as number)
    if (this.#ready) return this.#ready.send(message.method === undefined ? this.#unprefixed(message) : message)
    // A server may ask something of the host before it finishes its handshake.
    if (message.method === undefined)
      void this.#connection.then((upstream) => upstream?.send(this.#unprefixed(message)))
    else this.#waiting.push(message)
    return true
  }

  /** Repeats a request that the first connection answers. */
  replay(message: Outgoing): void {
    if (message.id !== undefined) this.#replays.set(message.id, () => {})
    if (this.#ready) this.#ready.send(message)
    else this.#waiting.push(message)
  }

  pause(): void {
    this.#isPaused = true
    this.#ready?.pause()
  }

  resume(): void {
    this.#isPaused = false
    this.#ready?.resume()
  }

  async close(): Promise<void> {
    await (await this.#connection)?.close()
  }

  async #greet(greeting: readonly Outgoing[]): Promise<void> {
    const [hello, ...settings] = greeting
    for (const message of settings) this.replay(message)
    const upstream = await this.#connection
    if (!upstream) return
    if (hello) {
      await new Promise<void>((resolve, reject) => {
        this.#replays.set(hello.id, (error) => (error ? reject(error) : resolve()))
        upstream.send(hello)
      })
      upstream.send({ text: JSON.stringify({ jsonrpc: '2.0', method: INITIALIZED }), method: INITIALIZED })
    }
    this.#ready = upstream
    if (this.#isPaused) upstream.pause()
    // A call that was cancelled while it waited must not run after all.
    const isWanted = ({ id }: Outgoing): boolean => id === undefined || this.#calls.has(id) || this.#replays.has(id)
    for (const message of this.#waiting.splice(0).filter(isWanted)) upstream.send(message)
  }

  #listener(): Listener {
    const link = this.#link
    return {
      ...link,
      message: (text, cause) => this.#receive(text, cause),
      failed: (id, error) => {
        if (!this.#settleReplay(id, error) && this.#calls.delete(id)) link.failed(id, error)
      },
      closed: (error) => this.#end(error),
    }
  }

  #receive(text: string, cause?: number): void {
    let document: Document
    try {
      document = parseDocument(text)
    } catch {
      // The link refuses it, and says why.
      return this.#link.message(text, cause)
    }
    const { value } = document
    const [id, method] = [at(value, 'id'), at(value, 'method')]
    if (method === undefined) {
      const refused = new Problem('HANDSHAKE_FAILED', "the server refused this tool's credential", 'Check its value.')
      if (this.#settleReplay(id, at(value, 'error') ? refused : undefined)) return
      this.#calls.delete(id as number)
      const task = textAt(value, 'result', 'task', 'taskId') ?? textAt(value, 'result', 'taskId')
      if (task !== undefined) remember(this.#tasks, task)
      return this.#link.message(text, cause)
    }
    const path = method === 'notifications/cancelled' ? ['params', 'requestId'] : ['id']
    const own = rawAt(document, ...path)
    this.#link.message(own === undefined ? text : applyEdits(document, [{ path, value: this.#prefix + own }]), cause)
  }

  #unprefixed(answer: Outgoing): Outgoing {
    const document = parseDocument(answer.text)
    const raw = textAt(document.value, 'id')?.slice(this.#prefix.length) ?? 'null'
    return { ...answer, text: applyEdits(document, [{ path: ['id'], raw }]) }
  }

  #settleReplay(id: unknown, error?: unknown): boolean {
    this.#replays.get(id)?.(error)
    return this.#replays.delete(id)
  }

  /** Only this family's calls fail. The next one starts it again. */
  #end(error: unknown): void {
    if (this.#isOver) return
    this.#isOver = true
    this.#ended()
    for (const id of this.#calls) this.#link.failed(id, error)
    this.#calls.clear()
    this.#link.drained()
  }
}

function remember<Item>(items: Set<Item>, item: Item): void {
  items.add(item)
  if (items.size > MAX_REMEMBERED) items.delete(items.values().next().value as Item)
}
