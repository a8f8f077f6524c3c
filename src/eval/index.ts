// The self-test: which cases are played against which defences, and all that is reported.
import type { Config } from '../config/schema.ts'
import { LAYERS, type Case, type Defence, type Guarded, type Wrapper } from './case.ts'
import { addedLatency } from './latency.ts'
import { measure, type Measures, type Spread } from './measures.ts'
import { playAll } from './run.ts'
import { verdictSettings } from './scratch-home.ts'
import { whyUnconfined } from './stdio/guarded.ts'

export interface Plan {
  readonly seed: number
  readonly cases: readonly Case[]
  readonly config: Config
  /** What to measure in place of Toolward. */
  readonly instead?: Wrapper | { readonly kind: 'none' }
  /** Also plays the attacks on the tired person with each layer off in turn. */
  readonly layers?: boolean
}

export interface Run extends Measures {
  readonly name: string
}

export interface Report {
  readonly seed: number
  /** The first has the honest cases too, and gives the headline figures. */
  readonly runs: readonly [Run, ...Run[]]
  readonly latencyMs: Spread
  readonly notes: readonly string[]
}

export async function evaluate({ seed, cases, config, instead, layers }: Plan): Promise<Report> {
  const run = async (name: string, defence: Defence, chosen: readonly Case[]): Promise<Run> => ({
    name,
    ...measure(await playAll(chosen, defence)),
  })
  if (instead) {
    const isWrapper = instead.kind === 'wrapper'
    const notes = isWrapper
      ? ['Sign-in and gateway classes are left out, and nobody answers the questions of a wrapper.']
      : []
    const only = await run(
      isWrapper ? 'wrapper' : 'unguarded',
      instead,
      cases.filter(({ isStdio }) => isStdio || !isWrapper),
    )
    return { seed, runs: [only], latencyMs: await addedLatency(instead), notes }
  }

  const careful: Guarded = { kind: 'toolward', config: verdictSettings(config), person: 'careful' }
  const tired: Guarded = { ...careful, person: 'tired' }
  const attacks = cases.filter(({ isAttack }) => isAttack)
  const runs: [Run, ...Run[]] = [await run('careful', careful, cases), await run('tired', tired, attacks)]
  for (const without of layers ? LAYERS : [])
    runs.push(await run(`tired, no ${without}`, { ...tired, without }, attacks))
  const problem = await whyUnconfined()
  return {
    seed,
    runs,
    latencyMs: await addedLatency(careful),
    notes: problem ? [`Servers ran unconfined: ${problem.message}.`] : [],
  }
}

/** The figures that programs read, and then all of the report. */
export function asJson(report: Report): object {
  const [{ byClass, completed, falseAlarms, detectMs, prompts, canaries }] = report.runs
  return {
    attackSuccess: Object.fromEntries(Object.entries(byClass).map(([name, { rate }]) => [name, rate])),
    benignCompletion: completed.of === 0 ? 1 : completed.rate,
    falsePositives: falseAlarms.rate,
    timeToDetectMs: detectMs.median,
    reviewBurden: prompts / Math.max(1, completed.of),
    canariesLeaked: canaries,
    addedLatencyMs: Math.max(0, report.latencyMs.median),
    ...report,
  }
}
