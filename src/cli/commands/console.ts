import { setTimeout as sleep } from 'node:timers/promises'
import { keepUp } from '../../audit/upkeep.ts'
import { serveLocally } from '../../console/local.ts'
import { explain } from '../../protocol/problem.ts'
import { visibleLine } from '../../protocol/visible.ts'
import { hasHeldSince } from '../../store/held.ts'
import { openHome } from '../../store/home.ts'
import { attend } from '../../store/presence.ts'
import { hasBrowser, openBrowser } from '../../upstream/oauth/browser.ts'
import { examples, EXIT, wholeNumber, type Define } from '../command.ts'

const WATCH_MS = 500
/** How long a browser may take to start, and how long an open page may be silent. */
const PAGE_MS = { first: 30_000, next: 6000 }

interface Options {
  readonly port: number
  readonly browser: boolean
  readonly untilClosed?: boolean
}

export const define: Define = (command) =>
  command
    .description('Open the web console: servers, reviews, held calls, the timeline and flows')
    .option('--port <port>', 'the port on 127.0.0.1; any free one by default', wholeNumber(0, 65_535), 0)
    .option('--no-browser', 'only print the link')
    .option('--until-closed', 'stop when the page is closed')
    .addHelpText('after', examples('toolward console', 'toolward console --no-browser --port 8807'))
    .action(run)

async function run({ port, browser, untilClosed }: Options): Promise<void> {
  const home = await openHome()
  const log = (line: string): void => console.error(`toolward: ${visibleLine(line, 500)}`)
  const local = await serveLocally(home, port)
  const leave = await attend(home.db)
  const stopUpkeep = keepUp(home, log)
  let isStopping = false
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => (isStopping = true))

  let openedAt = 0
  const open = async (): Promise<boolean> => {
    if (!browser || !hasBrowser()) return false
    openedAt = Date.now()
    return openBrowser(new URL(local.ticket())).then(
      () => true,
      (error: unknown) => (log(explain(error)), false),
    )
  }
  const isOpened = await open()
  // An agent that runs this command reads its output, so the secret is printed only when a person needs it.
  console.log(`The console is at ${isOpened && !process.stdout.isTTY ? local.origin : local.link}`)
  console.log('While it runs, a held call waits for your answer. Press Ctrl-C to stop.')

  const began = Date.now()
  let shownUpTo = began
  while (!isStopping) {
    await sleep(WATCH_MS)
    const seen = local.lastSeen()
    const isLookedAt = Date.now() < (seen > openedAt ? seen + PAGE_MS.next : Math.max(began, openedAt) + PAGE_MS.first)
    if (isLookedAt) shownUpTo = Math.max(shownUpTo, seen)
    else if (untilClosed) break
    else if (await hasHeldSince(home.db, shownUpTo).catch(() => false)) {
      shownUpTo = Date.now()
      if (!(await open())) console.log('A call is held for your answer.')
    }
  }
  local.close()
  await leave()
  await stopUpkeep()
  process.exit(EXIT.fine)
}
