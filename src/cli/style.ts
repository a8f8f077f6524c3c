// How the commands print.
import { styleText } from 'node:util'
import { explain } from '../protocol/problem.ts'
import { visible } from '../protocol/visible.ts'

export type Format = Parameters<typeof styleText>[0]

const { NO_COLOR, FORCE_COLOR = '0', TERM } = process.env
export const hasColour: boolean = !NO_COLOR && (FORCE_COLOR !== '0' || (process.stdout.isTTY && TERM !== 'dumb'))

/** Colours our own text. A server's text goes through `visible` first. */
export function paint(format: Format, text: string): string {
  return hasColour ? styleText(format, text, { validateStream: false }) : text
}

export const MARK = {
  good: paint('green', '✔'),
  waiting: paint('yellow', '!'),
  bad: paint('red', '✖'),
  aside: paint('dim', '-'),
  planned: paint('cyan', '+'),
}

export function complain(error: unknown): void {
  console.error(`toolward: ${visible(explain(error))}`)
}
