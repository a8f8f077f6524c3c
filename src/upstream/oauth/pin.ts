// A server's authority in the lock, and a change to it in the review queue.
import { enact } from '../../audit/enact.ts'
import { Recorder } from '../../audit/recorder.ts'
import { findApproval, launchId, withApproval } from '../../pins/approvals.ts'
import { covers, widened, type Authority } from '../../pins/authority.ts'
import type { Launch } from '../../pins/launch.ts'
import { hasCode } from '../../protocol/problem.ts'
import type { Home } from '../../store/home.ts'
import { clearSlot, listPending, putPending, type Slot } from '../../store/pending.ts'

interface Server {
  readonly name: string
  readonly launch: Launch
}

/** Widens an existing approval. */
export function pinAuthority(home: Home, { name, launch }: Server, authority: Authority): Promise<void> {
  return home.lock.update((lock) => {
    const approval = findApproval(lock, name, launch)
    return approval
      ? withApproval(lock, name, { ...approval, authority: widened(approval.authority, authority) })
      : lock
  })
}

/** Pins what a person agreed to by signing in. */
export async function settleAuthority(home: Home, server: Server, authority: Authority): Promise<void> {
  const entry = { event: 'approval', server: server.name, decision: 'approve', reason: 'sign-in', ...authority }
  const pinned = findApproval(await home.lock.read(), server.name, server.launch)?.authority
  try {
    await enact(home, entry, () => pinAuthority(home, server, authority))
  } catch (error) {
    // An administrator's approval that left the scopes open stays so.
    if (hasCode(error, 'MANAGED') && covers(pinned, authority)) return
    throw error
  }
  await home.db.write(clearSlot(slot(server)))
}

export async function holdAuthority(home: Home, server: Server, authority: Authority): Promise<void> {
  if (!(await putPending(home.db, slot(server), authority))) return
  await Recorder.of(home.db).record({ event: 'authority', server: server.name, decision: 'hold', ...authority })
}

export async function heldAuthority(home: Home, { name, launch }: Server): Promise<Authority | undefined> {
  const entry = (await listPending(home.db)).find(
    (each) => each.kind === 'authority' && each.server === name && launchId(each.launch) === launchId(launch),
  )
  return entry?.detail as Authority | undefined
}

function slot({ name, launch }: Server): Slot {
  return { kind: 'authority', server: name, launch }
}
