import { InvalidArgumentError, type Command } from 'commander'

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 }

/** Adds the options that make up a `Filter`. */
export function withFilters(command: Command): Command {
  return command
    .option('--server <name>', "only this server's")
    .option('--tool <name>', "only this tool's")
    .option('--user <name>', "only this user's")
    .option('--context <name>', 'only in this context')
    .option('--trace <id>', 'only in this trace; the start of the id will do', parseTrace)
    .option('--since <when>', 'an age such as 30m, 12h or 7d, or a date and time', (text) => parseTime(text, '00:00'))
    .option('--until <when>', 'the same, for the end; a date alone includes that day', (text) =>
      parseTime(text, '24:00'),
    )
}

export function parseTrace(text: string): string {
  if (!/^[\da-f]{4,32}$/i.test(text)) throw new InvalidArgumentError('Give from 4 to 32 hexadecimal digits.')
  return text
}

function parseTime(given: string, timeOfDay: string): number {
  const text = given.trim()
  const [, amount, unit = ''] = /^(\d{1,9}(?:\.\d+)?) ?([smhdw])$/i.exec(text) ?? []
  if (amount) return Math.round(Date.now() - Number(amount) * UNIT_MS[unit.toLowerCase()]!)
  // Alone, a date would be read as UTC, while a date with a time is read as local.
  const time = /^\d{4}-\d\d-\d\d/.test(text)
    ? Date.parse(text.length === 10 ? `${text}T${timeOfDay}` : text)
    : Number.NaN
  if (Number.isNaN(time)) throw new InvalidArgumentError('Give an age such as 12h, or a time such as 2027-01-31T09:00.')
  return time
}
