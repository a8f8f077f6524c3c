const UNSEEN = /[\u{e0020}-\u{e007e}]+|[^\S \n]|(?!\n)[\p{C}\p{Default_Ignorable_Code_Point}\u2800]/gu
const PADDING = / {12,}|(?: *\n){4,}/g

/** Text as a person must see it: nothing acts on a terminal, and nothing hides or is pushed out of view. */
export function visible(text: string): string {
  return text.replace(UNSEEN, spell).replace(PADDING, (run) => {
    const lines = run.split('\n').length - 1
    return lines > 0 ? `⟨${lines} line breaks⟩\n` : `⟨${run.length} spaces⟩`
  })
}

/** The same on one line of bounded length, for a name or a log line. */
export function visibleLine(text: string, max = 200): string {
  const line = visible(text.slice(0, max)).replaceAll('\n', '⟨LF⟩')
  return text.length > max ? `${line}…` : line
}

/** JSON in which no character hides or acts on a terminal. */
export function safeJson(value: unknown, indent?: number): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
  return JSON.stringify(value, null, indent).replace(
    /(?![\n -~])[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu,
    (found) => found.split('').map(escape).join(''),
  )
}

function spell(character: string): string {
  const code = character.codePointAt(0) ?? 0
  // Tag characters mirror ASCII, and a model reads them as such.
  if (code > 0xe001f && code < 0xe007f)
    return `⟨tag ${character.replace(/./gu, (tag) => String.fromCodePoint(tag.codePointAt(0)! - 0xe0000))}⟩`
  if (code === 0x1b) return '⟨ESC⟩'
  if (code === 0x09) return '⟨TAB⟩'
  return `⟨U+${code.toString(16).toUpperCase().padStart(4, '0')}⟩`
}
