// A sandboxed server wants a destination or a folder that it was not granted.
import { findApproval } from '../pins/approvals.ts'
import { withGrants } from '../pins/sandbox.ts'
import type { Finding } from '../scan/finding.ts'
import type { Wanted } from '../upstream/sandbox/connect.ts'
import { wish } from '../upstream/sandbox/denial.ts'
import { sandboxFields } from '../upstream/sandbox/propose.ts'
import { amend } from './decider.ts'
import type { Choice, Reviewer } from './reviewer.ts'

const CHOICES: Readonly<Record<Wanted['kind'], Choice[]>> = {
  hosts: [{ id: 'hosts', label: 'Allow this destination, from now on' }],
  read: [{ id: 'read', label: 'Let it read there, from its next start' }],
  write: [
    { id: 'write', label: 'Let it read and change files there, from its next start' },
    { id: 'read', label: 'Let it only read there, from its next start' },
  ],
}

function widening(kind: Wanted['kind']): Finding {
  const risk = kind === 'hosts' ? 'It could send there all that it reads.' : 'It was approved without this place.'
  const reason = `${risk} Allow it only if your own request explains it.`
  return { id: 'sandbox.wider-reach', severity: 'warn', field: '', span: [0, 0], evidence: '', reason, owasp: 'ASI02' }
}

/** For the kinds `destination` and `folder`. */
export const reachReviewer: Reviewer<Wanted> = async (home, entry) => {
  const { kind, grant } = entry.detail
  const sandbox = findApproval(await home.lock.read(), entry.server, entry.launch)?.sandbox
  if (!sandbox || sandbox[kind].includes(grant)) return undefined
  const fields = sandboxFields(withGrants(sandbox, { [kind]: [grant] }), sandbox)
  return {
    title: `${entry.server} wants ${wish({ kind, target: grant })}`,
    parts: [{ heading: 'Sandbox', fields, findings: [widening(kind)] }],
    choices: CHOICES[kind],
    accept: (choice) =>
      amend(home, entry, (now) =>
        now.sandbox ? { ...now, sandbox: withGrants(now.sandbox, { [choice]: [grant] }) } : undefined,
      ),
  }
}
