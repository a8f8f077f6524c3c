// What the manual's prose refers to exists: files, headings, commands and options.
import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { ROOT, scratch } from '../support/scratch.ts'
import { outline, PAGES, STEPS, textOf } from './pages.ts'

test.for(PAGES)('%s: every link leads somewhere', (page) => {
  for (const [link, file, anchor] of textOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
    const target = file ? join(dirname(page), file) : page
    expect(existsSync(join(ROOT, target)), link).toBe(true)
    if (anchor) expect(outline(target).anchors, link).toContain(anchor)
  }
  if (page.startsWith('docs/')) expect(textOf('README.md')).toContain(`](${page})`)
})

test('every command and option that is shown exists, and every command has examples', async () => {
  const user = scratch()
  const helps = new Map()
  const helpOf = async (...words) => {
    if (!helps.has(words.join())) helps.set(words.join(), (await user.cli([...words, '--help'])).stdout)
    return helps.get(words.join())
  }
  const commands = (await helpOf()).match(/(?<=^ {2})[a-z][\w-]+/gm).filter((name) => name !== 'help')
  for (const command of commands) expect(await helpOf(command)).toContain('Examples:')

  const shown = [
    ...STEPS.map(({ text }) => text),
    ...PAGES.flatMap((page) => textOf(page).match(/(?<=`)toolward [^`\n]+/g) ?? []),
    ...helps.values(),
  ]
  for (const [line, command, rest] of shown.join('\n').matchAll(/^ *toolward ([a-z][\w-]*)(.*)/gm)) {
    expect(commands, line).toContain(command)
    const words = rest
      .replace(/'[^']*'/g, '')
      .split(/ (?:--|#|\|)(?: |$)/)[0]
      .trim()
      .split(/\s+/)
    const help =
      (await helpOf(command)) +
      (/^Commands:/m.test(await helpOf(command)) ? await helpOf(command, /^\w/.test(words[0]) ? words[0] : 'list') : '')
    for (const option of words.filter((word) => /^--\w/.test(word)))
      expect(help, line).toMatch(new RegExp(`^ +(-\\w, )?${option}\\b`, 'm'))
  }
})
