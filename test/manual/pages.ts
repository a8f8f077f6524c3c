// The manual's pages, and the steps that their fenced blocks ask a reader to take.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'yaml'
import { ROOT } from '../support/scratch.ts'

export const PAGES = [
  'README.md',
  'SECURITY.md',
  ...readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
]

export const textOf = (page) => readFileSync(join(ROOT, page), 'utf8').replaceAll('\r\n', '\n')

/** The anchors of a page's headings, and its blocks, each with the `section` that it stands in. */
export function outline(page, source = textOf(page)) {
  const [anchors, blocks] = [[], []]
  const parts = /^#+ (?<title>.*)|^[ >]*(?<fence>`{3,}|~{3,})(?<language>.*)\n(?<text>[^]*?)^[ >]*\k<fence>/gm
  for (const { title, language, text } of [...source.matchAll(parts)].map(({ groups }) => groups)) {
    if (title === undefined) blocks.push({ page, section: `${page}#${anchors.at(-1)}`, language, text })
    else
      anchors.push(
        title
          .toLowerCase()
          .replace(/[^\w -]/g, '')
          .replaceAll(' ', '-'),
      )
  }
  return { anchors, blocks }
}

/** Each line of shell is a step, and so is each step of a workflow. Any other block is one. */
export function stepsOf(block) {
  const command = (text) => ({ ...block, language: 'sh', text: text.trim() })
  if (block.language === 'sh') return block.text.split('\n').filter(Boolean).map(command)
  if (block.language !== 'yaml' || !/^jobs:/m.test(block.text)) return [block]
  const { jobs } = parse(block.text)
  return Object.values(jobs).flatMap(({ steps }) => steps.map(({ run, uses }) => command(run ?? `uses: ${uses}`)))
}

export const STEPS = PAGES.flatMap((page) => outline(page).blocks).flatMap(stepsOf)
