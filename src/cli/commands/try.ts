import { Problem } from '../../protocol/problem.ts'
import { tryServer } from '../../review/trial.ts'
import { openHome } from '../../store/home.ts'
import { examples, EXIT, type Define } from '../command.ts'
import { drawSheet } from '../draw.ts'
import { readStart, withLaunch, type LaunchOptions } from '../launch.ts'
import { withProgress } from '../prompts.ts'
import { complain, MARK } from '../style.ts'

export const define: Define = (command) =>
  withLaunch(command)
    .usage('[NAME] [--env KEY]... -- COMMAND [ARG]...')
    .description('Run an unknown server among decoy files and credentials, with no network, and report what it does')
    .addHelpText(
      'after',
      examples('toolward try -- npx -y some-server', 'toolward try --env API_KEY -- node server.js'),
    )
    .action(async (first: string, rest: string[], options: LaunchOptions) => {
      const hasName = process.argv.at(-rest.length - 2) !== '--'
      const home = await openHome()
      const start = await readStart(home, hasName ? first : 'trial', hasName ? rest : [first, ...rest], options)
      if ('url' in start) throw new Problem('USAGE', 'only a local server can be tried', 'Use `toolward approve`.')

      const { parts, isSuspect, failure } = await withProgress('Trying the server', tryServer(home, start))
      console.log(drawSheet('What the server did among decoys', parts))
      if (failure) complain(`the trial ended early: ${failure}`)
      if (isSuspect) console.log(`${MARK.bad} Do not approve it until you can explain the above.`)
      else if (!failure) console.log(`${MARK.good} It took no decoy. A server can still wait, or notice a trial.`)
      process.exitCode = isSuspect ? EXIT.found : failure ? EXIT.failed : EXIT.fine
    })
