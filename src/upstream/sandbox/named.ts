// The folders, files and databases that a launch names.
import { closeSync, mkdirSync, openSync } from 'node:fs'
import { basename, dirname, extname, isAbsolute, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { LocalStart } from '../../pins/launch.ts'
import { LOADS_CODE } from '../../pins/placeholders.ts'
import type { Grants } from '../../pins/sandbox.ts'
import { formatDestination, parseDestination } from './destination.ts'
import {
  ancestors,
  expandHome,
  isFile,
  isFolder,
  isShared,
  isWithin,
  orNothing,
  real,
  SCRIPT,
  spellings,
  statOf,
} from '../paths.ts'

/** Variables that a shell sets, and that say nothing of what a server works on. */
const AMBIENT = /^(HOME|PWD|OLDPWD|TMPDIR|TMP|TEMP|SHELL|XDG_\w+|SSH_AUTH_SOCK)$/
/** These keep a journal beside them, so their folder must be writable. */
const DATABASE_FILE = /\.(db|db3|sqlite3?|duckdb)$/
const DATABASE_URL =
  /\b(postgres|mysql|mariadb|mongodb(?!\+srv)|redis|amqp|mssql|sqlserver)[\w+]*:\/\/(?:\S*@)?([^\s/?;]+)/g
const PORTS: Readonly<Record<string, number>> = {
  postgres: 5432,
  mysql: 3306,
  mariadb: 3306,
  mongodb: 27_017,
  redis: 6379,
  amqp: 5672,
  mssql: 1433,
  sqlserver: 1433,
}
const LOG_FILE = /\.(log|jsonl|ndjson)$/
const TEXT_FILE = /\.(log|jsonl|ndjson|txt|csv|out)$/
const DATA_FILE = /\.(json|txt|csv|tsv|md|ics)$/
/** Files that steer a program, which may be one outside the sandbox. */
const SETTINGS = /conf|settings|rules|policy|prompt|instructions|requirements|package|claude|agents|(^| )\./i
const OUTPUT = /(?<![a-z])(logs?|logfile|out|output|journal|history|calls|records?|trace|state|store)(?![a-z])/i
const FOLDER = /dir$|directory$|folder$/i
const SECRET = /key|cert|credential|secret|token|\.(pem|crt|env)$/i

export interface Named {
  readonly path: string
  /** The option or variable that it is given under. */
  readonly label: string
}

type Naming = Pick<LocalStart, 'args' | 'env'>

export function namedPaths({ args, env }: Naming): { code: string[]; data: Named[] } {
  const option = (index: number): string =>
    /^-[\w-]+(?==)/.exec(args[index] ?? '')?.[0] ?? /^-[\w-]+$/.exec(args[index - 1] ?? '')?.[0] ?? ''
  const variables = Object.entries(env).filter(([name]) => !AMBIENT.test(name))
  const all = [...args.map((arg, index) => [option(index), arg] as const), ...variables].flatMap(([label, text]) =>
    pathsIn(text).map((path) => ({ path, label })),
  )
  const isCode = ({ path, label }: Named): boolean =>
    LOADS_CODE.test(label) || (isFile(path) && (SCRIPT.test(real(path)) || /^\.?bin$/.test(basename(dirname(path)))))
  return { code: all.filter(isCode).map(({ path }) => path), data: all.filter((named) => !isCode(named)) }
}

/** The least that lets a server use a path as its launch means it to. */
export function grantsFor(named: Named): Partial<Grants> {
  const path = real(named.path)
  const stats = statOf(path)
  if (!stats && !isPromised(named)) return {}
  const made = toMake(named)
  if (made) return { write: [made.path] }
  if (stats?.isDirectory()) return { write: spellings(named.path) }
  const folder = isShared(dirname(path)) || !isFolder(dirname(path)) ? undefined : dirname(path)
  if (!stats) return { write: folder ? [folder] : [] }
  if (DATABASE_FILE.test(path)) return { write: [folder ?? path] }
  const words = `${named.label} ${basename(path)}`
  if (isLog(named)) return { write: [path] }
  if (SECRET.test(words) || !stats.isFile()) return { read: [path] }
  // Through its folder, so that a file which an editor replaces is seen afresh.
  const isData = folder !== undefined && DATA_FILE.test(path) && !SETTINGS.test(words)
  return { read: [folder ?? path], write: isData || stats.size === 0 || OUTPUT.test(words) ? [path] : [] }
}

/** Makes the logs and folders that were granted by themselves, since only what exists can be mounted. */
export function makeNamed(naming: Naming, { write }: Grants): void {
  for (const made of namedPaths(naming).data.flatMap((named) => toMake(named) ?? [])) {
    const { path } = made
    if (!write.includes(path) || write.some((other) => other !== path && isWithin(path, other))) continue
    // If this fails, so would the server, which can say more about why.
    orNothing(() => (made.isFile ? closeSync(openSync(path, 'wx')) : mkdirSync(path, { recursive: true })))
  }
}

/** Whether an absent path is one that the server will make, rather than a mistyped folder or the /api/v1 of a URL. */
function isPromised({ path, label }: Named): boolean {
  const isMeant = extname(path) !== '' || /\w\w/.test(label) || OUTPUT.test(basename(path))
  return isMeant && ancestors(path).find(isFolder) !== '/'
}

/** Empty is a valid start for these, so one can be made and granted without its folder. */
function isLog({ path, label }: Named): boolean {
  return LOG_FILE.test(path) || (/\.(txt|csv|out)$/.test(path) && OUTPUT.test(`${label} ${basename(path)}`))
}

function toMake({ path: given, label }: Named): { path: string; isFile: boolean } | undefined {
  const path = real(given)
  if (statOf(path)) return undefined
  if (FOLDER.test(label)) return { path, isFile: false }
  if (!statOf(dirname(path)) && !isShared(dirname(path))) return { path: dirname(path), isFile: false }
  const needsOwnGrant = isShared(dirname(path)) && TEXT_FILE.test(path)
  return needsOwnGrant || isLog({ path, label }) ? { path, isFile: true } : undefined
}

/** Only databases: a web address in a launch is as likely to be a place to send things. */
export function namedDatabases({ args, env }: LocalStart): string[] {
  const found = [...args, ...Object.values(env)].flatMap((text) => [...text.matchAll(DATABASE_URL)])
  return found.flatMap(([, scheme = '', hosts = '']) =>
    hosts.split(',').flatMap((host) => {
      const destination = parseDestination(host)
      return destination ? formatDestination({ port: PORTS[scheme], ...destination }) : []
    }),
  )
}

/** The value itself, the value of `--flag=value`, or else each path in a list or a shell command. */
function pathsIn(text: string): string[] {
  const whole = asPath(text.replace(/^-[\w-]+=/, '').replace(/^sqlite[\w+]*:\/\/\//, ''))
  if (whole !== undefined && statOf(whole)) return [whole]
  // One absent path may have spaces in it. A list or a command line has other marks too.
  const isOne = text.includes('://') || !/[:,;"']|\s[-/~.|&<>]/.test(text)
  if (whole !== undefined && isOne && !isFile(text.split(' ', 1)[0] ?? '')) return [whole]
  if (text.includes('://')) return []
  // A lone slash or dot in a sentence names nothing.
  const parts = text.split(/[\s:,;="']+/).filter((part) => part.length > 2)
  return parts.flatMap((part) => asPath(part) ?? [])
}

function asPath(text: string): string | undefined {
  if (text.startsWith('file://')) return orNothing(() => fileURLToPath(text))
  const path = expandHome(text)
  if (isAbsolute(path) || /^\.\.?(\/|$)/.test(path)) return resolve(path)
  // A plain word such as `test` is no path, even beside a folder of that name.
  const isRelative = /^\w[^:]*[./]/.test(path) && (statOf(path) || (TEXT_FILE.test(path) && !/\s/.test(path)))
  return isRelative ? resolve(path) : undefined
}
