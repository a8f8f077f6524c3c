import { InvalidArgumentError, type Command } from 'commander'
import { hasCode } from '../protocol/problem.ts'

/** What each file in commands/ exports as `define`. The file's name is the command's. */
export type Define = (command: Command) => void

export const EXIT = { fine: 0, found: 1, failed: 2 } as const

export function isRuledOut(error: unknown): boolean {
  return hasCode(error, 'MANAGED') || hasCode(error, 'FORBIDDEN')
}

/** What an administrator rules out is a refusal. Any other error is a job not done. */
export function exitFor(error: unknown): number {
  return isRuledOut(error) ? EXIT.found : EXIT.failed
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`
}

/** Reads an option that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}

/** Reads an option that is a whole number within bounds. */
export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`)
  }
}
