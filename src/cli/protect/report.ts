// What `protect` says before and after its work.
import { join } from 'node:path'
import type { HostFile } from '../../hosts/file.ts'
import { beyondReach, rivalCopies } from '../../hosts/health.ts'
import { isTemporaryCopy } from '../../hosts/launcher.ts'
import type { Machine } from '../../hosts/places.ts'
import type { Server } from '../../hosts/servers.ts'
import { sharingOf, type Sharing } from '../../hosts/sharing.ts'
import { count } from '../../protocol/words.ts'
import { MARK, paint } from '../style.ts'
import { heading, reachLines, row, shortPath, troubleLine, widthOf } from './lines.ts'
import type { Verdict } from './vet.ts'

export interface Row extends Verdict {
  readonly found: Server
}

interface Ending {
  readonly files: readonly HostFile[]
  readonly written: readonly HostFile[]
  readonly machine: Machine
  readonly stateDir: string
  readonly dryRun?: boolean
}

const MARKS = { new: MARK.planned, guarded: MARK.good, later: MARK.waiting, refused: MARK.bad, aside: MARK.aside }
const CAUTIONS: Partial<Record<Sharing, string>> = {
  shared: "is shared, so it names `toolward` alone. Everyone who uses it needs Toolward on their host's PATH.",
  unknown: "now holds this machine's paths. If you put it under version control, protect it again.",
}

export function listing(rows: readonly Row[]): string {
  const width = widthOf(rows.map(({ found }) => found.name))
  const files = [...new Set(rows.map(({ found }) => found.file))]
  const block = (file: HostFile): string[] => [
    heading(file),
    ...rows
      .filter(({ found }) => found.file === file)
      .map((one) => row(MARKS[one.state], one.found.name, width, one.text)),
    '',
  ]
  return files.flatMap(block).join('\n')
}

export function closingLines(rows: readonly Row[], { files, written, machine, stateDir, dryRun }: Ending): string[] {
  if (rows.length === 0) return ['No MCP server was found. To protect a config kept elsewhere, give its path.']
  const cautions = written.flatMap((file) => {
    const caution = CAUTIONS[sharingOf(file, machine)]
    return caution ? [`${shortPath(file.path)} ${caution}`] : []
  })
  if (written.length > 0 && isTemporaryCopy())
    cautions.push("This Toolward is in npx's cache, which may be emptied. Install it, and protect again.")
  const notes = [
    ...cautions.map((caution) => `${MARK.waiting} ${caution}`),
    ...rivalCopies(files).map(troubleLine),
    ...reachLines(beyondReach(files.filter((file) => rows.some(({ found }) => found.file === file)))),
  ]
  if (dryRun) return [...notes, 'This was a dry run: nothing was started or changed.']

  const guarded = rows.filter(({ state }) => state === 'guarded').length
  const tally = paint('bold', `${guarded} of ${count(rows.length, 'server')} guarded.`)
  if (written.length === 0) return [...notes, `${tally} No config was changed.`]
  const hosts = new Intl.ListFormat('en-GB').format(
    new Set(written.map(({ dialect }) => (dialect.id === 'unknown' ? 'the host' : dialect.name))),
  )
  const undo = `\`toolward unprotect\` undoes this. Backups are in ${shortPath(join(stateDir, 'backups'))}.`
  return [...notes, `${tally} Restart ${hosts}.`, paint('dim', undo)]
}
