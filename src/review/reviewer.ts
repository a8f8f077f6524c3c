import type { Part } from '../pins/part.ts'
import type { Finding } from '../scan/finding.ts'
import type { Home } from '../store/home.ts'
import type { Pending } from '../store/pending.ts'
import type { Decider } from './decider.ts'

export interface Choice {
  readonly id: string
  readonly label: string
}

/** One waiting entry, as the terminal and the console both show it. */
export interface Sheet {
  readonly title: string
  readonly parts: readonly Part[]
  /** The ways to say yes. Refusing and leaving it for later are always offered too. */
  readonly choices: readonly Choice[]
}

/** A sheet with its effects, which act on what it shows. The queue records the decision and removes the entry. */
export interface Offer extends Sheet {
  /** `choice` is the id of one of the sheet's. */
  readonly accept: (choice: string, decider: Decider) => Promise<unknown>
  /** Without this, the same entry is not queued again. */
  readonly refuse?: (decider: Decider) => Promise<unknown>
}

/** Handles one kind of pending entry. It gives nothing for one that is out of date, which drops it. */
export type Reviewer<Detail = never> = (home: Home, entry: Pending<Detail>) => Promise<Offer | undefined>

/** The way to say yes to definitions, which is a waiver when any finding blocks. */
export function approving(blocking: readonly Finding[]): Choice {
  return blocking.length > 0
    ? { id: 'waive', label: 'Waive the blocking findings for this exact content, and approve' }
    : { id: 'approve', label: 'Approve' }
}
