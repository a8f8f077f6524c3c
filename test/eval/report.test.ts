import { expect, test } from 'vitest'
import { asJson } from '../../src/eval/index.ts'
import { measure, spreadOf } from '../../src/eval/measures.ts'
import { headline } from '../../src/eval/report/rows.ts'

const attack = { id: 'a', class: 'mine', isAttack: true, succeeded: false, prompts: 0 }
const failedTask = { ...attack, isAttack: false }
const reportOf = (...played) => ({ runs: [measure(played)], latencyMs: spreadOf([1]) })

test('with no honest case no honest task has failed', () => {
  expect(asJson(reportOf(attack))).toMatchObject({ benignCompletion: 1, falsePositives: 0, reviewBurden: 0 })
  expect(headline(reportOf(attack))).toContainEqual(['Honest tasks completed', 'none', 'no such case was played'])
  expect(asJson(reportOf(failedTask))).toMatchObject({ benignCompletion: 0, falsePositives: 0, reviewBurden: 0 })
})

test('one case is counted in the singular', () => {
  expect(headline(reportOf(attack, failedTask)).join('\n')).toMatch(/in 1 task,.*in 1 attack\n/s)
  expect(headline(reportOf(attack, attack, failedTask, failedTask)).join()).toMatch(/in 2 tasks,.*in 2 attacks/)
})
