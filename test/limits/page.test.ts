// Holds docs/limits.md to the settings, and every row of it to a test.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { parseConfig } from '../../src/config/parse.ts'
import { row, ROWS } from './support/page.ts'

const textOf = (file) => readFileSync(join(import.meta.dirname, file), 'utf8')

/** Rows whose pair of cases is in another folder, under a title that gives the value. */
const ELSEWHERE = {
  'Open requests of a host': ['../core/bad-input.test.ts', '# requests may be open, and one more is refused'],
  'Pages of a list': ['../core/bad-input.test.ts', 'a list of # pages is read'],
}

/** Node enforces this one by a clock that a test cannot move. */
const UNTESTED = ['Time for a request to arrive']

test('every row has a name of its own, and a test', () => {
  const names = ROWS.map(({ name }) => name)
  expect(names).toEqual([...new Set(names)])
  const tests = readdirSync(import.meta.dirname).filter((file) => file.endsWith('.test.ts'))
  const uses = tests
    .map(textOf)
    .join()
    .matchAll(/\b(?:around|aging|limit|lowered)\(\s*(['"])(.+?)\1[,)]/g)
  const tested = new Set([...UNTESTED, ...Object.keys(ELSEWHERE), ...Array.from(uses, (use) => use[2])])
  expect(names.filter((name) => !tested.has(name))).toEqual([])
  for (const [name, [file, title]] of Object.entries(ELSEWHERE))
    expect(textOf(file)).toContain(title.replace('#', row(name).digits))
})

test.for(ROWS.filter(({ setting }) => setting))('the default of $setting', async ({ setting, figure, amount }) => {
  const config = await parseConfig('{ servers: { NAME: {} }, serve: { signIn: {} } }', 'toolward.yaml')
  const keys = setting.split('.')
  const section = keys.slice(0, -1).reduce((outer, key) => outer[key], config)
  const documented = setting.endsWith('Bytes') ? amount : figure
  expect(section[keys.at(-1)]).toBe(Number.isNaN(documented) ? undefined : documented)
})
