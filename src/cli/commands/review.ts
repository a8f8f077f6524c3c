import { setTimeout as sleep } from 'node:timers/promises'
import { safeJson } from '../../protocol/visible.ts'
import { atTerminal } from '../../review/decider.ts'
import { decide, listWaiting, REFUSE, type Waiting } from '../../review/queue.ts'
import { openHome, type Home } from '../../store/home.ts'
import { attend } from '../../store/presence.ts'
import { adjust, ADJUST } from '../adjust.ts'
import { examples, EXIT, type Define } from '../command.ts'
import { drawSheet } from '../draw.ts'
import { assertTerminal, choose, withProgress } from '../prompts.ts'
import { complain, paint } from '../style.ts'

const POLL_MS = 300
const LATER = { id: 'later', label: 'Decide later' }
const NO = { id: REFUSE, label: 'Refuse' }

export const define: Define = (command) =>
  command
    .description('Decide what waits: launches, changes, destinations and held calls')
    .argument('[name]', "only this server's")
    .option('--json', 'only list them, as an array')
    .option('--watch', 'stay open, so that a held call waits for your answer')
    .addHelpText('after', examples('toolward review', 'toolward review weather --json', 'toolward review --watch'))
    .action(review)

async function review(name: string | undefined, { json, watch }: { json?: boolean; watch?: boolean }): Promise<void> {
  const home = await openHome()
  const passed = new Set<string>()
  const waiting = (): Promise<Waiting[]> =>
    listWaiting(home, ({ id, server }) => (name === undefined || server === name) && !passed.has(id))
  if (json) return console.log(safeJson(await waiting(), 2))
  assertTerminal('reviewing', 'Run it in one. --json lists what waits.')

  const leave = await attend(home.db, name)
  if (watch) console.log(paint('dim', 'Watching. Press Ctrl-C to leave.'))
  try {
    for (;;) {
      const entries = await waiting()
      // A held call has a host waiting on it, and a proposal follows from the answer just given.
      const entry = entries.find(({ kind }) => kind === 'call' || kind === 'proposal') ?? entries[0]
      if (!entry && !watch) break
      const outcome = entry ? await ask(home, entry) : await sleep(POLL_MS)
      if (outcome === 'left') return
      if (entry && outcome === 'passed') passed.add(entry.id)
    }
    console.log(passed.size > 0 ? `${passed.size} left for later.` : 'Nothing waits for review.')
  } finally {
    await leave()
  }
}

async function ask(home: Home, entry: Waiting): Promise<'decided' | 'passed' | 'left'> {
  const { id, server, launch, title, parts, choices } = entry
  console.log(`\n${drawSheet(title, parts)}`)
  const pinsTools = ['definitions', 'proposal'].includes(entry.kind)
  const adjusting = pinsTools && choices[0]?.id === 'approve' ? [ADJUST] : []
  // An entry can appear under a finger that is on Enter, so Enter alone decides nothing.
  const choice = await choose('Your decision', [LATER, ...choices, ...adjusting, NO])
  if (choice === undefined) return 'left'
  if (choice === LATER.id) return 'passed'
  try {
    await withProgress(
      `Working on ${server}`,
      decide(home, id, choice === ADJUST.id ? 'approve' : choice, atTerminal()),
    )
  } catch (error) {
    complain(error)
    process.exitCode = EXIT.failed
    return 'passed'
  }
  if (choice === ADJUST.id) await adjust(home, server, launch)
  if (pinsTools && choice !== REFUSE)
    console.log(paint('dim', 'Running hosts are told. If yours does not show the tools, restart the server there.'))
  return 'decided'
}
