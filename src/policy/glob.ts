import { sep } from 'node:path'

/** `*` is any text, `?` one character, and `{a,b}` either. No regular expression, so no text can make it slow. */
export function matchesGlob(pattern: string, text: string): boolean {
  return alternatives(pattern).some((one) =>
    matchesSequence(one, text, '*', (want, found) => want === '?' || want === found),
  )
}

/** Whether the path is the pattern or lies below it, by whole segments. `**` is any number of them. */
export function containsPath(pattern: string, path: string): boolean {
  return alternatives(pattern).some((one) =>
    matchesSequence([...segments(one), '**'], segments(path), '**', matchesGlob),
  )
}

function segments(path: string): string[] {
  return path.split(sep).filter(Boolean)
}

export function alternatives(pattern: string): string[] {
  const group = /\{([^{}]*,[^{}]*)\}/.exec(pattern)
  if (!group?.[1]) return [pattern]
  return group[1].split(',').flatMap((choice) => alternatives(pattern.replace(group[0], () => choice)))
}

function matchesSequence(
  pattern: ArrayLike<string>,
  items: ArrayLike<string>,
  star: string,
  same: (want: string, found: string) => boolean,
): boolean {
  let next = 0
  let lastStar = -1
  let resume = 0
  for (let index = 0; index < items.length;) {
    const want = pattern[next]
    if (want === star) {
      lastStar = next++
      resume = index
    } else if (want !== undefined && same(want, items[index] ?? '')) {
      next++
      index++
    } else if (lastStar === -1) {
      return false
    } else {
      // Only the latest star ever needs to take one more item.
      next = lastStar + 1
      index = ++resume
    }
  }
  while (pattern[next] === star) next++
  return next === pattern.length
}
