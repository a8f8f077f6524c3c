import type { Approval } from '../../pins/lock.ts'
import { explain, Problem } from '../../protocol/problem.ts'
import { visibleLine } from '../../protocol/visible.ts'
import type { ProposalOptions } from '../../review/proposal.ts'
import { revive } from '../../review/start.ts'
import { openHome, type Home } from '../../store/home.ts'
import { examples, EXIT, exitFor, type Define } from '../command.ts'
import { assertMayAssume, lookAt, showProposal, takeThrough } from '../confirm.ts'
import { assertTerminal } from '../prompts.ts'
import { complain, MARK, paint } from '../style.ts'

interface Options {
  readonly yes?: boolean
  readonly dryRun?: boolean
  readonly scripts?: boolean
}

const OUTCOMES = {
  approved: `${MARK.good} % is updated. Restart it from the host.`,
  unchanged: `${MARK.good} % is up to date.`,
  blocked: `${MARK.bad} % stays as it was: the new version has a blocking finding.`,
  declined: `${paint('yellow', '•')} % stays as it was.`,
  left: `${paint('yellow', '•')} % stays as it was.`,
}

export const define: Define = (command) =>
  command
    .description('Find newer versions of pinned packages and images, and review what changed')
    .argument('[name...]', 'only these servers')
    .option('--yes', 'ask nothing; a blocking finding still stops it')
    .option('--dry-run', 'only show what is newer, and exit 1 if anything is')
    .option('--scripts', "run the new packages' install scripts")
    .addHelpText('after', examples('toolward update', 'toolward update files --dry-run'))
    .action(update)

async function update(names: string[], options: Options): Promise<void> {
  const home = await openHome()
  const { servers } = await home.lock.read()
  const unknown = names.find((name) => !Object.hasOwn(servers, name))
  if (unknown !== undefined) throw new Problem('NOT_APPROVED', `${unknown} is not approved`, 'See `toolward status`.')
  if (options.yes) await assertMayAssume()
  else if (!options.dryRun) assertTerminal('updating', 'Run it in one, or add --dry-run or --yes.')

  const pinned = Object.entries(servers)
    .filter(([server]) => names.length === 0 || names.includes(server))
    .flatMap(([server, approvals]) => approvals.map((approval) => ({ server, approval })))
    .filter(({ approval: { artifact } }) => artifact?.package ?? artifact?.container)
  if (pinned.length === 0)
    console.log('No package or image is pinned. For a script that changed, use `toolward review`.')

  const statuses: number[] = []
  for (const { server, approval } of pinned) {
    try {
      statuses.push((await updateOne(home, server, approval, options)) ? EXIT.fine : EXIT.found)
    } catch (error) {
      complain(`${server} could not be updated: ${explain(error)}`)
      statuses.push(exitFor(error))
    }
  }
  process.exitCode = Math.max(EXIT.fine, ...statuses)
}

/** Says whether the server is now up to date. */
async function updateOne(home: Home, server: string, { launch }: Approval, options: Options): Promise<boolean> {
  const { start } = revive(server, launch)
  const asked: ProposalOptions = { update: true, scripts: options.scripts, mayFail: true }
  const proposal = await lookAt(home, start, asked)
  if (options.dryRun && proposal.isChange) showProposal(proposal)
  const { outcome } = options.dryRun
    ? ({ outcome: proposal.isChange ? 'declined' : 'unchanged' } as const)
    : await takeThrough(home, start, proposal, options.yes ?? false)
  console.log(OUTCOMES[outcome].replace('%', () => visibleLine(server)))
  return outcome === 'approved' || outcome === 'unchanged'
}
