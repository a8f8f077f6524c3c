import { hash } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Locked, Tree } from '../../pins/artifact.ts'
import { at, isArray, textAt, type Json } from '../../protocol/json.ts'
import { explain, Problem } from '../../protocol/problem.ts'
import { isFile } from '../paths.ts'
import { choosesPython, programName } from './launchers.ts'
import { managerSettings, runManager, withoutUserinfo } from './manager.ts'
import type { Job, Registry } from './registry.ts'

const REQUIREMENTS = 'requirements.txt'
const LOOKUPS_AT_ONCE = 8
const isWindows = process.platform === 'win32'

export const pypi: Registry = {
  async resolve(job, scripts) {
    const specs = job.request.specs.map((spec) => (spec.startsWith('.') ? resolve(spec) : spec))
    const blocks = await compile(job, specs, scripts, ['--refresh'])
    const tree = treeOf(blocks)
    // uv notes beside each requirement what asked for it.
    const direct = Object.keys(treeOf(blocks.filter((block) => /# +(via )?-r /.test(block))))
    const named = specs.map((spec) => normalize(/^[\w.-]+/.exec(spec)?.[0] ?? ''))
    const rank = (name: string): number => named.indexOf(name) || -2
    return { tree, roots: direct.toSorted((a, b) => rank(a) - rank(b)) }
  },

  async install(job, { tree, scripts }) {
    const specs = Object.entries(tree).map(([name, { version, resolved }]) =>
      resolved ? `${name} @ ${resolved}` : `${name}==${version}`,
    )
    // The lock keeps one digest of each package's many file hashes, so the hashes are fetched again and compared.
    if (!isDeepStrictEqual(treeOf(await compile(job, specs, scripts, ['--no-deps'])), tree)) {
      const message = 'the index no longer offers the files that were approved'
      throw new Problem('ARTIFACT_CHANGED', message, `Review them with: toolward update ${job.start.name}`)
    }
    const isResolving = (option: string): boolean =>
      choosesPython(option) || /^(-c|--constraints|--overrides)=/.test(option)
    const { options } = job.request
    await runUv(job, ['venv', '--no-project', ...options.filter(choosesPython), 'venv'])
    // Copies, because a link would share its content with uv's cache.
    const flags = ['--no-deps', '--link-mode=copy', '--compile-bytecode', ...(scripts ? [] : ['--no-build'])]
    const sources = options.filter((option) => !isResolving(option))
    await runUv(job, ['pip', 'install', '--python', 'venv', ...flags, ...sources, '-r', REQUIREMENTS])
  },

  async listing(job, name, version) {
    // Many indexes have no such page. The advisory look-up reads the same one, and reports that.
    const info = at(await release(job, name, version).catch(() => null), 'info')
    const isInactive = JSON.stringify(at(info, 'classifiers') ?? []).includes('Development Status :: 7 - Inactive')
    const yanked = at(info, 'yanked') === true ? `yanked: ${textAt(info, 'yanked_reason') ?? 'no reason given'}` : ''
    return { deprecated: yanked || (isInactive ? 'marked inactive' : undefined) }
  },

  async advisories(job, tree) {
    const waiting = Object.entries(tree).filter(([, entry]) => !entry.resolved)
    const found = []
    while (waiting.length > 0) {
      const batch = waiting.splice(0, LOOKUPS_AT_ONCE).map(async ([name, { version }]) => {
        const known = at(await release(job, name, version), 'vulnerabilities')
        if (!isArray(known)) throw new Error('the index lists no advisories')
        const current = known.filter((entry) => !at(entry, 'withdrawn'))
        const summary = (entry: Json): string => ['id', 'summary'].flatMap((key) => textAt(entry, key) ?? []).join(', ')
        return current.map((entry) => ({ name, summary: summary(entry) }))
      })
      found.push(...(await Promise.all(batch)).flat())
    }
    return found
  },

  program({ request, dir }, { name }) {
    const venv = join(dir, 'venv')
    const bin = join(venv, isWindows ? 'Scripts' : 'bin')
    const inBin = (program: string): string => join(bin, isWindows ? `${program}.exe` : program)
    const spelled = /^[\w.-]+/.exec(request.specs[0] ?? '')?.[0] ?? name
    const names = request.program ? [request.program] : [spelled, name, name.replaceAll('-', '_')]
    const command = names.map(inBin).find(isFile)
    if (!command) {
      const next = `Name one of its programs: uvx --from ${name} PROGRAM`
      throw new Problem('NO_PROGRAM', `${name} has no program named ${names[0]}`, next)
    }
    const env = { VIRTUAL_ENV: venv, PYTHONDONTWRITEBYTECODE: '1' }
    return { command, args: request.args, env, bin, interpreter: inBin('python') }
  },
}

/** Writes the requirements with their hashes, and gives each one's block of that file. */
async function compile(job: Job, specs: string[], scripts: boolean, flags: string[]): Promise<string[]> {
  writeFileSync(join(job.dir, 'requirements.in'), specs.map((spec) => spec.replace(/\s+/g, ' ')).join('\n'))
  const format = ['--generate-hashes', '--emit-index-url', '--no-header', ...(scripts ? [] : ['--no-build'])]
  const args = ['pip', 'compile', 'requirements.in', ...format, ...flags, ...job.request.options]
  const text = await runUv(job, args).catch((error: unknown) => {
    if (scripts || !/--no-build|building.* is disabled|no usable wheels/is.test(explain(error))) throw error
    const next = 'Building from source runs its code outside the sandbox. If you trust it, add --scripts.'
    throw new Problem('SCRIPTS_NEEDED', explain(error), next)
  })
  const blocks = text.split(/\r?\n(?=\S)/).filter((block) => /^\w/.test(block))
  writeFileSync(join(job.dir, REQUIREMENTS), blocks.join('\n'))
  indexes.set(job, /^--index-url (\S+)/m.exec(text)?.[1])
  return blocks
}

function treeOf(blocks: readonly string[]): Tree {
  return Object.fromEntries(
    blocks.map((block): [string, Locked] => {
      const [, name = '', version = '', url] = /^([\w.-]+)(?:==(\S+)| @ (\S+))/.exec(block) ?? []
      const hashes = block.match(/(?<=--hash=)\S+/g)?.toSorted() ?? []
      const entry = { version, integrity: `sha256:${hash('sha256', hashes.join(' '))}` }
      return [normalize(name), url ? { ...entry, resolved: withoutUserinfo(url) } : entry]
    }),
  )
}

/** The index that uv used for a job. It is kept out of files, since it may hold a password. */
const indexes = new WeakMap<Job, string | undefined>()

async function release(job: Job, name: string, version: string): Promise<Json> {
  const index = indexes.get(job)?.replace(/\/$/, '')
  if (!index?.endsWith('/simple')) throw new Error('the index has no pages of release details')
  const { registryJson } = await import('./lookup.ts')
  return registryJson(job.home, new URL(`${index.slice(0, -'simple'.length)}pypi/${name}/${version}/json`))
}

function normalize(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, '-')
}

function runUv({ start, dir }: Job, args: string[]): Promise<string> {
  const { PIP_INDEX_URL, PIP_EXTRA_INDEX_URL } = { ...process.env, ...managerSettings(start) }
  const pipx = { UV_INDEX_URL: PIP_INDEX_URL, UV_EXTRA_INDEX_URL: PIP_EXTRA_INDEX_URL }
  const indexEnv = programName(start.command) === 'pipx' ? pipx : {}
  // As with uvx, an environment that happens to be active plays no part.
  return runManager(start, 'uv', args, { cwd: dir, env: { ...indexEnv, VIRTUAL_ENV: undefined, NO_COLOR: '1' } })
}
