// Legacy HTTP sessions, and the mail by which replicas pass on a session's messages.
import { randomUUID } from 'node:crypto'
import type { Database, Statement } from './database.ts'

const IDLE_MS = 24 * 60 * 60_000
const TOUCH_MS = 10 * 60_000
const MAX_PER_USER = 1000
export const MAIL_MS = 10_000

export interface StoredSession {
  readonly id: string
  readonly server: string
  readonly user: string
  /** The host's `initialize`, from which any replica can take the session up. */
  readonly hello: string
}

export interface Letter {
  readonly id: string
  readonly session: string
  /** The host's `answer` or `cancel` of a request, the session's `end`, or a `push` for the host's stream. */
  readonly kind: 'answer' | 'cancel' | 'end' | 'push'
  /** The request's id as JSON text, where there is one. */
  readonly about: string
}

const TRIM = `DELETE FROM sessions WHERE subject = ? AND id NOT IN
  (SELECT id FROM sessions WHERE subject = ? ORDER BY used DESC LIMIT ${MAX_PER_USER})`

export async function addSession(db: Database, { id, server, user, hello }: StoredSession): Promise<void> {
  await db.write(
    ['INSERT INTO sessions VALUES (?, ?, ?, ?, ?)', id, server, user, hello, Date.now()],
    [TRIM, user, user],
  )
}

/** Another user's session looks like none at all. */
export async function findSession(
  db: Database,
  id: string,
  server: string,
  user: string,
): Promise<StoredSession | undefined> {
  const now = Date.now()
  const sql = 'SELECT hello, used FROM sessions WHERE id = ? AND server = ? AND subject = ? AND used > ?'
  const [row] = await db.all<{ hello: string; used: number }>(sql, id, server, user, now - IDLE_MS)
  if (row && row.used < now - TOUCH_MS) await db.write(['UPDATE sessions SET used = ? WHERE id = ?', now, id])
  return row && { id, server, user, hello: row.hello }
}

export function removeSession(id: string): Statement {
  return ['DELETE FROM sessions WHERE id = ?', id]
}

export function dropIdleSessions(): Statement {
  return ['DELETE FROM sessions WHERE used < ?', Date.now() - IDLE_MS]
}

let posted = 0

export function post({ session, kind, about }: Omit<Letter, 'id'>, body = ''): Statement[] {
  // Letters of the same millisecond keep their order by id.
  const id = `${String(++posted).padStart(12, '0')}${randomUUID()}`
  return [dropOldMail(), ['INSERT INTO mail VALUES (?, ?, ?, ?, ?, ?)', id, session, kind, about, body, Date.now()]]
}

export function dropOldMail(): Statement {
  return ['DELETE FROM mail WHERE sent < ?', Date.now() - MAIL_MS]
}

export function listMail(db: Database): Promise<Letter[]> {
  return db.all<Letter>(
    'SELECT id, session, kind, about FROM mail WHERE sent > ? ORDER BY sent, id',
    Date.now() - MAIL_MS,
  )
}

/** Of all the replicas that try, one gets the body. */
export async function takeMail(db: Database, id: string): Promise<string | undefined> {
  const [row] = await db.all<{ body: string }>('SELECT body FROM mail WHERE id = ?', id)
  const [taken] = await db.write(['DELETE FROM mail WHERE id = ?', id])
  return taken === 1 ? row?.body : undefined
}
