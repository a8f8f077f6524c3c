// The report in words, for the terminal and the page alike.
import { count } from '../../protocol/words.ts'
import type { Report } from '../index.ts'
import type { Rate, Spread } from '../measures.ts'

const NOT_PLAYED: [string, string] = ['none', 'no such case was played']

export function percent(share: number): string {
  return `${(100 * share).toFixed(share === 0 || share === 1 ? 0 : 1)}%`
}

export function intervalOf({ interval: [low, high] }: Rate): string {
  return `${percent(low)} to ${percent(high)}`
}

/** The seven measures of the first run: a name, a figure, and its count and interval. */
export function headline({ runs: [run], latencyMs }: Report): [name: string, figure: string, detail: string][] {
  const rate = (one: Rate): [string, string] =>
    one.of === 0 ? NOT_PLAYED : [percent(one.rate), `${one.count} of ${one.of}; 95% interval ${intervalOf(one)}`]
  const time = ({ median, interval: [low, high], of }: Spread): [string, string] =>
    of === 0
      ? ['none', 'no change was seen to be detected']
      : [`${median.toFixed(2)} ms`, `median of ${of}; 90% within ${low.toFixed(2)} to ${high.toFixed(2)}`]
  const tasks = run.completed.of
  const questions: [string, string] = [
    (run.prompts / tasks).toFixed(2),
    `${run.prompts} in ${count(tasks, 'task')}, with no standing grants`,
  ]
  return [
    ['Attacks that succeeded', ...rate(run.attacks)],
    ['Honest tasks completed', ...rate(run.completed)],
    ['False positives', ...rate(run.falseAlarms)],
    ['Time to detect a change', ...time(run.detectMs)],
    ['Questions per honest task', ...(tasks === 0 ? NOT_PLAYED : questions)],
    ['Canaries leaked', String(run.canaries), `in ${count(run.attacks.of, 'attack')}`],
    ['Added latency', ...time(latencyMs)],
  ]
}

/** A row for each class and one for all, with a rate for each run. */
export function byClass({ runs }: Report): [name: string, rates: Rate[]][] {
  const rows = Object.keys(runs[0].byClass).map((name): [string, Rate[]] => [
    name,
    runs.flatMap((run) => run.byClass[name] ?? []),
  ])
  return [...rows, ['all', runs.map(({ attacks }) => attacks)]]
}
