import { resolve } from 'node:path'
import { startsInHosts } from '../../hosts/start.ts'
import { commandLine } from '../../pins/launch.ts'
import { explain, Problem } from '../../protocol/problem.ts'
import { visible, visibleLine } from '../../protocol/visible.ts'
import { count } from '../../protocol/words.ts'
import { verifyApproval } from '../../review/verify.ts'
import { openHome } from '../../store/home.ts'
import { readLock } from '../../store/lock-file.ts'
import { examples, EXIT, type Define } from '../command.ts'
import { drawSheet } from '../draw.ts'
import { withProgress } from '../prompts.ts'
import { MARK, paint } from '../style.ts'

export const define: Define = (command) =>
  command
    .description('Start the approved servers, and compare them with a lock')
    .argument('[name...]', 'only these servers')
    .option('--lock <file>', 'a lock other than your own. Its commands are run, so name only one that you trust')
    .addHelpText('after', examples('toolward verify', 'toolward verify --lock ci/toolward.lock'))
    .action(verify)

async function verify(names: string[], options: { lock?: string }): Promise<void> {
  const home = await openHome()
  const lock = options.lock === undefined ? await home.lock.read() : readLock(resolve(options.lock))
  const unknown = names.find((name) => !Object.hasOwn(lock.servers, name))
  if (unknown !== undefined || Object.keys(lock.servers).length === 0)
    throw new Problem('NOT_APPROVED', `the lock has no ${unknown ?? 'server'}`, 'Run `toolward approve` first.')

  const inHosts = options.lock === undefined ? startsInHosts(await home.config()) : undefined
  let [differs, hasFailed] = [false, false]
  for (const [server, approvals] of Object.entries(lock.servers)) {
    for (const approval of names.length === 0 || names.includes(server) ? approvals : []) {
      const name = approvals.length > 1 ? `${server} (${commandLine(approval.launch)})` : server
      try {
        const { parts, absent } = await withProgress(
          `Verifying ${server}`,
          verifyApproval(home, lock, server, approval, inHosts?.(server, approval.launch)),
        )
        const note = absent > 0 ? `, and does not list ${count(absent, 'pinned item')}` : ''
        if (parts.length === 0) console.log(`${MARK.good} ${visibleLine(name)} matches${note}`)
        else console.log(`${MARK.bad} ${drawSheet(`${name} differs from the lock`, parts)}`)
        differs ||= parts.length > 0
      } catch (error) {
        console.error(`${paint('yellow', '?')} ${visible(`${name} could not be verified: ${explain(error)}`)}`)
        hasFailed = true
      }
    }
  }
  process.exitCode = differs ? EXIT.found : hasFailed ? EXIT.failed : EXIT.fine
}
