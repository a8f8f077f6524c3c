// Questions and progress in a terminal.
import { isCancel, multiselect, select } from '@clack/prompts'
import { Problem } from '../protocol/problem.ts'
import { visibleLine } from '../protocol/visible.ts'
import type { Choice } from '../review/reviewer.ts'
import { paint } from './style.ts'

const QUIET_MS = 700

export function hasTerminal(): boolean {
  return process.stdin.isTTY && process.stdout.isTTY
}

export function assertTerminal(what: string, next: string): void {
  if (!hasTerminal()) throw new Problem('NO_TERMINAL', `${what} needs a terminal`, next)
}

/** The id of the choice, which is the first until the person moves. Nothing when they cancel. */
export async function choose(message: string, choices: readonly Choice[]): Promise<string | undefined> {
  const answer = await select({ message: visibleLine(message), options: optionsOf(choices) })
  return isCancel(answer) ? undefined : answer
}

export async function chooseAny(message: string, choices: readonly Choice[]): Promise<string[]> {
  if (choices.length === 0) return []
  const answer = await multiselect({ message: visibleLine(message), options: optionsOf(choices), required: false })
  return isCancel(answer) ? [] : answer
}

/** Says what is going on, and for how long, once a step turns out to be slow. */
export async function withProgress<Result>(doing: string, work: Promise<Result>): Promise<Result> {
  if (!process.stderr.isTTY) return work
  const since = Date.now()
  const draw = (text: string): void => void process.stderr.write(`\r\x1b[K${text}\r`)
  const tick = (): void => draw(paint('dim', `${visibleLine(doing, 60)}… ${Math.round((Date.now() - since) / 1000)} s`))
  const timer = setInterval(tick, QUIET_MS)
  return work.finally(() => {
    clearInterval(timer)
    draw('')
  })
}

function optionsOf(choices: readonly Choice[]): { value: string; label: string }[] {
  return choices.map(({ id, label }) => ({ value: id, label: visibleLine(label, 300) }))
}
