import { findApproval } from '../pins/approvals.ts'
import { authorityParts, covers, widened, type Authority } from '../pins/authority.ts'
import { pinAuthority } from '../upstream/oauth/pin.ts'
import type { Reviewer } from './reviewer.ts'

/** A remote server named another issuer, or asked for more scopes, than were approved. */
export const authorityReviewer: Reviewer<Authority> = async (home, { server, launch, detail }) => {
  const approval = findApproval(await home.lock.read(), server, launch)
  if (!approval || covers(approval.authority, detail)) return undefined
  const isSameIssuer = approval.authority?.issuer === detail.issuer
  return {
    title: `${server} ${isSameIssuer ? 'asks for more scopes' : 'asks you to sign in at a new issuer'}`,
    parts: authorityParts(approval.authority, widened(approval.authority, detail)),
    choices: [{ id: 'approve', label: 'Approve this sign-in' }],
    accept: () => pinAuthority(home, { name: server, launch }, detail),
  }
}
