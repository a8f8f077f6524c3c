import { diffArrays } from 'diff'
import type { Field } from '../pins/part.ts'
import { visible } from '../protocol/visible.ts'

/** Past this many edits a word diff is slow, and no easier to read than both texts whole. */
const MAX_EDITS = 500
/** A version such as 1.2.0-rc.1, a word, a run of blanks, or any one character. */
const TOKEN = /v?\d+(?:\.\d+){1,8}\w*(?:[-+.]\w+){0,8}|[\p{Script=Latin}\d_]+|[^\S\n]+|./gsu

export interface Change {
  readonly text: string
  readonly change?: 'added' | 'removed'
}

/** A field's text, made visible, in runs that were kept, added or removed. */
export function changesIn({ before, after = '' }: Field): Change[] {
  if (before === undefined) return [{ text: visible(after) }]
  const [old, now] = [wordsOf(before), wordsOf(after)]
  const changes = diffArrays(old, now, { maxEditLength: MAX_EDITS }) ?? [
    { value: old, removed: true, added: false },
    { value: now, removed: false, added: true },
  ]
  return changes.map(({ value, added, removed }) => ({
    text: value.join(''),
    change: added ? 'added' : removed ? 'removed' : undefined,
  }))
}

function wordsOf(text: string): string[] {
  return visible(text).match(TOKEN) ?? []
}
