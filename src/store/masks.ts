// What each mask stands for, sealed under the mask itself: the store alone gives no secret away.
import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto'
import type { Database, Statement } from './database.ts'

const KEPT_MS = 30 * 24 * 60 * 60 * 1000
const CIPHER = 'aes-256-gcm'
const NONCE_BYTES = 12
const TAG_BYTES = 16

const KEEP =
  'INSERT INTO masks VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET sealed = excluded.sealed, time = excluded.time'

/** `place` names a user, a server and a resource. A row can be found and opened only with both it and the mask. */
function keysOf(place: string, mask: string): { id: string; key: Buffer } {
  const digest = createHash('sha512').update(`${place}\n${mask}`).digest()
  return { id: digest.toString('hex', 0, 16), key: digest.subarray(32) }
}

export function keepOriginals(place: string, originals: ReadonlyMap<string, string>, now: number): Statement[] {
  return Array.from(originals, ([mask, original]): Statement => {
    const { id, key } = keysOf(place, mask)
    const nonce = randomBytes(NONCE_BYTES)
    const cipher = createCipheriv(CIPHER, key, nonce)
    const body = [cipher.update(original, 'utf16le'), cipher.final()]
    return [KEEP, id, Buffer.concat([nonce, cipher.getAuthTag(), ...body]), now]
  })
}

export function expireOriginals(now: number): Statement {
  return ['DELETE FROM masks WHERE time < ?', now - KEPT_MS]
}

/** What the mask stood for when it was read from that place, if it ever was. */
export async function findOriginal(db: Database, place: string, mask: string): Promise<string | undefined> {
  const { id, key } = keysOf(place, mask)
  const sql = 'SELECT sealed FROM masks WHERE id = ? AND time >= ?'
  const [row] = await db.all<{ sealed: Uint8Array }>(sql, id, Date.now() - KEPT_MS)
  if (!row) return undefined
  const decipher = createDecipheriv(CIPHER, key, row.sealed.subarray(0, NONCE_BYTES))
  decipher.setAuthTag(row.sealed.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES))
  return Buffer.concat([decipher.update(row.sealed.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString(
    'utf16le',
  )
}
