// Works out all that approving a launch would pin, and pins it once a person has agreed.
import { isAbsolute } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { enact } from '../audit/enact.ts'
import { assertAllowed } from '../config/forbid.ts'
import { serverConfig } from '../config/schema.ts'
import { admit } from '../guard/admit.ts'
import { serverLog } from '../link/log.ts'
import { takeSnapshot, type Snapshot } from '../link/snapshot.ts'
import { findApproval, launchId, withApproval } from '../pins/approvals.ts'
import { commandLine, type Start } from '../pins/launch.ts'
import type { Approval, Lock, Reach } from '../pins/lock.ts'
import type { Part } from '../pins/part.ts'
import { PinIndex, withPins } from '../pins/pins.ts'
import type { Grants } from '../pins/sandbox.ts'
import { explain, Problem } from '../protocol/problem.ts'
import { isBlocking, type Finding } from '../scan/finding.ts'
import { scanServerName } from '../scan/names.ts'
import { readForbidden } from '../store/config-file.ts'
import type { Home } from '../store/home.ts'
import { clearSlot } from '../store/pending.ts'
import { originParts, proposeArtifact, type ArtifactOptions } from '../upstream/artifact/index.ts'
import { connector } from '../upstream/connect.ts'
import { isFile } from '../upstream/paths.ts'
import type { Connect } from '../upstream/upstream.ts'
import { credentialParts } from './credentials.ts'
import { stale, type Decider } from './decider.ts'
import { describeChanges } from './definitions.ts'

export interface ProposalOptions extends Partial<Grants>, Omit<ArtifactOptions, 'previous'> {
  /** False runs a local server unconfined. Absent, it stays as it was approved, and a new one is confined. */
  readonly sandbox?: boolean
  /** A server that fails to start still gets a proposal, which pins no definitions. */
  readonly mayFail?: boolean
  /** Reaches the server in place of the usual way, and sees to any sign-in itself. */
  readonly connect?: Connect
  /** Takes the server's own log. */
  readonly log?: (line: string) => void
}

/** Plain data, so that it can wait in the queue. */
export interface Proposal {
  readonly server: string
  readonly approval: Approval
  readonly previous?: Approval
  readonly parts: readonly Part[]
  /** Approving waives these. */
  readonly blocking: readonly Finding[]
  /** Whether the lock would differ. */
  readonly isChange: boolean
  /** Why the server's definitions were not seen, if they were not. */
  readonly unseen?: string
}

const SETTLED_BY_APPROVAL = ['launch', 'proposal', 'definitions', 'artifact', 'authority']
const UNCONFINED = 'none: it runs with all of your files and network'

const NOT_STARTED: Looked = { unseen: 'It is not started until its code is approved.' }

interface Looked extends Pick<Proposal, 'unseen'> {
  readonly snapshot?: Snapshot
}

export async function propose(home: Home, asked: Start, options: ProposalOptions = {}): Promise<Proposal> {
  const [lock, config] = [await home.lock.read(), await home.config()]
  const { start, approval: previous } = admit(lock, asked) ?? { start: asked }
  const { name: server, launch } = start
  const { reach, parts: reachParts } = await proposeReach(home, start, previous, options)

  const names = Object.keys(lock.servers).filter((other) => other !== server)
  const variables = 'env' in launch ? Object.entries(launch.env) : []
  const fields = [
    { label: 'url' in launch ? 'address' : 'command', after: commandLine(launch) },
    ...variables.map(([name, value]) => ({ label: 'variable', after: value === null ? name : `${name}=${value}` })),
  ]
  const opening = [{ heading: 'Launch', fields, findings: scanServerName(server, names) }, ...reachParts]
  // What was approved once is not asked again until the code changes.
  const isKnown = previous !== undefined && isDeepStrictEqual(previous.artifact, reach.artifact)
  const early = isKnown ? [] : blockingIn(opening)

  const isUpToDate = options.update === true && isKnown
  const looked = early.length > 0 ? NOT_STARTED : isUpToDate ? {} : await firstLook(home, start, reach, options)
  const { snapshot = { eras: previous?.eras ?? [], seen: [] }, unseen } = looked
  const { authority, parts: authorityParts } =
    'url' in start && !unseen && !options.connect
      ? await (await import('../upstream/oauth/index.ts')).proposeAuthority(home, start, previous?.authority)
      : { authority: previous?.authority, parts: [] }

  const pinned = previous?.pins ?? []
  const changes = await describeChanges(lock, server, pinned, snapshot.seen)
  const index = new PinIndex(pinned)
  const kept = snapshot.seen.flatMap((item) => {
    const pin = index.matching(item)
    return pin ? { ...pin, eras: item.eras } : []
  })
  const pins = withPins(pinned, [...kept, ...changes.pins])
  const approval = asStored({ launch, eras: snapshot.eras, ...reach, authority, pins })
  const credentials = credentialParts(
    config,
    server,
    pins,
    variables.map(([name]) => name),
  )
  return {
    server,
    approval,
    previous,
    parts: [...opening, ...authorityParts, ...changes.parts, ...credentials, ...unseenParts(unseen)],
    blocking: [...early, ...blockingIn(changes.parts)],
    isChange: !isDeepStrictEqual(approval, previous),
    unseen,
  }
}

