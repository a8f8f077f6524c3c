// Reads docs/limits.md, so that every test takes its numbers from the page.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../../support/scratch.ts'

const SECOND = 1000
const TIMES = { s: SECOND, minute: 60 * SECOND, hour: 3600 * SECOND, day: 86_400 * SECOND }
const SIZES = { Ki: 2 ** 10, Mi: 2 ** 20 }

export const ROWS = readFileSync(join(ROOT, 'docs/limits.md'), 'utf8')
  .split('\n')
  .filter((line) => /^\| (?!Limit |-)/.test(line))
  .map((line) => {
    const [name, value, setting] = line.split(/ *\| */).slice(1)
    const [digits, unit = ''] = value.split(' ')
    const figure = Number(digits.replaceAll(',', ''))
    const time = TIMES[unit.replace(/(?<=.)s$/, '')]
    const amount = figure * (time ?? SIZES[unit.slice(0, 2)] ?? 1)
    return { name, digits, figure, amount, isTime: time !== undefined, setting: setting.replaceAll('`', '') }
  })

export function row(name) {
  const found = ROWS.find((each) => each.name === name)
  if (!found) throw new Error(`docs/limits.md has no row "${name}"`)
  return found
}

/** In bytes, characters, items or milliseconds. */
export const limit = (name) => row(name).amount

/** What `probe` gives at the limit and one past it, or for a time, a second short of it and a second past it. */
export async function around(name, probe) {
  const { amount, isTime } = row(name)
  const [under, over] = isTime ? [amount - SECOND, amount + SECOND] : [amount, amount + 1]
  return [await probe(under, 0), await probe(over, 1)]
}

/** For one thing that ages: what `probe` gives just before its time is up, and just after. */
export function aging(name, clock, probe, since = clock.now()) {
  return around(name, async (age) => {
    await clock.pass(since + age - clock.now())
    return probe()
  })
}

/** The config that gives a row's setting another value, for a limit whose default would take too long to reach. */
export function lowered(name, value, server = '') {
  return row(name)
    .setting.split('.')
    .reduceRight((inner, key) => ({ [key === 'NAME' ? server : key]: inner }), value)
}
