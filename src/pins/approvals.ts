// Looks up and replaces approvals in a lock, without changing the lock given.
import canonicalize from 'canonicalize'
import { createHash } from 'node:crypto'
import type { Launch } from './launch.ts'
import type { Approval, Lock } from './lock.ts'

export function launchId(launch: Launch): string {
  return createHash('sha256')
    .update(canonicalize(launch) ?? '')
    .digest('hex')
    .slice(0, 16)
}

export function approvalsOf(lock: Lock, server: string): readonly Approval[] {
  return Object.hasOwn(lock.servers, server) ? (lock.servers[server] ?? []) : []
}

export function findApproval(lock: Lock, server: string, launch: Launch): Approval | undefined {
  const id = launchId(launch)
  return approvalsOf(lock, server).find((approval) => launchId(approval.launch) === id)
}

/** Whether all the local launches are confined. Null when there is none. */
export function areSandboxed(approvals: readonly Approval[]): boolean | null {
  const local = approvals.filter(({ launch }) => 'command' in launch)
  return local.length > 0 ? local.every(({ sandbox }) => sandbox) : null
}

/** The lock with this approval in place of any for the same launch. */
export function withApproval(lock: Lock, server: string, approval: Approval): Lock {
  const id = launchId(approval.launch)
  const others = approvalsOf(lock, server).filter((other) => launchId(other.launch) !== id)
  return withApprovals(lock, server, [...others, approval])
}

/** Sorted, so that the file does not depend on the order of approvals. */
export function withApprovals(lock: Lock, server: string, approvals: readonly Approval[]): Lock {
  const sorted = approvals.toSorted((a, b) => compareText(launchId(a.launch), launchId(b.launch)))
  const entries = Object.entries({ ...lock.servers, [server]: sorted }).filter(([, list]) => list.length > 0)
  return { ...lock, servers: Object.fromEntries(entries.toSorted(([a], [b]) => compareText(a, b))) }
}

/** By code unit, the same in every locale. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0
}
