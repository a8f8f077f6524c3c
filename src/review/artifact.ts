// A server was not started, because its code is no longer what was approved.
import { findApproval } from '../pins/approvals.ts'
import type { Approval } from '../pins/lock.ts'
import { supplyFinding } from '../upstream/artifact/findings.ts'
import { artifactId, type ArtifactChange } from '../upstream/artifact/open.ts'
import { codeFields } from '../upstream/artifact/parts.ts'
import { amend } from './decider.ts'
import type { Reviewer } from './reviewer.ts'

const CAUTION = 'New code can misuse all that this server was granted. Approve only a change that you expected.'

/** Accepting pins the code only. If its tools changed too, the next start withholds those for their own review. */
export const artifactReviewer: Reviewer<ArtifactChange> = async (home, entry) => {
  const { code, install, pinned } = entry.detail
  const isBroken = ({ artifact }: Approval): boolean => artifactId(artifact) === pinned
  const approval = findApproval(await home.lock.read(), entry.server, entry.launch)
  if (!approval || !isBroken(approval)) return undefined
  const title = `The code of ${entry.server} changed`
  if (install) {
    return {
      title,
      parts: [{ heading: 'Package', fields: [{ label: 'altered since it was installed', after: install }] }],
      choices: [{ id: 'restore', label: 'Install the approved version again' }],
      accept: async () => (await import('../upstream/artifact/installs.ts')).setAsideIfAltered(install),
    }
  }
  if (!code) return undefined
  const findings = [supplyFinding('changed', 'warn', CAUTION)]
  return {
    title,
    parts: [{ heading: 'Code', fields: codeFields(code, approval.artifact?.code), findings }],
    choices: [{ id: 'pin', label: 'Approve the changed code' }],
    accept: () =>
      amend(home, entry, (now) => (isBroken(now) ? { ...now, artifact: { ...now.artifact, code } } : undefined)),
  }
}
