// Decisions that a person makes unasked, in the terminal or the console.
import { Recorder } from '../audit/recorder.ts'
import { approvalsOf } from '../pins/approvals.ts'
import { Problem } from '../protocol/problem.ts'
import { removeGrant, type Grant } from '../store/grants.ts'
import type { Home } from '../store/home.ts'
import { addPause, EVERY_SERVER, listPauses, removePause } from '../store/pauses.ts'
import type { Decider } from './decider.ts'

export async function pause(home: Home, server: string, decider: Decider): Promise<void> {
  // A misspelt name must not look like a server stopped.
  if (server !== EVERY_SERVER && approvalsOf(await home.lock.read(), server).length === 0) {
    throw new Problem('NOT_APPROVED', `${server} is not approved`, 'Check the name, or leave it out to pause all.')
  }
  await Recorder.of(home.db).record({ event: 'pause', server, decision: 'pause', ...decider }, addPause(server))
}

/** Says whether it was paused. */
export async function resume({ db }: Home, server: string, decider: Decider): Promise<boolean> {
  const paused = (await listPauses(db)).map((one) => one.server)
  const isAll = server === EVERY_SERVER
  if (!isAll && paused.includes(EVERY_SERVER)) {
    throw new Problem('ALL_PAUSED', 'all servers are paused together', 'Run `toolward resume` without a name.')
  }
  if (isAll ? paused.length === 0 : !paused.includes(server)) return false
  await Recorder.of(db).record({ event: 'pause', server, decision: 'resume', ...decider }, removePause(server))
  return true
}

export function revokeGrant({ db }: Home, { id, server, label }: Grant, decider: Decider): Promise<void> {
  return Recorder.of(db).record(
    { event: 'grant', server, decision: 'revoke', reason: label, ...decider },
    removeGrant(id),
  )
}
