// Every server on the machine, with what the lock and the store say of it. Nothing is started.
import type { Config } from '../config/schema.ts'
import { admit } from '../guard/admit.ts'
import { approvalsOf, areSandboxed, launchId } from '../pins/approvals.ts'
import type { Launch } from '../pins/launch.ts'
import type { Approval, Lock } from '../pins/lock.ts'
import { toolNames } from '../pins/pins.ts'
import { maskSecrets } from '../scan/secrets.ts'
import { EVERY_SERVER, type Pause } from '../store/pauses.ts'
import type { Pending } from '../store/pending.ts'
import type { Run } from '../store/runs.ts'
import type { HostFile } from './file.ts'
import { isOurProgram } from './launcher.ts'
import { isOverridden } from './override.ts'
import type { Machine } from './places.ts'
import { serversOf, type Server } from './servers.ts'
import { launchOf } from './start.ts'

export interface Facts {
  readonly stateDir: string
  readonly machine: Machine
  readonly config: Config
  readonly lock: Lock
  readonly pending: readonly Pending[]
  readonly pauses: readonly Pause[]
  readonly runs: readonly Run[]
}

export type State = 'guarded' | 'unapproved' | 'unguarded' | 'broken' | 'overridden' | 'out-of-reach' | 'invalid'

export interface Standing {
  /** With secrets as placeholders. Null when only the host can work it out. */
  readonly launch: Launch | null
  /** Null for a remote server, and for one that is not approved. */
  readonly sandboxed: boolean | null
  readonly tools: number
  /** How many decisions wait in review. */
  readonly waiting: number
  readonly paused: boolean
  readonly lastRun: string | null
}

export interface ServerStatus extends Standing {
  readonly name: string
  readonly state: State
  readonly guarded: boolean
  readonly disabled: boolean
  readonly project?: string
  readonly why?: string
}

export interface HostStatus extends Pick<HostFile, 'path' | 'scope'> {
  readonly host: string
  readonly servers: readonly ServerStatus[]
}

export interface Inventory {
  readonly hosts: readonly HostStatus[]
  /** Approved, and named in no config that was found. */
  readonly elsewhere: readonly (Standing & { readonly name: string })[]
}

export function inventory(files: readonly HostFile[], facts: Facts): Inventory {
  const all = files.flatMap((file) => serversOf(file, facts.machine))
  const hosts = files.map((file) => ({
    host: file.dialect.name,
    path: file.path,
    scope: file.scope,
    servers: all.filter((server) => server.file === file).map((server) => statusOf(server, all, facts)),
  }))
  const named = new Set(all.map(({ wrapper, name }) => wrapper?.name ?? name))
  const elsewhere = Object.entries(facts.lock.servers)
    .filter(([name]) => !named.has(name))
    .flatMap(([name, approvals]) => approvals.map((one) => ({ name, ...standing(name, one.launch, [one], facts) })))
  return { hosts: hosts.filter(({ servers }) => servers.length > 0), elsewhere }
}

function statusOf(server: Server, all: readonly Server[], facts: Facts): ServerStatus {
  const { name, wrapper, reading, disabled, project } = server
  const { start, fault } = launchOf(server, facts.machine, facts.config)
  const admitted = wrapper && start && admit(facts.lock, start)
  // Where the host fills in part of the launch, any approval of the name may be the one.
  const candidates = wrapper && !start ? approvalsOf(facts.lock, wrapper.name) : []
  const approvals = admitted ? [admitted.approval] : candidates
  const launch = admitted?.start.launch ?? start?.launch
  const status = (state: State, why?: string): ServerStatus => {
    const guarded = state === 'guarded' || state === 'unapproved'
    const known = standing(guarded ? wrapper?.name : undefined, launch, guarded ? approvals : [], facts)
    return { name, state, guarded, disabled, project, why: why && maskSecrets(why), ...known }
  }

  if ('kind' in reading) return status(reading.kind === 'bad' ? 'invalid' : 'out-of-reach', reading.why)
  if (fault) return status('invalid', fault.message)
  if (isOverridden(server, all)) return status('overridden', 'your own entry of this name is used instead')
  if (!wrapper) return status('unguarded')
  if (!isOurProgram(wrapper.program, facts.stateDir)) {
    return status('broken', `its wrapper is not this Toolward: ${wrapper.program.join(' ')}`)
  }
  return status(approvals.length > 0 ? 'guarded' : 'unapproved')
}

function standing(
  name: string | undefined,
  launch: Launch | undefined,
  approvals: readonly Approval[],
  { pending, pauses, runs }: Facts,
): Standing {
  const ids = approvals.map((approval) => launchId(approval.launch))
  const times = runs.filter((run) => run.server === name && ids.includes(run.launch)).map(({ time }) => time)
  return {
    launch: launch ?? null,
    sandboxed: areSandboxed(approvals),
    tools: toolNames(approvals.flatMap(({ pins }) => pins)).length,
    waiting: pending.filter(({ server }) => server === name).length,
    paused: name !== undefined && pauses.some(({ server }) => server === name || server === EVERY_SERVER),
    lastRun: times.length > 0 ? new Date(Math.max(...times)).toISOString() : null,
  }
}
