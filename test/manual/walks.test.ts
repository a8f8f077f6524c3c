// Runs the manual. The walks that need a package registry are run by test/real/manual.check.ts.
import { expect, test } from 'vitest'
import { registry } from '../artifacts/support/registry.ts'
import { scratch } from '../support/scratch.ts'
import { EXCUSED, excuses } from './excused.ts'
import { outline, STEPS, stepsOf } from './pages.ts'
import { OFFLINE, TO_TAKE, walk, walkOf, WALKS } from './walks/index.ts'

test.for(Object.keys(OFFLINE))('%s works as written', async (name, context) => {
  // A package name that a page made up must never be fetched from a real registry.
  const packages = await registry()
  await walk(name, context, { ...scratch({ ...packages.env }), packages })
})

test('every step has a walk or an excuse, and every walk and excuse has a step', () => {
  expect(TO_TAKE.filter((step) => !walkOf(step))).toEqual([])
  expect(new Set(TO_TAKE.map(walkOf))).toEqual(new Set(Object.keys(WALKS)))
  expect(EXCUSED.filter((excuse) => !STEPS.some((step) => excuses(excuse, step)))).toEqual([])
})

test('a block is found however it is fenced', () => {
  const page = '# A\n```sh\none\ntwo\n```\n## B c\n```yaml\n# no heading\n```\n- item\n  ~~~\n  three\n  ~~~\n'
  const steps = outline('page', page).blocks.flatMap(stepsOf)
  expect(steps.map(({ section, text }) => `${section} ${text.trim()}`)).toEqual([
    'page#a one',
    'page#a two',
    'page#b-c # no heading',
    'page#b-c three',
  ])
})
