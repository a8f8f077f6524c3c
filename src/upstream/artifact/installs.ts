// Installed trees in Toolward's folder. Each is sealed when complete, so an interrupted install is never run.
import canonicalize from 'canonicalize'
import { hash } from 'node:crypto'
import { existsSync, lstatSync, mkdirSync, readlinkSync, renameSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { PackagePin } from '../../pins/artifact.ts'
import type { LocalStart } from '../../pins/launch.ts'
import { readText, writeAtomically } from '../../store/files.ts'
import type { Home } from '../../store/home.ts'
import { withLease } from '../../store/lease.ts'
import { real } from '../paths.ts'
import { hashFile, isCode, walk } from './files.ts'
import { choosesPython, type PackageRequest } from './launchers.ts'
import { INSTALL_MS } from './manager.ts'
import { npm } from './npm.ts'
import { pypi } from './pypi.ts'
import type { Job, Registry } from './registry.ts'

export const REGISTRIES: Record<PackagePin['registry'], Registry> = { npm, pypi }

export function artifactsDir(home: Home): string {
  return join(real(home.dir), 'artifacts')
}

export function installJob(home: Home, start: LocalStart, request: PackageRequest, pin: PackagePin): Job {
  const python = request.options.filter(choosesPython)
  const id = hash('sha256', canonicalize([pin.registry, pin.scripts, pin.tree, python]) ?? '').slice(0, 20)
  return { home, start, request, dir: join(artifactsDir(home), id) }
}

/** Installs the pinned tree unless it is there, as it is not on a machine that was only given the lock. */
export async function ensureInstalled(job: Job, pin: PackagePin): Promise<void> {
  const isComplete = (): boolean => existsSync(sealPath(job.dir)) && existsSync(job.dir)
  if (isComplete()) return
  const install = async (): Promise<void> => {
    if (isComplete()) return
    for (const path of [sealPath(job.dir), job.dir]) rmSync(path, { recursive: true, force: true })
    mkdirSync(job.dir, { recursive: true, mode: 0o700 })
    await REGISTRIES[pin.registry].install(job, pin)
    const files = sealedFiles(job.dir)
    writeAtomically(sealPath(job.dir), `${stampOf(files)} ${digestOf(job.dir, files)}`)
  }
  await withLease(job.home.db, `the install ${basename(job.dir)}`, install, INSTALL_MS)
}

/** Reads content only when some file's change time moved, which no program can set back. */
export function isIntact(dir: string): boolean {
  const [stamp, digest] = readText(sealPath(dir)).split(' ')
  const files = sealedFiles(dir)
  const now = stampOf(files)
  if (now === stamp) return true
  if (digestOf(dir, files) !== digest) return false
  writeAtomically(sealPath(dir), `${now} ${digest}`)
  return true
}

/** Makes room for a clean install. The altered one is kept, as evidence and for any data in it. */
export function setAsideIfAltered(dir: string): void {
  if (existsSync(dir) && existsSync(sealPath(dir)) && !isIntact(dir)) renameSync(dir, `${dir}.altered-${Date.now()}`)
}

function sealPath(dir: string): string {
  return `${dir}.seal`
}

/** Code, manifests and programs. A server that runs unconfined may keep data beside them. */
function sealedFiles(dir: string): string[] {
  const files = []
  for (const [path, { name }] of walk(dir)) {
    if (isCode(name) || /^(package\.json|[^.]+|.*\.pyc)$/.test(name)) files.push(path)
  }
  return files.toSorted()
}

function stampOf(files: readonly string[]): string {
  const stamps = files.map((path) => {
    const { ino, size, ctimeMs } = lstatSync(path)
    return `${path} ${ino} ${size} ${ctimeMs}`
  })
  return hash('sha256', stamps.join('\n'))
}

function digestOf(dir: string, files: readonly string[]): string {
  const content = (path: string): string => (lstatSync(path).isSymbolicLink() ? readlinkSync(path) : hashFile(path))
  return hash('sha256', JSON.stringify(files.map((path) => [path.slice(dir.length), content(path)])))
}
