// Decides what becomes of each entry: first from the lock alone, then by starting the server.
import type { Config } from '../../config/schema.ts'
import { admit } from '../../guard/admit.ts'
import { signInHints } from '../../hosts/entry.ts'
import type { Machine } from '../../hosts/places.ts'
import { needsEdit, type Job } from '../../hosts/plan.ts'
import { launchOf, type Foreseen } from '../../hosts/start.ts'
import { attemptOf } from '../../link/admission.ts'
import { approvalsOf, areSandboxed } from '../../pins/approvals.ts'
import { commandLine, type RemoteStart, type Start } from '../../pins/launch.ts'
import type { Approval, Lock } from '../../pins/lock.ts'
import { explain, hasCode, Problem } from '../../protocol/problem.ts'
import { inFolder } from '../../review/launch.ts'
import type { Proposal } from '../../review/proposal.ts'
import type { Home } from '../../store/home.ts'
import { putPending } from '../../store/pending.ts'
import { hasOwnAuthorization } from '../../upstream/http/headers.ts'
import { isSignedIn } from '../../upstream/oauth/index.ts'
import { loginCommand } from '../../upstream/oauth/problems.ts'
import { isRuledOut } from '../command.ts'
import { confirmProposal, lookAt, showProposal, summaryOf } from '../confirm.ts'
import { offerSignIn } from '../sign-in.ts'
import { confinement } from './lines.ts'

export interface Verdict {
  /** `new` has yet to be looked at, and `later` waits for its first launch. */
  readonly state: 'new' | 'guarded' | 'later' | 'refused' | 'aside'
  readonly wraps: boolean
  readonly text: string
}

export interface Task extends Foreseen {
  readonly job: Job
  readonly verdict: Verdict
  /** Leaves a changed launch for `review`. */
  readonly enqueue?: (home: Home) => Promise<unknown>
}

export interface Manner {
  readonly yes: boolean
  readonly sandbox: boolean
}

const AFTER_LAUNCH = 'wrapped; start the host, then run `toolward review`'

export function foresee(job: Job, machine: Machine, lock: Lock, config: Config): Task {
  const foreseen = launchOf(job.wrapped, machine, config)
  const { start, cwd, unknown, fault } = foreseen
  const task = (state: Verdict['state'], text: string, wraps = true): Task => ({
    ...foreseen,
    job,
    verdict: { state, wraps, text },
  })
  if (fault) return task('refused', `not wrapped: ${fault.message}`, false)
  const isKnown = approvalsOf(lock, job.wrapped.wrapper?.name ?? '').length > 0
  if (!start && isKnown && !needsEdit(job)) return task('guarded', 'guarded')
  if (!start) return task('later', `only the host has ${unknown.join(', ')}: ${AFTER_LAUNCH}`)

  const approval = admit(lock, start)?.approval
  // An approval that an administrator made, or one from before a logout, comes with no sign-in.
  if (approval && !(approval.authority && needsEdit(job))) return task('guarded', guardedAs(approval))
  if (job.idle && !approval) return task('later', `not started, as ${job.idle}: ${AFTER_LAUNCH}`)
  if (approval || !job.wasWrapped || !isKnown) return task('new', commandLine(start.launch))
  const slot = { kind: 'launch', server: start.name, launch: start.launch }
  return {
    ...task('refused', 'its launch changed since it was approved: run `toolward review`'),
    enqueue: (home) => putPending(home.db, slot, { ...attemptOf(start), cwd }),
  }
}

/** Nothing when the person leaves. */
export async function vet(home: Home, task: Task, manner: Manner): Promise<Verdict | undefined> {
  const { start, cwd } = task
  if (!start) return task.verdict
  try {
    return await inFolder(cwd, () => approve(home, start, task, manner))
  } catch (error) {
    const why = error instanceof Problem ? error.message : explain(error)
    // The host may have a way in that we lack, and a wrapper would take it away.
    if ('url' in start && error instanceof Problem && NO_WAY_IN.test(error.code))
      return { state: 'refused', wraps: false, text: `not wrapped: ${explain(error)}` }
    if (isRuledOut(error)) return { state: 'refused', wraps: true, text: `wrapped, not approved: ${explain(error)}` }
    return { state: 'later', wraps: true, text: `it did not start here (${why}): ${AFTER_LAUNCH}` }
  }
}

const NO_WAY_IN = /^(SIGN_IN_\w+|NO_OAUTH|NO_BROWSER|GRANT_REFUSED|URL_REFUSED|HEADER_INVALID|REDIRECT_REFUSED)$/

async function approve(home: Home, start: Start, task: Task, manner: Manner): Promise<Verdict | undefined> {
  const approved = admit(await home.lock.read(), start)?.approval
  if (approved) {
    if ('url' in start && approved.authority) await ensureSignIn(home, start, task, manner)
    return { state: 'guarded', wraps: true, text: guardedAs(approved) }
  }
  for (;;) {
    const proposal = await lookSignedIn(home, start, task, manner)
    if (proposal.isChange && (!manner.yes || proposal.blocking.length > 0)) showProposal(proposal)
    const outcome = await confirmProposal(home, proposal, manner.yes)
    if (outcome === 'left') return undefined
    if (outcome === 'blocked' || outcome === 'declined') {
      await putPending(home.db, { kind: 'proposal', server: start.name, launch: proposal.approval.launch }, proposal)
      const why = proposal.blocking[0] ? `a blocking finding (${proposal.blocking[0].id})` : 'you declined it'
      return { state: 'refused', wraps: true, text: `wrapped, not approved: ${why}. See \`toolward review\`` }
    }
    if (!proposal.unseen) return { state: 'guarded', wraps: true, text: guardedAs(proposal.approval) }
    // After a waiver of its code, a server has still to be started.
    if (proposal.blocking.length === 0)
      return { state: 'later', wraps: true, text: `only the host has ${task.unknown.join(', ')}: ${AFTER_LAUNCH}` }
  }
}

async function lookSignedIn(home: Home, start: Start, task: Task, manner: Manner): Promise<Proposal> {
  const look = (): Promise<Proposal> =>
    lookAt(home, start, { sandbox: manner.sandbox, mayFail: task.unknown.length > 0 })
  if (!('url' in start)) return look()
  const proposal = await look().catch((error: unknown) => {
    if (!hasCode(error, 'SIGN_IN_REQUIRED')) throw error
  })
  // Some servers list their tools to anyone, and want a sign-in only for a call.
  const mayWantOne =
    proposal?.approval.authority && start.headers.length === 0 && !signInHints(task.job.found.value).isOff
  if (proposal && !mayWantOne) return proposal
  return (await ensureSignIn(home, start, task, manner)) || !proposal ? look() : proposal
}

/** True when it took a new sign-in. */
async function ensureSignIn(home: Home, start: RemoteStart, { job }: Task, { yes }: Manner): Promise<boolean> {
  if (hasOwnAuthorization(start) || (await isSignedIn(home, start))) return false
  const { scopes, clientId } = signInHints(job.found.value)
  if (!yes && (await offerSignIn(home, start, scopes))) return true
  const client = clientId ? ` The host's own client goes under servers.${start.name}.oauth in toolward.yaml.` : ''
  const next = `Run \`${loginCommand(start, scopes)}\`, then protect again.${client}`
  throw new Problem('SIGN_IN_REQUIRED', 'it needs a sign-in', next)
}

function guardedAs(approval: Approval): string {
  return `guarded, ${confinement(areSandboxed([approval]))}, ${summaryOf(approval)}`
}
