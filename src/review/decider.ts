// Who makes a decision, and how it takes effect.
import { userInfo } from 'node:os'
import { findApproval, withApproval } from '../pins/approvals.ts'
import type { Approval } from '../pins/lock.ts'
import { Problem } from '../protocol/problem.ts'
import type { Home } from '../store/home.ts'
import type { Pending } from '../store/pending.ts'

/** Who decides, and through what. */
export interface Decider {
  readonly by: string
  readonly via: 'terminal' | 'console' | 'host' | '--yes'
}

/** The person who typed this command. */
export function atTerminal(): Decider {
  return { by: userInfo().username, via: 'terminal' }
}

/** Changes the newest approval of a launch. `change` gives nothing when the decision no longer fits it. */
export function amend(
  home: Home,
  { server, launch }: Pick<Pending, 'server' | 'launch'>,
  change: (approval: Approval) => Approval | undefined,
): Promise<void> {
  return home.lock.update((lock) => {
    const approval = findApproval(lock, server, launch)
    const changed = approval && change(approval)
    if (!changed) throw stale(server)
    return withApproval(lock, server, changed)
  })
}

export function stale(server: string): Problem {
  return new Problem('REVIEW_STALE', `the approval of ${server} changed meanwhile`, 'Review it again.')
}
