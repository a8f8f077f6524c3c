// Decides a held call.
import { findApproval } from '../pins/approvals.ts'
import { DECISIONS, partOf, scopesOf } from '../policy/question.ts'
import { consequences, leaveAnswer, type Held } from '../store/held.ts'
import type { Decider } from './decider.ts'
import type { Reviewer } from './reviewer.ts'

const STALE_MS = 24 * 3_600_000

const CHOICES = [
  { id: 'once', label: 'Allow this call once' },
  { id: 'context', label: 'Allow it, and stop asking in this context' },
  { id: 'always', label: 'Allow it, and stop asking' },
]

export const callReviewer: Reviewer<Held> = async (home, { server, launch, detail: held, since }) => {
  if (Date.now() - since > STALE_MS || !findApproval(await home.lock.read(), server, launch)) return undefined
  const answer = (choice: string, decider: Decider): Promise<unknown> => {
    const decision = DECISIONS.find((one) => one === choice) ?? 'deny'
    return home.db.write(...consequences(held, launch, decision), ...leaveAnswer(held, { decision, ...decider }))
  }
  return {
    title: `A call to ${server} needs your approval`,
    parts: [partOf(held)],
    choices: scopesOf(held).length > 0 ? CHOICES : CHOICES.slice(0, 1),
    accept: answer,
    refuse: (decider) => answer('deny', decider),
  }
}
