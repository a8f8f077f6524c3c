// A running link saw definitions that are not the approved ones. Exactly what it saw is shown and pinned.
import type { Sightings } from '../link/withheld.ts'
import { findApproval } from '../pins/approvals.ts'
import { withPins } from '../pins/pins.ts'
import { amend } from './decider.ts'
import { describeChanges } from './definitions.ts'
import { blockingIn } from './proposal.ts'
import { approving, type Reviewer } from './reviewer.ts'

export const definitionsReviewer: Reviewer<Sightings> = async (home, entry) => {
  const lock = await home.lock.read()
  const approval = findApproval(lock, entry.server, entry.launch)
  if (!approval) return undefined
  const { pins, parts } = await describeChanges(lock, entry.server, approval.pins, entry.detail.seen)
  if (parts.length === 0) return undefined
  return {
    title: `${entry.server} changed since it was approved`,
    parts,
    choices: [approving(blockingIn(parts))],
    accept: () =>
      amend(home, entry, (now) => {
        const eras = now.eras.length > 0 ? now.eras : [...new Set(pins.flatMap((pin) => pin.eras))]
        return { ...now, eras, pins: withPins(now.pins, pins) }
      }),
  }
}
