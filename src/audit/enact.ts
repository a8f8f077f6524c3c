import { explain } from '../protocol/problem.ts'
import type { Home } from '../store/home.ts'
import type { Entry } from './record.ts'
import { Recorder } from './recorder.ts'

/** The lock and the store share no transaction, so the record goes first: nothing is allowed without one. */
export async function enact({ db }: Home, entry: Entry, effect: () => Promise<unknown>): Promise<void> {
  const recorder = Recorder.of(db)
  await recorder.record(entry)
  try {
    await effect()
  } catch (error) {
    // The person needs the first error, not that of its record.
    await recorder.record({ ...entry, decision: 'failed', reason: explain(error) }).catch(() => {})
    throw error
  }
}
