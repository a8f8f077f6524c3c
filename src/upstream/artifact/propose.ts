// Works out the artifact that an approval would pin. It resolves and installs, and never starts the server.
import { realpathSync } from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import { artifactSchema, isInDevelopment, packageName, type Artifact, type PackagePin } from '../../pins/artifact.ts'
import type { LocalStart } from '../../pins/launch.ts'
import type { Part } from '../../pins/part.ts'
import { Problem } from '../../protocol/problem.ts'
import { isBlocking, type Finding } from '../../scan/finding.ts'
import type { Home } from '../../store/home.ts'
import { isFolder, isWithin } from '../paths.ts'
import { pinCode } from './code.ts'
import { containerFindings, containerRun, imageDigest, imageName, isEngine, mountsOf } from './container.ts'
import type { ContainerRun } from './container.ts'
import { launchEntries } from './entries.ts'
import { supplyFinding } from './findings.ts'
import { ensureInstalled, installJob, REGISTRIES, setAsideIfAltered } from './installs.ts'
import { packageRequest, type PackageRequest } from './launchers.ts'
import { localProgram } from './npm.ts'
import { codeFields, containerFields, packageFields } from './parts.ts'
import { allowlistFindings } from './publishers.ts'
import { vetPackage, type Vetted } from './vet.ts'

export interface ArtifactOptions {
  readonly previous?: Artifact
  /** Resolves again. Without this, an approved package or image stays as it is. */
  readonly update?: boolean
  /** Runs install scripts. Each new tree needs this afresh, since they run before anyone has reviewed it. */
  readonly scripts?: boolean
  /** The folder whose files its author may edit for a while. */
  readonly dev?: string
}

export interface ProposedArtifact {
  readonly artifact: Artifact
  readonly parts: Part[]
}

const DEV_HOURS = 8

export async function proposeArtifact(
  home: Home,
  start: LocalStart,
  options: ArtifactOptions = {},
): Promise<ProposedArtifact> {
  const run = containerRun(start)
  const proposals = run ? [await proposeContainer(home, start, run, options)] : await proposeLocal(home, start, options)
  const pinned = Object.assign({}, ...proposals.map(({ artifact }) => artifact)) as Artifact
  const dev = development(pinned, options)
  const parts = proposals.flatMap((proposal) => proposal.parts)
  if (dev) parts.push({ heading: 'Development', fields: [{ label: `may change until ${dev.until}`, after: dev.dir }] })
  // As the lock would give it back, so that the two compare equal.
  return { artifact: artifactSchema.parse(JSON.parse(JSON.stringify({ ...pinned, dev }))), parts }
}

async function proposeLocal(home: Home, start: LocalStart, options: ArtifactOptions): Promise<ProposedArtifact[]> {
  const { previous } = options
  const request = packageRequest(start)
  const mayBeLocal = request?.registry === 'npm' && !previous?.package
  const program = mayBeLocal ? (previous?.code?.program ?? localProgram(request)) : undefined
  const proposals = request && !program ? [await proposePackage(home, start, request, options)] : []

  const code = { files: pinCode(launchEntries(start, program)), program }
  if (Object.keys(code.files).length > 0) {
    const parts = [{ heading: 'Code', fields: codeFields(code, previous?.code) }]
    return [...proposals, { artifact: { code }, parts }]
  }
  if (proposals.length > 0) return proposals
  const reason = isEngine(start.command)
    ? 'Only "run" launches of a container are pinned, and the sandbox keeps this one from its engine.'
    : 'The launch names no file or package, so only its command line is pinned.'
  const findings = [supplyFinding('unpinned', 'warn', reason)]
  return [{ artifact: {}, parts: [{ heading: 'Code', fields: [], findings }] }]
}

async function proposePackage(
  home: Home,
  start: LocalStart,
  request: PackageRequest,
  { previous, update, scripts = false }: ArtifactOptions,
): Promise<ProposedArtifact> {
  const old = previous?.package
  const vetted: Vetted =
    old && !update ? { pin: old, findings: [] } : await vetPackage(home, start, request, scripts, old)
  const isApproved = old?.scripts === true && isDeepStrictEqual(old.tree, vetted.pin.tree)
  const pin = { ...vetted.pin, scripts: isApproved || (scripts && !vetted.findings.some(isBlocking)) }

  const job = installJob(home, start, request, pin)
  setAsideIfAltered(job.dir)
  await ensureInstalled(job, pin)
  // Fails now, and not at the host's first start, when there is nothing to run.
  REGISTRIES[pin.registry].program(job, pin)
  const findings = [...vetted.findings, ...scriptFindings(pin)]
  return { artifact: { package: pin }, parts: [{ heading: 'Package', fields: packageFields(pin, old), findings }] }
}

function scriptFindings({ scripts, tree }: PackagePin): Finding[] {
  const wanting = Object.entries(tree).filter(([, entry]) => entry.hasInstallScript && !entry.optional)
  if (scripts || wanting.length === 0) return []
  const reason = 'These packages have install scripts, which were not run. If the server needs them, add --scripts.'
  return [supplyFinding('install-scripts', 'note', reason, wanting.map((entry) => packageName(...entry)).join(', '))]
}

async function proposeContainer(
  home: Home,
  start: LocalStart,
  run: ContainerRun,
  { previous, update = false }: ArtifactOptions,
): Promise<ProposedArtifact> {
  const old = previous?.container
  const container = old && !update ? old : { image: run.image, digest: await imageDigest(start, run, Boolean(old)) }
  const name = imageName(run.image)
  const findings = [
    ...allowlistFindings(await home.config(), { name, origin: name }),
    ...containerFindings(run, home.dir),
  ]
  const mounts = mountsOf(run).map(({ text }) => text)
  const fields = containerFields(container, old, mounts)
  return { artifact: { container }, parts: [{ heading: 'Container', fields, findings }] }
}

function development({ code }: Artifact, { dev, previous }: ArtifactOptions): Artifact['dev'] {
  if (dev === undefined) return isInDevelopment(previous, Date.now()) ? previous?.dev : undefined
  const dir = isFolder(dev) ? realpathSync(dev) : undefined
  if (!dir || !Object.keys(code?.files ?? {}).some((file) => isWithin(realpathSync(file), dir))) {
    throw new Problem('DEV_FOLDER', `${dev} holds none of this server's code`, "Give --dev the server's own folder.")
  }
  return { dir, until: new Date(Date.now() + DEV_HOURS * 3_600_000).toISOString() }
}
