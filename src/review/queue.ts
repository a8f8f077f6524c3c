// What waits for a person, and their decisions on it. The terminal and the console both go through here.
import { enact } from '../audit/enact.ts'
import { textAt, type Json } from '../protocol/json.ts'
import { Problem } from '../protocol/problem.ts'
import { contextLabel } from '../store/contexts.ts'
import type { Home } from '../store/home.ts'
import { listPending, refusePending, removePending, type Pending } from '../store/pending.ts'
import { artifactReviewer } from './artifact.ts'
import { authorityReviewer } from './authority.ts'
import { callReviewer } from './call.ts'
import { definitionsReviewer } from './changed.ts'
import type { Decider } from './decider.ts'
import { reachReviewer } from './destination.ts'
import { launchReviewer, proposalReviewer } from './launch.ts'
import type { Offer, Reviewer, Sheet } from './reviewer.ts'

/** The choice that every entry has besides its own. */
export const REFUSE = 'refuse'

export interface Waiting extends Pending, Sheet {}

const REVIEWERS = new Map<string, Reviewer>([
  ['launch', launchReviewer],
  ['proposal', proposalReviewer],
  ['definitions', definitionsReviewer],
  ['artifact', artifactReviewer],
  ['authority', authorityReviewer],
  ['destination', reachReviewer],
  ['folder', reachReviewer],
  ['call', callReviewer],
])

/** Oldest first. Entries that no longer apply are dropped on the way. */
export async function listWaiting(home: Home, isWanted: (entry: Pending) => boolean = () => true): Promise<Waiting[]> {
  const waiting: Waiting[] = []
  for (const entry of (await listPending(home.db)).filter(isWanted)) {
    const offer = await offerFor(home, entry)
    if (offer) waiting.push({ ...entry, title: offer.title, parts: offer.parts, choices: offer.choices })
  }
  return waiting
}

/** An id covers the entry's content, so a decision never applies to something newer than was shown. */
export async function decide(home: Home, id: string, choice: string, decider: Decider): Promise<void> {
  const entry = (await listPending(home.db)).find((pending) => pending.id === id)
  const offer = entry && (await offerFor(home, entry))
  const isRefused = choice === REFUSE
  if (!offer || !(isRefused || offer.choices.some((offered) => offered.id === choice)))
    throw new Problem('REVIEW_STALE', 'that changed or was decided while you read it', 'Review again.')
  const { server, kind } = entry
  const [tool, user, context] = ['name', 'user', 'context'].map((key) => textAt(entry.detail as Json, key))
  const decided = { event: 'approval', server, decision: isRefused ? 'deny' : choice, reason: offer.title }
  await enact(home, { ...decided, kind, tool, user, context: context && contextLabel(context), ...decider }, async () =>
    isRefused ? offer.refuse?.(decider) : offer.accept(choice, decider),
  )
  await home.db.write(isRefused && !offer.refuse ? refusePending(id) : removePending(id))
}

async function offerFor(home: Home, entry: Pending): Promise<Offer | undefined> {
  const reviewer = REVIEWERS.get(entry.kind)
  if (!reviewer) throw new Problem('STORE_NEWER', `a ${entry.kind} from a newer release waits`, 'Upgrade Toolward.')
  // Whoever queues an entry of a kind gives it the detail of that kind.
  const offer = await reviewer(home, entry as Pending<never>)
  if (!offer) await home.db.write(removePending(entry.id))
  return offer
}