/** Pins a proposal, unless its launch was approved or revoked while the person read it. */
export async function commit(home: Home, proposal: Proposal, decider: Decider): Promise<void> {
  const { server, approval, previous, blocking } = proposal
  const { launch } = approval
  const forbid = await readForbidden()
  if (blocking.length > 0) assertAllowed({ forbid }, 'waivers')
  if (decider.via === '--yes') assertAllowed({ forbid }, 'yes')
  const pin = (lock: Lock): Lock => {
    const current = findApproval(lock, server, launch)
    if (![previous, approval].some((one) => isDeepStrictEqual(one, current))) throw stale(server)
    return withApproval(lock, server, approval)
  }
  const waived = [...new Set(blocking.map(({ id }) => id))]
  const reason = previous ? 'changes reviewed' : 'new launch'
  const entry = { event: 'approval', server, decision: 'approve', reason, launch: launchId(launch), waived, ...decider }
  await enact(home, entry, () => home.lock.update(pin))
  await home.db.write(...SETTLED_BY_APPROVAL.map((kind) => clearSlot({ kind, server, launch })))
}

/** Starts the server within a reach, and sees all that it says about itself. */
export async function look(
  home: Home,
  start: Start,
  reach: Reach,
  log?: (line: string) => void,
  connect = connector(home, start, reach),
): Promise<Snapshot> {
  const config = await home.config()
  return takeSnapshot(connect, {
    maxBytes: config.limits.messageBytes,
    sampling: serverConfig(config, start.name).sampling,
    log: serverLog(start, log),
  })
}

export function blockingIn(parts: readonly Part[]): Finding[] {
  return parts.flatMap(({ findings = [] }) => findings.filter(isBlocking))
}

async function firstLook(home: Home, start: Start, reach: Reach, options: ProposalOptions): Promise<Looked> {
  // Newer code that nobody has reviewed runs only where it can do no harm.
  const harmless = options.update ? withoutReach(start, reach) : { start, reach }
  if (!harmless) return NOT_STARTED
  try {
    return { snapshot: await look(home, harmless.start, harmless.reach, options.log, options.connect) }
  } catch (error) {
    if (!options.mayFail) throw error
    return { unseen: explain(error) }
  }
}

async function proposeReach(
  home: Home,
  start: Start,
  previous: Approval | undefined,
  options: ProposalOptions,
): Promise<{ reach: Reach; parts: Part[] }> {
  const { read = [], write = [], hosts = [] } = options
  const hasGrants = read.length + write.length + hosts.length > 0
  const isConfined = !('url' in start) && (options.sandbox ?? (hasGrants || previous?.sandbox !== false))
  if (hasGrants && !isConfined)
    throw new Problem('USAGE', 'folders and hosts are granted only to a sandboxed local server', 'Leave them out.')
  if ('url' in start) return { reach: {}, parts: originParts(await home.config(), start.url) }

  if (!isAbsolute(start.command) || !isFile(start.command))
    throw new Problem('NO_PROGRAM', `cannot find the program ${start.command}`, 'Install it, or give its full path.')
  if (!isConfined) assertAllowed({ forbid: await readForbidden() }, 'unsandboxed')
  const { artifact, parts } = await proposeArtifact(home, start, { ...options, previous: previous?.artifact })
  if (!isConfined) {
    const fields = [{ label: 'confinement', after: UNCONFINED }]
    return { reach: { artifact, sandbox: false }, parts: [...parts, { heading: 'Sandbox', fields }] }
  }
  const { proposeSandbox } = await import('../upstream/sandbox/propose.ts')
  const confined = await proposeSandbox(home, start, { read, write, hosts, artifact, previous: previous?.sandbox })
  return { reach: { artifact, sandbox: confined.sandbox }, parts: [...parts, ...confined.parts] }
}

function unseenParts(why: string | undefined): Part[] {
  const after = `${why} They are withheld until you have reviewed them.`
  return why ? [{ heading: 'Definitions', fields: [{ label: 'not seen', after }] }] : []
}

/** The same server with no network, no secrets, an empty home and nothing to change, if a sandbox can hold it so. */
function withoutReach(start: Start, { artifact, sandbox }: Reach): { start: Start; reach: Reach } | undefined {
  if ('url' in start || !sandbox || artifact?.container) return undefined
  const blank = (text: string): string =>
    (start.secrets ?? []).reduce((rest, secret) => rest.replaceAll(secret, 'withheld'), text)
  const env = Object.fromEntries(Object.entries(start.env).map(([name, value]) => [name, blank(value)]))
  return {
    start: { ...start, args: start.args.map(blank), env, compartment: 'unreviewed' },
    reach: { artifact, sandbox: { ...sandbox, read: [...sandbox.read, ...sandbox.write], write: [], hosts: [] } },
  }
}

/** Without its undefined keys, as the lock would give it back. */
function asStored(approval: Approval): Approval {
  return JSON.parse(JSON.stringify(approval)) as Approval
}
