import { DatabaseSync } from '@photostructure/sqlite'
import { closeSync, openSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { explain, Problem } from '../protocol/problem.ts'
import type { Database, Statement, Value } from './database.ts'
import { stepsFrom, STORE_VERSION } from './migrations.ts'

type Connection = InstanceType<typeof DatabaseSync>
type Prepared = ReturnType<Connection['prepare']>

const BUSY_MS = 10_000

export async function openSqlite(path: string): Promise<Database> {
  // SQLite would create the file world-readable, and its journal takes the file's mode.
  closeSync(openSync(path, 'a', 0o600))
  for (const deadline = Date.now() + BUSY_MS; ; await sleep(20)) {
    const connection = new DatabaseSync(path, { timeout: BUSY_MS })
    try {
      return new Sqlite(connection)
    } catch (error) {
      connection.close()
      if (error instanceof Problem) throw error
      // The switch to WAL ignores the busy timeout when several processes open a new store at once.
      if (explain(error).includes('locked') && Date.now() < deadline) continue
      const next = 'Free some disk space, or restore the file from a backup or move it aside.'
      throw new Problem('STORE_UNREADABLE', `cannot open the store ${path}: ${explain(error)}`, next, error)
    }
  }
}

/** A store that ends with the process, for replays and the self-test. */
export function openMemory(): Database {
  return new Sqlite(new DatabaseSync(':memory:'))
}

class Sqlite implements Database {
  readonly #connection: Connection
  readonly #prepared = new Map<string, Prepared>()

  constructor(connection: Connection) {
    this.#connection = connection
    connection.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL')
    if (this.#version() === STORE_VERSION) return
    this.#transaction(() => {
      for (const step of stepsFrom(this.#version())) connection.exec(step)
      connection.exec(`PRAGMA user_version = ${STORE_VERSION}`)
    })
  }

  async all<Row>(sql: string, ...params: Value[]): Promise<Row[]> {
    return this.#prepare(sql).all(...params) as Row[]
  }

  async write(...statements: Statement[]): Promise<number[]> {
    const run = (): number[] => statements.map(([sql, ...params]) => Number(this.#prepare(sql).run(...params).changes))
    // One statement is a transaction by itself.
    return statements.length === 1 ? run() : this.#transaction(run)
  }

  async close(): Promise<void> {
    this.#connection.close()
  }

  #version(): number {
    return (this.#prepare('PRAGMA user_version').get() as { user_version: number }).user_version
  }

  #prepare(sql: string): Prepared {
    let statement = this.#prepared.get(sql)
    if (!statement) this.#prepared.set(sql, (statement = this.#connection.prepare(sql)))
    return statement
  }

  #transaction<Result>(work: () => Result): Result {
    this.#prepare('BEGIN IMMEDIATE').run()
    try {
      const result = work()
      this.#prepare('COMMIT').run()
      return result
    } catch (error) {
      if (this.#connection.isTransaction) this.#connection.exec('ROLLBACK')
      throw error
    }
  }
}
