// Admit: only an approved launch is started.
import { basename } from 'node:path'
import { approvalsOf, findApproval } from '../pins/approvals.ts'
import type { RemoteStart, Start } from '../pins/launch.ts'
import type { Approval, Lock } from '../pins/lock.ts'
import { isEarlierSpelling } from '../pins/placeholders.ts'

export interface Admitted {
  /** What to start, which may name the program or a path more exactly than the host did. */
  readonly start: Start
  readonly approval: Approval
}

export function admit(lock: Lock, asked: Start): Admitted | undefined {
  const starts = spellingsOf(asked).flatMap((start) => [start, ...withApprovedPrograms(lock, start)])
  for (const start of starts) {
    const approval = findApproval(lock, start.name, start.launch)
    if (approval) return { start, approval }
  }
  for (const approval of approvalsOf(lock, asked.name)) {
    const start = starts.find(({ launch }) => isEarlierSpelling(approval.launch, launch))
    // Grants and records name a launch as the lock spells it.
    if (start) return { start: { ...start, launch: approval.launch } as Start, approval }
  }
  return undefined
}

/** With its launch as the lock spells it, if it is approved. */
export function asApproved(lock: Lock, asked: RemoteStart): RemoteStart {
  return (admit(lock, asked)?.start ?? asked) as RemoteStart
}

/** A host leaves `~` as it is. What starts is the spelling that was approved, so the server gets no other text. */
export function spellingsOf(asked: Start): Start[] {
  return 'url' in asked || !asked.expanded ? [asked] : [asked, { ...asked, ...asked.expanded }]
}

/** A bare `node` means the `node` that was approved, whatever comes first on this host's PATH. */
function withApprovedPrograms(lock: Lock, asked: Start): Start[] {
  if ('url' in asked || !asked.byName) return []
  return approvalsOf(lock, asked.name).flatMap(({ launch }) => {
    if ('url' in launch || basename(launch.command) !== basename(asked.command)) return []
    return { ...asked, command: launch.command, launch: { ...asked.launch, command: launch.command } }
  })
}
