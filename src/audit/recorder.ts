import { randomBytes, randomInt } from 'node:crypto'
import { explain } from '../protocol/problem.ts'
import type { Database, Statement, Value } from '../store/database.ts'
import { givenHere } from '../store/given.ts'
import { chainsOf } from './chains.ts'
import { excerpt } from './excerpt.ts'
import { chainHash, COLUMNS, columnsOf, GENESIS, jsonLine, type AuditRecord, type Entry } from './record.ts'
import { newTraceId } from './trace.ts'

export type { Entry } from './record.ts'

const BATCH = 64
/** How long a record that nothing waits for is put off, so that it shares a commit with others of its kind. */
const LINGER_MS = 20
/** A writer lets go of its chain after this long, and another may continue it after twice as long. */
const IDLE_MS = 30_000
const CLAIMS = 3

const FIELDS = ['writer', 'seq', ...COLUMNS, 'hash', 'body']
const ROW = `(${FIELDS.map(() => '?').join(', ')})`
const INSERTS = Array.from(
  { length: BATCH },
  (_, more) => `INSERT INTO records (${FIELDS.join(', ')}) VALUES ${ROW}${`, ${ROW}`.repeat(more)}`,
)

interface Queued {
  readonly entry: Entry
  readonly time: string
  readonly others: readonly Statement[]
  readonly resolve: () => void
  readonly reject: (error: unknown) => void
}

interface Held {
  readonly writer: string
  readonly seq: number
  readonly hash: string
  readonly used: number
}

/**
 * Writes one hash chain, so that writers never wait for each other's head. It continues an idle chain
 * when there is one, which keeps checkpoints small however many processes come and go.
 */
export class Recorder {
  static readonly #open = new WeakMap<Database, Recorder>()
  /** Called after each commit. */
  onWritten: (() => void) | undefined
  readonly #db: Database
  readonly #queue: Queued[] = []
  readonly #deferred: (() => void)[] = []
  #linger: NodeJS.Timeout | undefined
  #chain: Held | undefined
  #draining: Promise<void> | undefined

  private constructor(db: Database) {
    this.#db = db
  }

  /** This process's writer to a store. */
  static of(db: Database): Recorder {
    let recorder = Recorder.#open.get(db)
    if (!recorder) Recorder.#open.set(db, (recorder = new Recorder(db)))
    return recorder
  }

  /** Masks the entry and commits it, with `others` in the same transaction. Rejects when it could not be kept. */
  record(entry: Entry, ...others: Statement[]): Promise<void> {
    const masked = Object.entries(entry).map(([key, value]) => [
      key,
      value && excerpt(value, { secrets: givenHere() }).value,
    ])
    return this.recordMasked(Object.fromEntries(masked) as Entry, { others })
  }

  /** For an entry that is masked already. */
  recordMasked(
    entry: Entry,
    { others = [], time = new Date().toISOString() }: { others?: readonly Statement[]; time?: string },
  ): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ entry, time, others, resolve, reject })
      this.#draining ??= this.#drain()
    })
  }

  /** For a masked entry that nothing waits for. Even making it is put off. */
  recordLater(make: () => Entry, reject: (error: unknown) => void): void {
    const now = Date.now()
    const enqueue = (): void => {
      try {
        this.#queue.push({ entry: make(), time: new Date(now).toISOString(), others: [], resolve() {}, reject })
      } catch (error) {
        reject(error)
      }
    }
    const waiting = this.#deferred.push(enqueue)
    if (waiting === 1) this.#linger = setTimeout(() => void this.flush(), LINGER_MS)
    // Each may hold a whole result, and a host in our own process can keep timers from running.
    else if (waiting === BATCH) void this.flush()
  }

  /** Resolves once every entry given so far is committed or has failed. */
  async flush(): Promise<void> {
    clearTimeout(this.#linger)
    for (const enqueue of this.#deferred.splice(0)) enqueue()
    if (this.#queue.length > 0) this.#draining ??= this.#drain()
    await this.#draining
  }

  /** Entries that arrive during a commit share the next. */
  async #drain(): Promise<void> {
    while (this.#queue.length > 0) await this.#commit(this.#queue.splice(0, BATCH))
    this.#draining = undefined
  }

  async #commit(batch: readonly Queued[], attempt = 1): Promise<void> {
    try {
      const isHeld = this.#chain && Math.abs(Date.now() - this.#chain.used) < IDLE_MS
      await this.#append(isHeld ? this.#chain! : await this.#claim(attempt < CLAIMS), batch)
    } catch (error) {
      // After a failure we cannot know where the chain ends.
      this.#chain = undefined
      if (attempt < CLAIMS && isTaken(error)) return this.#commit(batch, attempt + 1)
      if (batch.length > 1 && batch.some(({ others }) => others.length > 0)) {
        for (const queued of batch) await this.#commit([queued])
      } else for (const { reject } of batch) reject(error)
      return
    }
    for (const { resolve } of batch) resolve()
    this.onWritten?.()
  }

  async #claim(mayContinue: boolean): Promise<Held> {
    const used = Date.now()
    const idle = mayContinue ? (await chainsOf(this.#db)).filter(({ time }) => used - time > 2 * IDLE_MS) : []
    const chain = idle.length > 0 ? idle[randomInt(idle.length)] : undefined
    return { writer: randomBytes(4).toString('hex'), ...GENESIS, ...chain, used }
  }

  async #append({ writer, seq, hash }: Held, batch: readonly Queued[]): Promise<void> {
    const values: Value[] = []
    for (const { entry, time } of batch) {
      const record: AuditRecord = { time, ...entry, traceId: entry.traceId ?? newTraceId(), writer, seq: ++seq }
      const body = jsonLine(record)
      hash = chainHash(hash, body)
      values.push(writer, seq, ...columnsOf(record), hash, body)
    }
    await this.#db.write([INSERTS[batch.length - 1]!, ...values], ...batch.flatMap(({ others }) => others))
    this.#chain = { writer, seq, hash, used: Date.now() }
  }
}

/** The primary key lets only one of two writers continue a chain. */
function isTaken(error: unknown): boolean {
  return /records\.writer|records_pkey/.test(explain(error))
}
