import { randomUUID } from 'node:crypto'
import { Memory } from '../flow/memory.ts'
import { Printer } from '../flow/prints.ts'
import type { Change, Source } from '../flow/source.ts'
import { append, create, dropResults, expire, follow, touch, type ContextState } from '../store/contexts.ts'
import type { Database, Statement } from '../store/database.ts'
import { sharedKey } from '../store/keys.ts'
import { serial } from './serial.ts'

const TOUCH_MS = 10_000
/** A server's log is replaced by its sum when it weighs this much. Each entry also weighs a little, to bound their number. */
const LOG_BYTES = 12 * 1024 * 1024
/** A small sum is cheap to write, so it comes sooner: a process that takes the context up reads every entry at once. */
const ENTRY_BYTES = { small: 64 * 1024, large: 4096 }
/** What was learned is indexed once nothing has come for this long. */
const QUIET_MS = 50

/** This process's copy of a context's memory, valid while the context keeps its life. */
export interface Copy {
  readonly memory: Memory
  readonly writer: string
  readonly logBytes: Map<Source, number>
  state: ContextState
  followed: number
}

/** Keeps one context's memory in step with other processes. All the links of a process share it. */
export class SharedMemory {
  static readonly #open = new WeakMap<Database, Map<string, WeakRef<SharedMemory>>>()
  readonly name: string
  readonly #db: Database
  readonly #inTurn = serial()
  readonly #quiet = setTimeout(() => this.index(), QUIET_MS).unref()
  #printer: Printer | undefined
  #copy: Copy | undefined

  private constructor(db: Database, name: string) {
    this.#db = db
    this.name = name
  }

  static of(db: Database, name: string): SharedMemory {
    const open = SharedMemory.#open.get(db) ?? new Map<string, WeakRef<SharedMemory>>()
    const shared = open.get(name)?.deref() ?? new SharedMemory(db, name)
    SharedMemory.#open.set(db, open.set(name, new WeakRef(shared)))
    return shared
  }

  async printer(): Promise<Printer> {
    return (this.#printer ??= new Printer(await sharedKey(this.#db, 'dataflow')))
  }

  /** The copy, if it was in step so lately that the context cannot have expired. */
  recent(): Copy | undefined {
    return this.#copy && Date.now() - this.#copy.followed < TOUCH_MS ? this.#copy : undefined
  }

  /** The copy, with everything that any process has committed. */
  current(idleMs: number): Promise<Copy> {
    return this.#inTurn(async () => {
      for (;;) {
        const copy = await this.#follow()
        const now = Date.now()
        const idle = now - (copy?.state.used ?? 0)
        if (copy && idle <= idleMs) {
          if (idle > TOUCH_MS) await this.#db.write(touch(this.name, now))
          return copy
        }
        await this.#db.write(...expire(now - idleMs, now), create(this.name, now), touch(this.name, now))
      }
    })
  }

  /** Commits what a source of this copy has learned. */
  save(copy: Copy, source: Source, ...others: Statement[]): Promise<void> {
    return this.#inTurn(async () => {
      // What a discarded copy took for known may never have reached the store.
      const changes = copy === this.#copy ? source.takeChanges() : [source.whole()]
      const statements = changes.flatMap((change) => this.#logged(copy, source, change))
      if (statements.length + others.length === 0) return
      try {
        await this.#db.write(...statements, ...others)
      } catch (error) {
        this.#copy = undefined
        throw error
      }
      this.#quiet.refresh()
    })
  }

  index(): void {
    for (const source of this.#copy?.memory.sources ?? []) source.index()
  }

  #logged(copy: Copy, source: Source, change: Change): Statement[] {
    const { server } = source
    const log = (change: Change): Statement[] =>
      append(this.name, copy.writer, { server, definitions: null, change }, Date.now())
    if (weigh(copy, source, change) < LOG_BYTES) return log(change)
    const whole = source.whole()
    copy.logBytes.delete(source)
    weigh(copy, source, whole)
    return [...log(whole), dropResults(this.name, server, copy.state.seq)]
  }

  async #follow(): Promise<Copy | undefined> {
    const known = this.#copy
    const writer = known?.writer ?? randomUUID()
    const news = await follow(this.#db, this.name, known?.state.seq ?? 0, writer)
    if (!news || (known && known.state.life !== news.state.life)) return (this.#copy = undefined)

    const { state, entries } = news
    const copy = known ?? { memory: new Memory(await this.printer()), writer, logBytes: new Map(), state, followed: 0 }
    for (const { server, definitions, change } of entries) {
      const source = copy.memory.source(server, definitions === null ? 'results' : 'definitions')
      weigh(copy, source, change)
      source.merge(change)
    }
    copy.state = state
    copy.followed = Date.now()
    return (this.#copy = copy)
  }
}

/** Counts a change into the weight of its source's log, and gives the total. */
function weigh({ logBytes }: Copy, source: Source, { said, cleared }: Change): number {
  const total =
    (logBytes.get(source) ?? 0) + said.byteLength + cleared.byteLength + ENTRY_BYTES[source.isLarge ? 'large' : 'small']
  logBytes.set(source, total)
  return total
}
