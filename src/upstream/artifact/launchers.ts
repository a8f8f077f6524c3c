// Reads the command lines of npx, uvx and their kin, to learn what they would fetch and run.
import { win32 } from 'node:path'
import { Problem } from '../../protocol/problem.ts'
import { words } from '../paths.ts'

export interface CommandLine {
  readonly command: string
  readonly args: readonly string[]
}

export interface PackageRequest {
  readonly registry: 'npm' | 'pypi'
  /** What to install. The first is the server. */
  readonly specs: readonly string[]
  /** The program to run, when the launch names one. */
  readonly program?: string
  /** The launcher's options that say where and how to resolve, as `--name=value`. */
  readonly options: readonly string[]
  /** The server's own arguments. */
  readonly args: readonly string[]
  /** npx and bunx run a project's own copy of a package when there is one. */
  readonly prefersLocal: boolean
}

export type Option = readonly [name: string, value?: string]

const NPM_KEPT = words('--registry --userconfig --before --tag --cache --cafile --proxy --https-proxy')
const NPM_REFUSED = words('-c --call --shell-mode --node-options -w --workspace')
const NPM_VALUED = [...NPM_KEPT, ...words('-p --package --loglevel --reporter --prefix --allow-build')]
const UV_KEPT = words(`-p --python --index --default-index -i --index-url --extra-index-url -f --find-links
  --index-strategy --keyring-provider --prerelease --resolution --exclude-newer --allow-insecure-host
  --config-file --cache-dir -c --constraints --overrides`)
const UV_SWITCHES = words('--no-index --no-config --native-tls --system-certs --offline')
const UV_REFUSED = words('--with-editable --with-requirements --env-file --pip-args --directory --editable -e')
const UV_VALUED = [
  ...UV_KEPT,
  ...words('--from --spec -w --with --color --link-mode --refresh-package --reinstall-package -P --upgrade-package'),
]

const LAUNCHERS = {
  npm: ['npx', 'pnpx', 'bunx', 'npm exec', 'npm x', 'pnpm dlx', 'yarn dlx', 'bun x'],
  pypi: ['uvx', 'uv tool run', 'pipx run'],
}

/** A program's name without its folder or Windows ending. */
export function programName(command: string): string {
  return win32.basename(command.toLowerCase()).replace(/\.(exe|cmd|bat|ps1)$/, '')
}

/** Splits off the options before the first plain word. */
export function splitOptions(
  args: readonly string[],
  takesValue: (name: string) => boolean,
): { options: Option[]; rest: string[] } {
  const options: Option[] = []
  const rest = [...args]
  while (rest[0]?.startsWith('-')) {
    const word = rest.shift() ?? ''
    if (word === '--') break
    const equals = word.indexOf('=')
    if (equals > 0) options.push([word.slice(0, equals), word.slice(equals + 1)])
    else options.push(takesValue(word) ? [word, rest.shift()] : [word])
  }
  return { options, rest }
}

export function choosesPython(option: string): boolean {
  return /^(-p|--python)=/.test(option)
}

export function valuesOf(options: readonly Option[], ...names: string[]): string[] {
  return options.flatMap(([name, value]) => (names.includes(name) && value !== undefined ? [value] : []))
}

export function packageRequest({ command, args }: CommandLine): PackageRequest | undefined {
  // Configs for Windows put `cmd /c` before the launcher.
  if (programName(command) === 'cmd' && args[0]?.toLowerCase() === '/c') {
    return packageRequest({ command: args[1] ?? '', args: args.slice(2) })
  }
  const line = [programName(command), ...args]
  const matches = (launcher: string): boolean => words(launcher).every((word, index) => line[index] === word)
  const npm = LAUNCHERS.npm.find(matches)
  if (npm) return npmRequest(npm, line.slice(words(npm).length))
  const pypi = LAUNCHERS.pypi.find(matches)
  return pypi ? pypiRequest(pypi, line.slice(words(pypi).length)) : undefined
}

function npmRequest(launcher: string, line: string[]): PackageRequest {
  const isKept = (name: string): boolean => NPM_KEPT.includes(name) || /^--@.+:registry$/.test(name)
  const { options, rest } = splitOptions(line, (name) => NPM_VALUED.includes(name) || isKept(name))
  const [first, ...args] = checked(launcher, options, NPM_REFUSED, rest)
  const packages = valuesOf(options, '-p', '--package')
  return {
    registry: 'npm',
    specs: packages.length > 0 ? packages : [first],
    program: packages.length > 0 ? first : undefined,
    options: options.filter(([name]) => isKept(name)).map(spell),
    args: launcher.startsWith('npm ') && args[0] === '--' ? args.slice(1) : args,
    prefersLocal: /^(np|bun)/.test(launcher),
  }
}

function pypiRequest(launcher: string, line: string[]): PackageRequest {
  const { options, rest } = splitOptions(line, (name) => UV_VALUED.includes(name))
  const [first, ...args] = checked(launcher, options, UV_REFUSED, rest)
  const [from] = valuesOf(options, '--from', '--spec')
  const extras = valuesOf(options, '-w', '--with').flatMap((list) => list.split(/,(?![^[]*\])(?=\s*[a-z])/i))
  const requirement = (from ?? first).replace(/@latest$/, '').replace(/^([\w.[\],-]+)@(?=\d)/, '$1==')
  return {
    registry: 'pypi',
    specs: [requirement, ...extras],
    program: from ? first : undefined,
    options: options.filter(([name]) => UV_KEPT.includes(name) || UV_SWITCHES.includes(name)).map(spell),
    args,
    prefersLocal: false,
  }
}

function checked(launcher: string, options: Option[], refused: string[], rest: string[]): [string, ...string[]] {
  const [first, ...args] = rest
  const option = options.find(([name]) => refused.includes(name))?.[0]
  if (first && !option) return [first, ...args]
  throw new Problem(
    'LAUNCH_UNPINNABLE',
    option ? `"${launcher} ${option}" cannot be pinned` : `the ${launcher} launch names no package`,
    `Write it as "${launcher} PACKAGE ARGS", or install the server yourself and launch its program.`,
  )
}

function spell([name, value]: Option): string {
  return value === undefined ? name : `${name}=${value}`
}
