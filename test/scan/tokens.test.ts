import fc from 'fast-check'
import { expect, test } from 'vitest'
import { FORMATS } from '../../src/scan/secret-formats.ts'
import { tokenize } from '../../src/scan/tokens.ts'

function wordsOf(text) {
  const { count, starts, ends, odd, oddCount } = tokenize(text)
  const all = Array.from({ length: count }, (_, word) => text.slice(starts[word], ends[word]))
  return { all, odd: Array.from(odd.subarray(0, oddCount), (word) => all[word]) }
}

test('only odd words are read for secrets, and every format starts with one', () => {
  for (const cue of FORMATS.flatMap(({ cues }) => cues))
    expect(wordsOf(`see ${cue}${'a'.repeat(16)} for more`).odd[0], cue).toBe(wordsOf(`${cue}${'a'.repeat(16)}`).all[0])
})

test.each([
  ['plain words, in any script', 'one, two. три 四五 six', ['six']],
  [
    'a capital, a digit and a long word',
    `One t2o ${'e'.repeat(16)} ${'e'.repeat(15)} end`,
    ['One', 't2o', 'e'.repeat(16), 'end'],
  ],
  ['words that are tied to the next', 'db://me pwd = x end', ['db', 'pwd', 'end']],
  ['a word with a hidden character', 'pass\u200bword and end', ['pass\u200bword', 'end']],
  ['no word at all', ' - ', []],
])('odd words: %s', (_, text, odd) => expect(wordsOf(text).odd).toEqual(odd))

test('words are the runs of letters and digits, and each ideograph', () => {
  const text = fc.string({ unit: fc.constantFrom(...'aZ9é中文 .-\n'.split('')) })
  const agrees = (one) => {
    expect(wordsOf(one).all).toEqual(one.match(/[中文]|[aZ9é]+/g) ?? [])
  }
  fc.assert(fc.property(text, agrees), { seed: 2027, numRuns: 2000 })
})
