import { expect, onTestFinished, test } from 'vitest'
import { drawField } from '../../src/cli/draw.ts'
import { changesIn } from '../../src/review/diff.ts'

test.each([
  ['a', 1],
  ['語', 2],
])("a long run of %s stays behind the gutter, within the terminal's width", (letter, columns) => {
  const before = process.stdout.columns
  onTestFinished(() => void (process.stdout.columns = before))
  process.stdout.columns = 80
  const counts = drawField({ label: 'text', after: letter.repeat(200) }).map((line) => line.split(letter).length - 1)
  expect(counts.reduce((sum, count) => sum + count)).toBe(200)
  expect(Math.max(...counts) * columns).toBeLessThanOrEqual(80 - 21)
})

test.each([
  ['notes@1.0.0', 'notes@1.1.0', 'notes@[1.0.0]{1.1.0}'],
  ['v2.0.0-rc.1.', 'v2.0.0-rc.2.', '[v2.0.0-rc.1]{v2.0.0-rc.2}.'],
  ['Reads a note.Then stops.', 'Reads a café.Then stops.', 'Reads a [note]{café}.Then stops.'],
])('a change from %s to %s is shown by whole words and versions', (before, after, shown) => {
  const runs = changesIn({ label: 'text', before, after })
  const marked = runs.map(({ text, change }) => (change === 'added' ? `{${text}}` : change ? `[${text}]` : text))
  expect(marked.join('')).toBe(shown)
})
