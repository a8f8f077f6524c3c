import { closeSync, openSync, readSync } from 'node:fs'
import { explain, hasCode, Problem } from '../../protocol/problem.ts'
import { decodeText } from '../../store/files.ts'

const STDIN = '-'
const MAX_MIB = 256
const CHUNK_BYTES = 64 * 1024

/** The text of a file or of standard input. */
export function readInput(path: string): string {
  const name = path === STDIN ? 'standard input' : path
  let bytes
  try {
    bytes = readUpTo(path, MAX_MIB * 2 ** 20)
  } catch (error) {
    const why = hasCode(error, 'ENOENT') ? 'there is no such file' : explain(error)
    throw new Problem('SCAN_UNREADABLE', `cannot read ${name}: ${why}`, 'Check the path.', error)
  }
  if (bytes) return decodeText(bytes)
  throw new Problem('SCAN_UNREADABLE', `cannot read ${name}: it is larger than ${MAX_MIB} MiB`, 'Scan it in parts.')
}

/** Nothing when there is more. A pipe has no size to ask for, so the bytes are counted. */
function readUpTo(path: string, most: number): Buffer | undefined {
  const file = path === STDIN ? 0 : openSync(path, 'r')
  try {
    const room = Buffer.alloc(CHUNK_BYTES)
    const chunks: Buffer[] = []
    for (let size = 0; size <= most;) {
      const length = readSync(file, room)
      if (length === 0) return Buffer.concat(chunks)
      chunks.push(Buffer.from(room.subarray(0, length)))
      size += length
    }
    return undefined
  } finally {
    if (path !== STDIN) closeSync(file)
  }
}
