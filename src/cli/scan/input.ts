import { statSync } from 'node:fs'
import { explain, hasCode, Problem } from '../../protocol/problem.ts'
import { readText } from '../../store/files.ts'

const STDIN = '-'
const MAX_BYTES = 256 * 1024 * 1024

/** The text of a file or of standard input. */
export function readInput(path: string): string {
  try {
    if (path !== STDIN && statSync(path).size > MAX_BYTES) throw new Error('it is larger than 256 MiB')
    return readText(path === STDIN ? 0 : path)
  } catch (error) {
    const why = hasCode(error, 'ENOENT') ? 'there is no such file' : explain(error)
    throw new Problem('SCAN_UNREADABLE', `cannot read ${path}: ${why}`, 'Check the path.', error)
  }
}
