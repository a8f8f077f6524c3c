// Finds the files that a command line starts.
import { realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, delimiter, dirname, join, resolve } from 'node:path'
import type { LocalStart } from '../../pins/launch.ts'
import { textAt, type Json } from '../../protocol/json.ts'
import { readText } from '../../store/files.ts'
import { childrenOf, isFile, isFolder } from '../paths.ts'
import { isCode, shebang, walk } from './files.ts'
import { jsFiles, languageOf, pythonFiles, pythonModules } from './imports.ts'
import { packageRequest, programName, type CommandLine } from './launchers.ts'

export interface Entries {
  readonly files: readonly string[]
  /** A project that a tool such as `uv run` or `npm start` starts by a name in its manifest. */
  readonly project?: string
  /** Where Python finds the server's own modules. */
  readonly pythonRoots: readonly string[]
}

const INTERPRETER = /^(node(js)?|tsx|ts-node|bun|deno|(python|pypy|ruby|php|perl)[\d.]*|py|java|dotnet|(ba|z|da)?sh)$/
const PROJECT_TOOL = /^(uv|poetry|pdm|npm|pnpm|yarn|go|cargo)$/
const WRAPPER = /^(env|cmd|pwsh|powershell|docker|podman|nerdctl)$/
const FOLDER_OPTIONS = ['--directory', '--project', '--prefix', '--cwd', '--dir', '-C']
const VALUED = /^(-[rXW]|--(require|import|loader|env-file|config|with|python))$/

/** `program` is the local file that stands in for a package launcher. */
export function launchEntries(start: LocalStart, program = ''): Entries {
  const request = packageRequest(start)
  return findEntries(request ? { command: program, args: request.args } : start, start.env)
}

function findEntries({ command, args }: CommandLine, env: Readonly<Record<string, string>>): Entries {
  const name = programName(command)
  const isRuntime = [INTERPRETER, PROJECT_TOOL, WRAPPER].some((pattern) => pattern.test(name))
  const words = args.flatMap((arg) => /^(--[\w-]+)=(.*)$/.exec(arg)?.slice(1) ?? [arg])
  const after = (...options: string[]): string | undefined => words.find((_, i) => options.includes(words[i - 1] ?? ''))
  const cwd = resolve((isRuntime && after(...FOLDER_OPTIONS)) || '.')

  const own = isRuntime || !isFile(command) ? [] : [command]
  const interpreters = own.flatMap((file) => shebang(file)?.split(/\s+/)[0] ?? [])
  const runtimes = isRuntime ? [command] : interpreters
  const loose = [...words, ...(env.NODE_OPTIONS?.split(/[\s=]+/) ?? [])]
  // `sh -c "node server.js"` holds its file inside one argument.
  const paths = (isRuntime ? loose.flatMap((word) => [word, ...word.split(/[\s"';]+/)]) : loose).map((word) =>
    resolve(cwd, word),
  )
  const files = [...own, ...paths.filter((path) => isCode(path) && isFile(path))]
  const module = isRuntime ? after('-m') : undefined
  if (INTERPRETER.test(name) && !module) files.push(...mainFile(cwd, words))

  const pythonPath = env.PYTHONPATH?.split(delimiter) ?? []
  const pythonRoots = [...files.map((file) => dirname(realpathSync(file))), ...pythonPath.map((path) => resolve(path))]
  // An installed Python program is a few lines that import the real one.
  const stubs = own.filter((file) => !isCode(file) && languageOf(file) === 'python')
  const modules = module ? [`${module}.__main__`] : stubs.flatMap((file) => pythonModules(readText(file)))
  if (modules.length > 0) {
    const roots = [...(module ? [cwd, join(cwd, 'src')] : []), ...pythonRoots, ...runtimes.flatMap(sitePackages)]
    files.push(...modules.flatMap((dotted) => moduleFiles(roots, dotted)))
  }
  const project = files.length === 0 && PROJECT_TOOL.test(name) ? cwd : undefined
  return { files: [...new Set(files)], project, pythonRoots: [...new Set(pythonRoots)] }
}

export function readManifest(folder: string): Json | undefined {
  try {
    return JSON.parse(readText(join(folder, 'package.json'))) as Json
  } catch {
    return undefined
  }
}

/** An interpreter's first plain argument is its program, whatever its ending: a file, or a package's folder. */
function mainFile(cwd: string, words: readonly string[]): string[] {
  const isPlain = (word: string, index: number): boolean =>
    !word.startsWith('-') && word !== 'run' && !VALUED.test(words[index - 1] ?? '')
  const word = words.find(isPlain)
  if (!word || ['-e', '-c', '--eval'].includes(words[words.indexOf(word) - 1] ?? '')) return []
  const path = resolve(cwd, word)
  const main = textAt(readManifest(path), 'main')
  return [...(main ? jsFiles(path, main) : []), ...jsFiles(cwd, word), join(path, '__main__.py')]
    .filter(isFile)
    .slice(0, 1)
}

/** All of the top-level package that a module belongs to. */
function moduleFiles(roots: readonly string[], module: string): string[] {
  const [first] = roots.flatMap((root) => pythonFiles(root, module)).filter(isFile)
  if (!first) return []
  if (!/^__(init|main)__\.py$/.test(basename(first))) return [first]
  return [...walk(dirname(first))].map(([path]) => path).filter(isCode)
}

/** The folders of an interpreter's installed packages, and those that editable installs point at. */
function sitePackages(interpreter: string): string[] {
  const prefixes = [dirname(dirname(interpreter)), join(homedir(), '.local'), '/usr/local']
  const libraries = prefixes.flatMap((prefix) => [join(prefix, 'Lib'), ...children(join(prefix, 'lib'), /^python/)])
  const sites = libraries.flatMap((library) => children(library, /^(site|dist)-packages$/))
  const linked = sites.flatMap((site) => children(site, /\.pth$/)).flatMap((file) => readText(file).split(/\r?\n/))
  return [...sites, ...linked.filter((line) => line !== '' && isFolder(line))]
}

function children(folder: string, pattern: RegExp): string[] {
  return childrenOf(folder).filter((path) => pattern.test(basename(path)))
}
