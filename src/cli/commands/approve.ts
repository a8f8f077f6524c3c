import { InvalidArgumentError } from 'commander'
import { RISKS, type Risk } from '../../config/risk.ts'
import { hasCode, Problem } from '../../protocol/problem.ts'
import { visibleLine } from '../../protocol/visible.ts'
import { count } from '../../protocol/words.ts'
import { atTerminal } from '../../review/decider.ts'
import type { Proposal } from '../../review/proposal.ts'
import { setRisk } from '../../review/risk.ts'
import { openHome } from '../../store/home.ts'
import { collect, examples, EXIT, type Define } from '../command.ts'
import { assertMayAssume, lookAt, summaryOf, takeThrough } from '../confirm.ts'
import { readStart, withLaunch, type LaunchOptions } from '../launch.ts'
import { assertTerminal } from '../prompts.ts'
import { complain, MARK } from '../style.ts'

interface Classed {
  readonly tool: string
  readonly risk: Risk
}

interface Options extends LaunchOptions {
  readonly yes?: boolean
  readonly sandbox?: boolean
  readonly read?: string[]
  readonly write?: string[]
  readonly allowHost?: string[]
  readonly class?: Classed[]
  readonly scripts?: boolean
  readonly dev?: string
}

export const define: Define = (command) =>
  withLaunch(command)
    .description('Start a server in the sandbox, show what it is, and pin it')
    .option('--yes', 'ask nothing; a blocking finding still stops it')
    .option('--read <path>', 'let it read this file or folder (repeatable)', collect)
    .option('--write <path>', 'let it change this file or folder (repeatable)', collect)
    .option('--allow-host <host[:port]>', 'let it connect there, or to "public-web" (repeatable)', collect)
    .option('--sandbox', 'confine a server that was approved to run unconfined')
    .option('--no-sandbox', 'run it unconfined')
    .option('--class <tool=class>', "set a tool's risk class (repeatable)", collectClass)
    .option('--scripts', "run its packages' install scripts")
    .option('--dev <dir>', 'let you edit its code in this folder for 8 hours without approving again')
    .addHelpText(
      'after',
      examples(
        'toolward approve files -- npx -y @modelcontextprotocol/server-filesystem ~/notes',
        'toolward approve weather --env WEATHER_KEY --allow-host api.example.com:443 -- node server.js',
        'toolward approve docs --url https://example.com/mcp',
      ),
    )
    .action(approve)

async function approve(name: string, words: string[], options: Options): Promise<void> {
  const { yes = false, allowHost: hosts, dev } = options
  const home = await openHome()
  const start = await readStart(home, name, words, options)
  if (yes && dev !== undefined) throw new Problem('USAGE', '--dev is for a person at a terminal', 'Leave out --yes.')
  if (yes) await assertMayAssume()
  else assertTerminal('approving', 'Run it in one, or add --yes.')
  for (const variable of options.env ?? [])
    if (process.env[variable] === undefined) complain(`${variable} is not set here`)

  const look = (): Promise<Proposal> => lookAt(home, start, { ...options, hosts })
  const first = await look().catch(async (error: unknown) => {
    if (yes || !('url' in start) || !hasCode(error, 'SIGN_IN_REQUIRED')) throw error
    if (!(await (await import('../sign-in.ts')).offerSignIn(home, start))) throw error
    return look()
  })
  const { outcome, proposal } = await takeThrough(home, start, first, yes)

  const shown = visibleLine(name)
  if (outcome !== 'approved' && outcome !== 'unchanged') {
    const why = `It has ${count(proposal.blocking.length, 'blocking finding')}, which only a person at a terminal may waive.`
    console.log(`${MARK.bad} ${shown} was not approved. ${outcome === 'blocked' ? why : ''}`.trimEnd())
    process.exitCode = EXIT.found
    return
  }
  for (const classed of options.class ?? []) await setRisk(home, name, proposal.approval.launch, classed, atTerminal())
  const state = outcome === 'approved' ? 'is approved' : 'is as it was approved'
  const classes = options.class?.map(({ tool, risk }) => visibleLine(`${tool} is ${risk}`)).join(', ')
  console.log(`${MARK.good} ${shown} ${state}: ${classes ?? summaryOf(proposal.approval)}.`)
  if (!proposal.previous) console.log(`  Have the host start it with "toolward run ${shown}" and the same launch.`)
}

function collectClass(text: string, earlier: Classed[] = []): Classed[] {
  const at = text.lastIndexOf('=')
  const risk = RISKS.find((each) => each === text.slice(at + 1))
  if (at < 1 || !risk) throw new InvalidArgumentError(`Give TOOL=CLASS, where CLASS is one of ${RISKS.join(', ')}.`)
  return [...earlier, { tool: text.slice(0, at), risk }]
}
