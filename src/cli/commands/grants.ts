import { Option } from 'commander'
import { assertAllowed } from '../../config/forbid.ts'
import { RISKS, type Risk } from '../../config/risk.ts'
import { approvalsOf, launchId } from '../../pins/approvals.ts'
import type { Lock } from '../../pins/lock.ts'
import { ceilingOf, isWithin } from '../../policy/ceiling.ts'
import { Problem } from '../../protocol/problem.ts'
import { safeJson, visibleLine } from '../../protocol/visible.ts'
import { count } from '../../protocol/words.ts'
import { grantStanding } from '../../review/grants.ts'
import { atTerminal } from '../../review/decider.ts'
import { revokeGrant } from '../../review/standing.ts'
import { readForbidden } from '../../store/config-file.ts'
import { ANY, listGrants, type Grant } from '../../store/grants.ts'
import { openHome } from '../../store/home.ts'
import { examples, type Define } from '../command.ts'
import { hasTerminal } from '../prompts.ts'
import { paint } from '../style.ts'

export const define: Define = (command) => {
  command
    .description('List, add and revoke standing answers to questions about calls')
    .addHelpText(
      'after',
      examples(
        'toolward grants',
        'toolward grants add files --class write',
        'toolward grants add mail --tool send_email',
        'toolward grants revoke 3f9a1c07b2e4',
        'toolward grants revoke --server mail',
      ),
    )
  command
    .command('list', { isDefault: true })
    .description('Show the grants')
    .argument('[name]', "only this server's")
    .option('--json', 'print an array')
    .action(list)
  command
    .command('add')
    .description('Stop routine questions about a class of tools, or about one')
    .argument('<name>', "the server's name")
    .addOption(new Option('--class <risk>', 'a risk class').choices(RISKS.slice(1)).conflicts('tool'))
    .option('--tool <tool>', "a tool's name")
    .option('--user <user>', 'for this user only')
    .action(add)
  command
    .command('revoke')
    .description('Withdraw grants, so that Toolward asks again')
    .argument('[id...]', 'as shown by `toolward grants`')
    .option('--server <name>', "all of a server's grants")
    .action(revoke)
}

async function list(server: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const home = await openHome()
  const lock = await home.lock.read()
  const grants = (await listGrants(home.db))
    .filter((grant) => server === undefined || grant.server === server)
    .map((grant) => ({ ...grant, lapsed: hasLapsed(grant, lock) }))
  if (json) return console.log(safeJson(grants, 2))
  if (grants.length === 0) return console.log('There are no grants.')
  for (const { id, server, label, user, expires, lapsed } of grants) {
    const term = expires === null ? 'always' : `in one context, until ${new Date(expires).toLocaleString()}`
    const terms = lapsed ? 'lapsed: the server or tool can now do more' : user === ANY ? term : `${term}, for ${user}`
    console.log(`${paint('dim', id)}  ${visibleLine(`${server}: ${label} (${terms})`, 500)}`)
  }
}

function hasLapsed({ server, launch, key, ceiling }: Grant, lock: Lock): boolean {
  const approval = approvalsOf(lock, server).find((one) => launchId(one.launch) === launch)
  const pin = approval?.pins.find(({ kind, name }) => `${kind}:${name}` === key)
  return !approval || !isWithin(ceilingOf(pin?.risk ?? ceiling.risk, approval), ceiling)
}

async function add(server: string, options: { class?: Risk; tool?: string; user?: string }): Promise<void> {
  const { tool, user } = options
  if (!options.class && tool === undefined) throw new Problem('USAGE', 'nothing to grant', 'Give --class or --tool.')
  if (!hasTerminal()) assertAllowed({ forbid: await readForbidden() }, 'yes')
  const home = await openHome()
  let label
  for (const approval of approvalsOf(await home.lock.read(), server)) {
    const risk = options.class ?? approval.pins.find(({ kind, name }) => kind === 'tool' && name === tool)?.risk
    if (risk) ({ label } = await grantStanding(home, server, approval, { risk, tool, user }, atTerminal()))
  }
  if (label === undefined) {
    const what = tool === undefined ? server : `the tool ${tool} of ${server}`
    throw new Problem('NOT_APPROVED', `${what} is not approved`, 'Check the name, or run `toolward approve` first.')
  }
  console.log(visibleLine(`${server}: ${label} no longer ask.`))
}

async function revoke(ids: string[], { server }: { server?: string }): Promise<void> {
  if (ids.length === 0 && !server) throw new Problem('USAGE', 'nothing to revoke', 'Give an id, or --server.')
  const home = await openHome()
  const grants = (await listGrants(home.db)).filter((grant) => ids.includes(grant.id) || grant.server === server)
  const unknown = ids.find((id) => !grants.some((grant) => grant.id === id))
  if (unknown !== undefined) throw new Problem('NO_GRANT', `there is no grant ${unknown}`, 'Run `toolward grants`.')
  for (const grant of grants) await revokeGrant(home, grant, atTerminal())
  console.log(`Revoked ${count(grants.length, 'grant')}.`)
}
