// Checks an artifact's pin before each start, and gives the command that runs exactly that artifact.
import { hash } from 'node:crypto'
import { delimiter } from 'node:path'
import { Recorder } from '../../audit/recorder.ts'
import { isInDevelopment, type Artifact, type CodePin } from '../../pins/artifact.ts'
import type { LocalStart } from '../../pins/launch.ts'
import { Problem } from '../../protocol/problem.ts'
import type { Home } from '../../store/home.ts'
import { putPending } from '../../store/pending.ts'
import { childEnvironment } from '../environment.ts'
import { isWithin, real, spellings } from '../paths.ts'
import { changedCode, pinCode } from './code.ts'
import { containerRun } from './container.ts'
import { launchEntries } from './entries.ts'
import { packageRequest } from './launchers.ts'

export interface OpenedArtifact {
  readonly command: string
  readonly args: string[]
  /** Variables to set over the launch's own. */
  readonly env: Record<string, string>
  /** The folders and files that a sandbox must let it read. */
  readonly readable: string[]
  /** What runs a pinned package. */
  readonly interpreter?: string
  readonly container: boolean
}

/** The detail of a pending `artifact` entry. */
export interface ArtifactChange {
  /** Names the pin that was broken. */
  readonly pinned: string
  /** The files as they were found. */
  readonly code?: CodePin
  /** The installed tree that was altered. */
  readonly install?: string
}

const ENGINE_SETTING = /^(DOCKER_|CONTAINERS?_|XDG_RUNTIME_DIR$)/

export function artifactId(artifact: Artifact | undefined): string {
  return hash('sha256', JSON.stringify(artifact ?? {}))
}

export async function openArtifact(home: Home, start: LocalStart, artifact: Artifact = {}): Promise<OpenedArtifact> {
  const run = containerRun(start)
  if (run) {
    if (!artifact.container) throw unpinned(start)
    const settings = Object.entries(process.env).filter(([name]) => ENGINE_SETTING.test(name) && !(name in start.env))
    const env = Object.fromEntries(settings) as Record<string, string>
    const args = start.args.with(run.index, artifact.container.digest)
    return { command: start.command, args, env, readable: [], container: true }
  }

  const { code = { files: {} }, dev } = artifact
  const entries = launchEntries(start, code.program)
  const devDir = isInDevelopment(artifact, Date.now()) ? dev?.dir : undefined
  const isEditable = (path: string): boolean => !!devDir && isWithin(real(path), devDir)
  if (!changedCode(entries, code.files).every(isEditable)) {
    await refuse(home, start, { pinned: artifactId(artifact), code: { ...code, files: pinCode(entries) } })
  }
  const program = await openProgram(home, start, artifact)
  // Only what was just checked: a place found afresh could be a link that the server itself made.
  const checked = Object.keys(code.files)
    .filter((file) => !isEditable(file))
    .flatMap(spellings)
  return { ...program, readable: [...program.readable, ...checked, ...(devDir ? [devDir] : [])], container: false }
}

async function openProgram(
  home: Home,
  start: LocalStart,
  artifact: Artifact,
): Promise<Omit<OpenedArtifact, 'container'>> {
  const request = packageRequest(start)
  if (!request) return { command: start.command, args: [...start.args], env: {}, readable: [] }
  const local = artifact.code?.program
  if (local) {
    const [command = local, ...args] = [...(/\.[cm]?js$/.test(local) ? [process.execPath] : []), local, ...request.args]
    return { command, args, env: {}, readable: [] }
  }
  const pin = artifact.package
  if (!pin) throw unpinned(start)

  const { ensureInstalled, installJob, isIntact, REGISTRIES } = await import('./installs.ts')
  const job = installJob(home, start, request, pin)
  await ensureInstalled(job, pin)
  if (!isIntact(job.dir)) await refuse(home, start, { pinned: artifactId(artifact), install: job.dir })
  const { command, args, env, bin, interpreter } = REGISTRIES[pin.registry].program(job, pin)
  return {
    command,
    args: [...args],
    env: { ...env, PATH: [bin, childEnvironment(start).PATH].join(delimiter) },
    readable: [job.dir],
    interpreter,
  }
}

/** File names stay out of the message: it can reach the model, and whoever changed the code chose them. */
async function refuse(home: Home, { name, launch }: LocalStart, change: ArtifactChange): Promise<never> {
  await putPending(home.db, { kind: 'artifact', server: name, launch }, change)
  await Recorder.of(home.db).record({ event: 'launch', server: name, decision: 'deny', reason: 'artifact-changed' })
  throw new Problem(
    'ARTIFACT_CHANGED',
    `the code of ${name} has changed since it was approved, so it was not started`,
    `See what changed with: toolward review ${name}`,
  )
}

function unpinned({ name }: LocalStart): Problem {
  return new Problem('ARTIFACT_UNPINNED', `the approval of ${name} pins no code`, 'Approve it again.')
}
