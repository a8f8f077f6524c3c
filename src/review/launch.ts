// A host tried to start a launch that nobody approved. It is looked at first, and then approved as it was seen.
import { isDeepStrictEqual } from 'node:util'
import type { Attempted } from '../link/admission.ts'
import { approvalsOf, findApproval } from '../pins/approvals.ts'
import { commandLine, type Launch } from '../pins/launch.ts'
import { putPending } from '../store/pending.ts'
import { isFolder } from '../upstream/paths.ts'
import { commit, propose, type Proposal } from './proposal.ts'
import { approving, type Choice, type Reviewer } from './reviewer.ts'
import { revive } from './start.ts'

export const launchReviewer: Reviewer<Attempted> = async (home, { server, launch, detail }) => {
  const lock = await home.lock.read()
  if (findApproval(lock, server, launch)) return undefined
  const before = approvalsOf(lock, server).at(-1)?.launch
  const fields = [{ label: 'launch', before: before && inWords(before), after: inWords(launch) }]
  const lookAt = async (sandbox: boolean): Promise<Proposal> => {
    const { start, missing } = revive(server, launch, { ...process.env, ...detail.paths })
    // A header may refer to a variable that only the host has.
    const mayFail = missing.length > 0 || ('url' in launch && launch.headers.length > 0)
    return propose(home, start, { sandbox, mayFail, log: () => {} })
  }
  return {
    title: `A host tried to start ${server}${before ? ' in a way that is not approved' : ', which is not approved'}`,
    parts: [{ heading: 'Launch', fields }],
    choices: [await wayToLook(launch)],
    async accept(choice) {
      const proposal = await inFolder(detail.cwd, () => lookAt(choice === 'look'))
      await putPending(home.db, { kind: 'proposal', server, launch }, proposal)
    },
  }
}

export const proposalReviewer: Reviewer<Proposal> = async (home, { server, launch, detail }) => {
  if (!isDeepStrictEqual(findApproval(await home.lock.read(), server, launch), detail.previous)) return undefined
  return {
    title: `What ${server} is and may do`,
    parts: detail.parts,
    choices: [approving(detail.blocking)],
    accept: (_, decider) => commit(home, detail, decider),
  }
}

/** Runs `work` where a host would start the server, since a launch may name files from there. */
export async function inFolder<Result>(folder: string, work: () => Promise<Result>): Promise<Result> {
  const before = process.cwd()
  if (isFolder(folder)) process.chdir(folder)
  return work().finally(() => process.chdir(before))
}

async function wayToLook(launch: Launch): Promise<Choice> {
  if ('url' in launch) return { id: 'look', label: 'Connect, and show what it offers' }
  const problem = await (await import('../upstream/sandbox/check.ts')).checkSandbox()
  return problem
    ? { id: 'unconfined', label: `Start it WITHOUT a sandbox, and show what it offers (${problem.message})` }
    : { id: 'look', label: 'Start it in the sandbox, and show what it offers' }
}

function inWords(launch: Launch): string {
  const variables = 'env' in launch ? Object.entries(launch.env) : []
  return [...variables.map(([name, value]) => `${name}=${value ?? '…'}`), commandLine(launch)].join(' ')
}
