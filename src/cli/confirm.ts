// Takes a launch from a first look to an approval, with a person or with --yes.
import { assertAllowed } from '../config/forbid.ts'
import type { Start } from '../pins/launch.ts'
import type { Approval } from '../pins/lock.ts'
import { toolNames } from '../pins/pins.ts'
import { Problem } from '../protocol/problem.ts'
import { count } from '../protocol/words.ts'
import { atTerminal } from '../review/decider.ts'
import { classesThatAsk } from '../review/grants.ts'
import { commit, propose, type Proposal, type ProposalOptions } from '../review/proposal.ts'
import { approving } from '../review/reviewer.ts'
import { readForbidden } from '../store/config-file.ts'
import type { Home } from '../store/home.ts'
import { adjust, ADJUST } from './adjust.ts'
import { drawSheet } from './draw.ts'
import { choose, withProgress } from './prompts.ts'

export type Outcome = 'approved' | 'unchanged' | 'blocked' | 'declined' | 'left'

const LOG_LINES = 15
/** These would push out the line that names the error. */
const STACK_FRAME = /: at .*:\d+\)?( \{)?$/

/** A server's log is noise while it starts well, and the explanation when it does not. */
export async function lookAt(home: Home, start: Start, options: ProposalOptions): Promise<Proposal> {
  let log: string[] = []
  const keep = (line: string): void => {
    // A server that exits at once is started a second time, in case the version probe ended it.
    if (!STACK_FRAME.test(line) && !log.includes(line)) log = [...log, line].slice(-LOG_LINES)
  }
  try {
    return await withProgress(`Looking at ${start.name}`, propose(home, start, { ...options, log: keep }))
  } catch (error) {
    for (const line of log) console.error(line)
    if (!(error instanceof Problem) || error.code !== 'SERVER_EXITED') throw error
    const grants = 'If it starts without Toolward, give it what it lacks with --env, --read, --write or --allow-host.'
    throw new Problem(
      error.code,
      error.message,
      options.sandbox === false ? 'Check its arguments and variables.' : grants,
    )
  }
}

export function showProposal({ server, previous, parts }: Proposal): void {
  console.log(drawSheet(previous ? `${server} changed since it was approved` : `What ${server} is and may do`, parts))
}

/** Pins a proposal that has been shown, if the person agrees. `--yes` agrees to all but a blocking finding. */
export async function confirmProposal(home: Home, proposal: Proposal, yes: boolean): Promise<Outcome> {
  const { server, approval, blocking, isChange } = proposal
  if (!isChange) return 'unchanged'
  if (blocking.length > 0 && (yes || (await readForbidden()).includes('waivers'))) return 'blocked'
  if (yes) {
    await commit(home, proposal, { ...atTerminal(), via: '--yes' })
    return 'approved'
  }
  const no = { id: 'no', label: 'Do not approve' }
  const canAdjust = toolNames(approval.pins).length > 0
  const choices = blocking.length > 0 ? [no, approving(blocking)] : [approving([]), ...(canAdjust ? [ADJUST] : []), no]
  const choice = await choose(`Approve ${server}?`, choices)
  if (choice === undefined) return 'left'
  if (choice === no.id) return 'declined'
  await commit(home, proposal, atTerminal())
  if (choice === ADJUST.id) await adjust(home, server, approval.launch)
  return 'approved'
}

/** Shows a proposal and confirms it. Code that had to be approved before it could start gets a second look. */
export async function takeThrough(
  home: Home,
  start: Start,
  first: Proposal,
  yes: boolean,
): Promise<{ outcome: Outcome; proposal: Proposal }> {
  const confirm = (proposal: Proposal): Promise<Outcome> => {
    if (proposal.isChange) showProposal(proposal)
    return confirmProposal(home, proposal, yes)
  }
  const outcome = await confirm(first)
  if (outcome !== 'approved' || !first.unseen) return { outcome, proposal: first }
  const proposal = await lookAt(home, start, { mayFail: true })
  return { outcome: proposal.isChange ? await confirm(proposal) : outcome, proposal }
}

/** Refuses early, before anything is installed or started. */
export async function assertMayAssume(): Promise<void> {
  assertAllowed({ forbid: await readForbidden() }, 'yes')
}

/** Such as "14 tools, of which 4 ask first". */
export function summaryOf(approval: Approval): string {
  const asking = classesThatAsk(approval).flatMap(({ tools }) => tools).length
  const tools = count(toolNames(approval.pins).length, 'tool')
  return asking === 0 ? tools : `${tools}, of which ${asking} ${asking === 1 ? 'asks' : 'ask'} first`
}
