// The look that protect, unprotect and status share: a heading for each file, and a row for each server.
import { homedir } from 'node:os'
import { sep } from 'node:path'
import type { Trouble } from '../../hosts/health.ts'
import { visibleLine } from '../../protocol/visible.ts'
import { MARK, paint } from '../style.ts'

const NAME_WIDTH = 40

export function shortPath(path: string): string {
  return visibleLine(path.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path, 4096)
}

export function heading({ dialect, path }: { dialect: { name: string }; path: string }): string {
  return `${paint('bold', dialect.name)}  ${paint('dim', shortPath(path))}`
}

export function widthOf(names: readonly string[]): number {
  return Math.max(0, ...names.map((name) => visibleLine(name, NAME_WIDTH).length))
}

export function row(mark: string, name: string, width: number, text: string): string {
  return `  ${mark} ${visibleLine(name, NAME_WIDTH).padEnd(width)}  ${visibleLine(text, 1000)}`
}

export function confinement(sandboxed: boolean | null): string {
  return sandboxed === null ? 'remote' : sandboxed ? 'sandboxed' : 'NOT sandboxed'
}

export function troubleLine({ level, message, fix }: Trouble): string {
  const sentence = visibleLine(`${message.charAt(0).toUpperCase()}${message.slice(1)}.`, 2000)
  return `${level === 'problem' ? MARK.bad : MARK.waiting} ${sentence}${fix && `\n  ${visibleLine(fix, 2000)}`}`
}

export function reachLines(beyond: readonly { host: string; what: string }[]): string[] {
  return beyond.map(({ host, what }) => paint('dim', `Out of reach in ${host}: ${what}`))
}
