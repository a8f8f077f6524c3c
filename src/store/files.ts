import { randomUUID } from 'node:crypto'
import {
  closeSync,
  fchmodSync,
  fsyncSync,
  openSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'

/** By byte-order mark. Windows PowerShell's `>` writes UTF-16. */
const ENCODINGS: Readonly<Record<string, string>> = { fffe: 'utf-16le', feff: 'utf-16be' }

/** A file's text, without any byte-order mark. */
export function readText(path: string | number): string {
  return decodeText(readFileSync(path))
}

export function decodeText(bytes: Buffer): string {
  return new TextDecoder(ENCODINGS[bytes.toString('hex', 0, 2)]).decode(bytes)
}

/** Replaces a file so that a reader, even after a crash, sees all of the old or all of the new. Links stay links. */
export function writeAtomically(path: string, content: string | Uint8Array, mode = 0o600): void {
  const target = statSync(path, { throwIfNoEntry: false }) ? realpathSync(path) : path
  const temporary = `${target}.${randomUUID()}.tmp`
  try {
    const file = openSync(temporary, 'wx', 0o600)
    try {
      writeFileSync(file, content)
      fchmodSync(file, mode)
      fsyncSync(file)
    } finally {
      closeSync(file)
    }
    renameSync(temporary, target)
  } catch (error) {
    rmSync(temporary, { force: true })
    throw error
  }
}

/** A reader that calls `load` again only when the file has changed, and so is cheap enough for every call. */
export function freshReader<Value>(path: string, load: (exists: boolean) => Promise<Value>): () => Promise<Value> {
  let cached: { stamp: string; value: Promise<Value> } | undefined
  return async () => {
    const stats = statSync(path, { throwIfNoEntry: false })
    const stamp = stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : ''
    if (cached?.stamp !== stamp) cached = { stamp, value: load(stats !== undefined) }
    return cached.value
  }
}
