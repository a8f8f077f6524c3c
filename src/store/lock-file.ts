import { EMPTY_LOCK, LOCK_VERSION, lockSchema, type Lock } from '../pins/lock.ts'
import { parseDocument } from '../protocol/document.ts'
import { at } from '../protocol/json.ts'
import { explain, Problem } from '../protocol/problem.ts'
import { safeJson } from '../protocol/visible.ts'
import type { Database } from './database.ts'
import { freshReader, readText, writeAtomically } from './files.ts'
import { withLease } from './lease.ts'

export interface LockStore {
  /** The same object until the lock changes. Throws when the lock cannot be read. */
  read(): Promise<Lock>
  /** Applies `change` to the newest lock, with no other writer in between. */
  update(change: (lock: Lock) => Lock): Promise<void>
}

export function lockFile(path: string, db: Database): LockStore {
  const read = freshReader(path, async (exists) => (exists ? readLock(path) : EMPTY_LOCK))
  return {
    read,
    update: (change) => withLease(db, 'the lock', async () => writeAtomically(path, formatLock(change(await read())))),
  }
}

export function readLock(path: string): Lock {
  return parseLock(() => readText(path), path)
}

export function parseLock(read: () => string, place: string): Lock {
  const unreadable = (
    why: string,
    next = 'Restore it from a backup, or move it aside and approve the servers again.',
  ): Problem => new Problem('LOCK_UNREADABLE', `cannot read the lock ${place}: ${why}`, next)

  let value
  try {
    value = parseDocument(read()).value
  } catch (error) {
    // The parser's message quotes the file, which holds servers' text.
    throw unreadable(error instanceof SyntaxError ? 'it is not valid JSON' : explain(error))
  }
  const version = at(value, 'version')
  if (typeof version === 'number' && version > LOCK_VERSION) {
    throw unreadable(`it has version ${version}, from a newer release`, 'Upgrade Toolward.')
  }
  const parsed = lockSchema.safeParse(value)
  if (!parsed.success) throw unreadable(`it is damaged at ${parsed.error.issues[0]?.path.join('.') || 'its start'}`)
  return parsed.data
}

export function formatLock(lock: Lock): string {
  // Parsing fixes the order of our own keys. Escapes keep hidden characters visible in any diff.
  return `${safeJson(lockSchema.parse(lock), 2)}\n`
}
