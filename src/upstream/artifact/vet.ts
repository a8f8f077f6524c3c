// Resolves a package and finds out who stands behind it, before anything is installed.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { packageName, type Locked, type PackagePin, type Tree } from '../../pins/artifact.ts'
import type { LocalStart } from '../../pins/launch.ts'
import { explain } from '../../protocol/problem.ts'
import type { Finding } from '../../scan/finding.ts'
import type { Home } from '../../store/home.ts'
import { supplyFinding } from './findings.ts'
import { artifactsDir, REGISTRIES } from './installs.ts'
import type { PackageRequest } from './launchers.ts'
import type { Provenance } from './provenance.ts'
import { allowlistFindings } from './publishers.ts'
import type { Job, Listing } from './registry.ts'
import { lookalikeFindings } from './well-known.ts'

export interface Vetted {
  readonly pin: PackagePin
  readonly findings: readonly Finding[]
}

export async function vetPackage(
  home: Home,
  start: LocalStart,
  request: PackageRequest,
  scripts: boolean,
  previous?: PackagePin,
): Promise<Vetted> {
  mkdirSync(artifactsDir(home), { recursive: true, mode: 0o700 })
  const job = { home, start, request, dir: mkdtempSync(join(artifactsDir(home), 'resolving-')) }
  try {
    return await vet(job, scripts, previous)
  } finally {
    rmSync(job.dir, { recursive: true, force: true })
  }
}

async function vet(job: Job, scripts: boolean, previous?: PackagePin): Promise<Vetted> {
  const { home } = job
  const config = await home.config()
  const { registry } = job.request
  const { roots, tree } = await REGISTRIES[registry].resolve(job, scripts)
  const [server, ...others] = roots.flatMap((place) => {
    const entry = tree[place]
    return entry ? [{ ...entry, name: packageName(place, entry) }] : []
  })
  if (!server) throw new Error(`${job.request.specs[0]} resolved to no package`)
  const { name, version } = server

  const [listing, advisories] = await Promise.all([
    // A package from a URL can call itself anything, so the registry's word on that name is not about it.
    server.resolved ? ({} as Listing) : REGISTRIES[registry].listing(job, name, version),
    config.artifacts.advisories ? advisoryFindings(job, tree) : [],
  ])
  const provenance = listing.attestations
    ? await (await import('./provenance.ts')).checkProvenance(home, listing.attestations, server.integrity ?? '')
    : undefined
  const repository = provenance?.state === 'verified' ? provenance.repository : undefined
  const pin = { registry, name, version, publisher: listing.publisher, provenance: repository, scripts, tree }

  const supplier = (entry: Locked): { name?: string; origin?: string } =>
    entry.resolved ? { origin: entry.resolved } : { name: entry.name }
  const findings = [
    ...allowlistFindings(config, { origin: repository, account: listing.publisher, ...supplier(server) }),
    ...others.flatMap((entry) => allowlistFindings(config, supplier(entry))),
    ...provenanceFindings(provenance, previous?.provenance),
    ...(previous ? historyFindings(pin, previous) : []),
    ...(listing.deprecated ? [supplyFinding('deprecated', 'warn', 'It is deprecated.', listing.deprecated)] : []),
    ...lookalikeFindings(pin),
    ...advisories,
  ]
  return { pin, findings }
}

function provenanceFindings(now: Provenance | undefined, before: string | undefined): Finding[] {
  if (now?.state === 'invalid') {
    return [supplyFinding('provenance-invalid', 'block', 'Its provenance does not verify.', now.why)]
  }
  if (now?.state === 'verified') {
    const reason = `It was built from another repository than the approved ${before}.`
    return before && before !== now.repository
      ? [supplyFinding('provenance-changed', 'block', reason, now.repository)]
      : []
  }
  if (before) {
    const reason = `The approved version was provably built from ${before}, and this one is not.`
    return [supplyFinding('provenance-lost', 'block', reason, now?.why)]
  }
  return now ? [supplyFinding('provenance-unchecked', 'warn', 'Its provenance could not be checked.', now.why)] : []
}

function historyFindings(pin: PackagePin, previous: PackagePin): Finding[] {
  const findings = Object.entries(pin.tree).flatMap(([place, entry]) => {
    const old = Object.hasOwn(previous.tree, place) ? previous.tree[place] : undefined
    if (entry.resolved || old?.version !== entry.version || old.integrity === entry.integrity) return []
    // PyPI lets a release gain wheels. npm never lets a version change.
    const severity = pin.registry === 'npm' ? 'block' : 'warn'
    const release = `${packageName(place, entry)} ${entry.version}`
    return [supplyFinding('republished', severity, 'The same version now has other content.', release)]
  })
  if (previous.publisher && previous.publisher !== pin.publisher) {
    const reason = `The approved version was published by ${previous.publisher}.`
    findings.push(supplyFinding('publisher-changed', 'warn', reason, pin.publisher))
  }
  return findings
}

async function advisoryFindings(job: Job, tree: Tree): Promise<Finding[]> {
  try {
    const advisories = await REGISTRIES[job.request.registry].advisories(job, tree)
    return advisories.map(({ name, summary }) =>
      supplyFinding('advisory', 'warn', `${name} has a known advisory.`, summary),
    )
  } catch (error) {
    return [supplyFinding('advisories-unchecked', 'note', 'Known advisories could not be looked up.', explain(error))]
  }
}
