// What a launch would be allowed to reach, for a person to approve.
import { dirname, join, resolve } from 'node:path'
import type { Artifact } from '../../pins/artifact.ts'
import type { LocalStart } from '../../pins/launch.ts'
import type { Field, Part } from '../../pins/part.ts'
import { PUBLIC_WEB, withGrants, type Grants, type Sandbox } from '../../pins/sandbox.ts'
import { Problem } from '../../protocol/problem.ts'
import type { Home } from '../../store/home.ts'
import { childEnvironment } from '../environment.ts'
import { checkSandbox } from './check.ts'
import { codeOf } from './code.ts'
import { placeDataFile } from './data-file.ts'
import { normalGrant } from './destination.ts'
import { guardTest, PROJECT_CONFIGS } from './guarded.ts'
import { grantsFor, namedDatabases, namedPaths } from './named.ts'
import { childrenOf, expandHome, isFile, isFolder, isWithin, real, spellings, statOf } from '../paths.ts'
import { shippedFor } from './shipped.ts'

/** The grants that the person asked for by flag. */
export interface SandboxOptions extends Grants {
  readonly artifact?: Artifact
  readonly previous?: Sandbox | false
}

const NOTHING: Sandbox = { read: [], write: [], hosts: [] }

export async function proposeSandbox(
  home: Home,
  start: LocalStart,
  options: SandboxOptions,
): Promise<{ sandbox: Sandbox; parts: Part[] }> {
  const asked = askedFor(home, options)
  if (options.artifact?.container) return { sandbox: NOTHING, parts: [] }
  const problem = await checkSandbox()
  if (problem) throw problem

  const named = namedPaths(start)
  const programs = [options.artifact?.code?.program ?? start.command, ...named.code]
  const packaged = options.artifact?.package?.name
  const words = programs.flatMap(spellings)
  const shipped = shippedFor(packaged ? [packaged] : [...words, ...start.args.filter((arg) => !isFolder(arg))])
  const data = placeDataFile(home.dir, start, programs, shipped)
  const isGuarded = guardTest(home.dir)
  const open = named.data.filter(({ path }) => !isGuarded(path, isFolder(path) ? 'write' : 'read'))
  const found = withGrants(NOTHING, ...open.map(grantsFor), data, {
    write: existing(shipped?.write),
    hosts: namedDatabases(start),
  })
  const write = found.write.filter((path) => !isGuarded(path, 'write'))
  const worktrees = shipped?.readsWorktree ? write : []
  const read = [
    ...found.read,
    ...existing(shipped?.read),
    ...worktrees.flatMap((folder) => PROJECT_CONFIGS.map((name) => join(folder, name))).filter(statOf),
  ]
  const defaults = Object.entries(shipped?.env ?? {}).filter(([name]) => !Object.hasOwn(start.env, name))
  const env = { ...Object.fromEntries(defaults), ...data.env }
  const base = {
    read,
    write,
    hosts: [...found.hosts, ...(shipped?.hosts ?? [])],
    code: codeFor(home, start, options.artifact),
    env,
  }
  const sandbox = withGrants(base, options.previous || NOTHING, asked)

  const withheld = named.data.filter(
    (entry) => !open.includes(entry) && ![...sandbox.read, ...sandbox.write].includes(entry.path),
  )
  const notes: Field[] = [
    ...(shipped ? [{ label: 'known server', after: shipped.why }] : []),
    ...(data.note ? [{ label: 'data file', after: data.note }] : []),
    ...withheld.map(({ path }) => ({
      label: 'not granted',
      after: `${path} is protected. Only --read or --write opens it.`,
    })),
  ]
  return { sandbox, parts: [{ heading: 'Sandbox', fields: [...sandboxFields(sandbox, options.previous), ...notes] }] }
}

/** The folders that a launch's program runs from. */
export function codeFor(home: Home, start: LocalStart, artifact?: Artifact): string[] {
  const named = namedPaths(start)
  // `uv run` takes a project's own environment, and `python -m` looks in the working folder.
  const environments = named.data
    .map(({ path }) => join(path, '.venv/bin/python'))
    .filter((python) => /\/bin\/python[\d.]*$/.test(real(python)))
  // A pinned package runs from our own copy, without its launcher.
  const programs = artifact?.package ? named.code : [artifact?.code?.program ?? start.command, ...named.code]
  const module = start.args.includes('-m') ? start.args[start.args.indexOf('-m') + 1]?.split('.')[0] : undefined
  const local = module ? [resolve(`${module}.py`), resolve(module, '__init__.py')] : []
  const isGuarded = guardTest(home.dir)
  // A server may be installed inside a host's folder, such as ~/.claude, but that opens only its own part.
  const mayShow = (place: string): boolean =>
    !isGuarded(place, 'read') ||
    (isGuarded(dirname(place), 'read') &&
      (place.endsWith('/node_modules') || programs.some((file) => isWithin(file, place))))
  const imported = Object.keys(artifact?.code?.files ?? {}).filter(isFile)
  return codeOf([...programs, ...environments, ...local], childEnvironment(start).PATH ?? '', mayShow, imported)
}

/** The policy in force, or how it differs from an earlier one. */
export function sandboxFields(sandbox: Sandbox, previous?: Sandbox | false): Field[] {
  const web = `${PUBLIC_WEB} (never private, loopback or metadata addresses)`
  const rows = ({ write, read, hosts, code = [] }: Sandbox): [label: string, text: string][] => [
    ['may change', write.join('\n') || 'only its private home'],
    ['may read', read.join('\n') || 'only its code and system software'],
    ['network', hosts.map((host) => (host === PUBLIC_WEB ? web : host)).join('\n') || 'none'],
    ['code', code.join('\n') || 'system software'],
  ]
  const before = new Map(previous ? rows(previous) : [])
  return rows(sandbox).map(([label, after]) =>
    before.has(label) && before.get(label) !== after ? { label, before: before.get(label), after } : { label, after },
  )
}

function existing(patterns: readonly string[] = []): string[] {
  const matches = (path: string): string[] =>
    path.endsWith('*') ? childrenOf(dirname(path)).filter((child) => child.startsWith(path.slice(0, -1))) : [path]
  return patterns
    .map((pattern) => expandHome(pattern))
    .flatMap(matches)
    .filter(statOf)
    .flatMap(spellings)
}

function askedFor(home: Home, { read, write, hosts }: Grants): Grants {
  const locate = (given: string): string[] => {
    const path = resolve(expandHome(given))
    if (isWithin(real(path), real(home.dir))) {
      throw new Problem(
        'GRANT_REFUSED',
        `${path} is Toolward's own state, which no server may reach`,
        'Grant another folder.',
      )
    }
    if (!statOf(path)) throw new Problem('GRANT_MISSING', `cannot grant ${path}: it does not exist`, 'Create it first.')
    return spellings(path)
  }
  return { read: read.flatMap(locate), write: write.flatMap(locate), hosts: hosts.map(normalGrant) }
}
