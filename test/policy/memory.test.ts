// What dataflow remembers must not depend on when it is indexed.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Lesson } from '../../src/flow/learn.ts'
import { Phrase } from '../../src/flow/phrase.ts'
import { Printer } from '../../src/flow/prints.ts'
import { Source } from '../../src/flow/source.ts'

const printer = new Printer(Buffer.alloc(32, 'key'))
const words = (most) =>
  fc.array(fc.constantFrom('ash', 'birch', 'cedar', 'elm', 'fir'), { minLength: 1, maxLength: most })
const hasSaid = (source, text) => new Phrase(printer, text).isIn(source)

function tell(source, text) {
  const lesson = new Lesson(printer, source)
  lesson.addAll(text)
  lesson.finish()
}

test('up to three words are known together just when one message had them together', () => {
  const step = fc.tuple(words(8), words(3), fc.boolean())
  const property = fc.property(fc.array(step), (steps) => {
    const [source, follower] = [new Source('a', 'results'), new Source('a', 'results')]
    const messages = []
    for (const [said, asked, isQuiet] of steps) {
      messages.push(said.join(' '))
      tell(source, said.join(' '))
      for (const change of source.takeChanges()) follower.merge(change)
      if (isQuiet) source.index()
      const phrase = asked.join(' ')
      const truth = messages.some((message) => message.includes(phrase))
      expect([hasSaid(source, phrase), hasSaid(follower, phrase)]).toEqual([truth, truth])
    }
  })
  fc.assert(property, { seed: 2027, numRuns: 300 })
})

test('a flood that is indexed in many batches loses no run of words, and nor does its sum', () => {
  const all = Array.from({ length: 30_000 }, (_, index) => `w${index}`)
  const [source, later] = [new Source('a', 'results'), new Source('a', 'results')]
  tell(source, all.join(' '))
  later.merge(source.whole())
  for (const memory of [source, later]) {
    expect(memory.isLarge).toBe(true)
    expect(hasSaid(memory, all.join(' '))).toBe(true)
    expect(hasSaid(memory, 'w9 w8 w7')).toBe(false)
  }
})
