// Tells code from data, and finds and hashes it.
import { createHash } from 'node:crypto'
import { closeSync, openSync, readdirSync, readSync, type Dirent } from 'node:fs'
import { join } from 'node:path'

export const CODE_ENDINGS =
  'js|mjs|cjs|jsx|ts|mts|cts|tsx|py|pth|sh|bash|rb|php|pl|lua|go|rs|jar|node|wasm|so|dylib|dll|pyd|exe'
const CODE = new RegExp(`\\.(${CODE_ENDINGS})$`, 'i')
const CHUNK_BYTES = 256 * 1024

export function isCode(path: string): boolean {
  return CODE.test(path) && !/\.d\.[cm]?ts$/.test(path)
}

/** Everything below a folder that is not itself a folder. Links are not followed. */
export function* walk(folder: string, enters: (path: string) => boolean = () => true): Generator<[string, Dirent]> {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name)
    if (!entry.isDirectory()) yield [path, entry]
    else if (enters(path)) yield* walk(path, enters)
  }
}

/** In pieces, so that a large binary does not stay in a link's memory. */
export function hashFile(path: string): string {
  const hash = createHash('sha256')
  readChunks(path, (chunk) => Boolean(hash.update(chunk)))
  return hash.digest('hex')
}

/** What follows `#!` on a script's first line. */
export function shebang(path: string): string | undefined {
  let head = ''
  readChunks(path, (chunk) => {
    head = chunk.toString('utf8', 0, 512)
    return false
  })
  return /^#!(.*)/.exec(head)?.[1]?.trim()
}

const buffer = Buffer.allocUnsafeSlow(CHUNK_BYTES)

function readChunks(path: string, wantsMore: (chunk: Buffer) => boolean): void {
  const file = openSync(path, 'r')
  try {
    let size
    do size = readSync(file, buffer)
    while (size > 0 && wantsMore(buffer.subarray(0, size)))
  } finally {
    closeSync(file)
  }
}
