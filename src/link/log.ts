import type { Start } from '../pins/launch.ts'
import { visibleLine } from '../protocol/visible.ts'
import { maskSecrets } from '../scan/secrets.ts'
import { givenHere } from '../store/given.ts'

const LINES_PER_WINDOW = 1000
const WINDOW_MS = 10_000
const LINE_CHARACTERS = 2000

/** A log on stderr that a server cannot flood, and that shows no secret and no escape sequence. */
export function serverLog(
  start: Start,
  write: (line: string) => void = (line) => console.error(line),
): (line: string) => void {
  let window = { ends: 0, lines: 0 }
  return (line) => {
    if (Date.now() > window.ends) window = { ends: Date.now() + WINDOW_MS, lines: 0 }
    if (++window.lines > LINES_PER_WINDOW + 1 || process.stderr.writableNeedDrain) return
    const text =
      window.lines > LINES_PER_WINDOW ? 'too many log lines: some are dropped' : line.slice(0, 4 * LINE_CHARACTERS)
    write(
      `toolward ${start.name}: ${visibleLine(maskSecrets(text, [...(start.secrets ?? []), ...givenHere()]), LINE_CHARACTERS)}`,
    )
  }
}
