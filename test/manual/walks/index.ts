// A walk takes every step of a page, or of one section. A section's own walk comes before its page's.
import { expect } from 'vitest'
import { EXCUSED, excuses } from '../excused.ts'
import { STEPS } from '../pages.ts'
import { readerOf } from '../reader.ts'
import { AUDIT } from './audit.ts'
import { CHECKS } from './checks.ts'
import { GATEWAY } from './gateway.ts'
import { LIBRARY } from './library.ts'
import { LOCAL } from './local.ts'
import { REGISTRY } from './registry.ts'
import { REMOTE } from './remote.ts'

export const OFFLINE = { ...LOCAL, ...CHECKS, ...REMOTE, ...AUDIT, ...GATEWAY, ...LIBRARY }
export const WALKS = { ...OFFLINE, ...REGISTRY }

export const walkOf = (step) => [step.section, step.page].find((name) => name in WALKS)
export const TO_TAKE = STEPS.filter((step) => !EXCUSED.some((excuse) => excuses(excuse, step)))

export async function walk(name, context, user) {
  const steps = TO_TAKE.filter((step) => walkOf(step) === name)
  await WALKS[name](readerOf(context, user, steps))
  expect(steps, 'steps that the walk did not take').toEqual([])
}
