import { statusOf } from '../../hosts/status.ts'
import { safeJson } from '../../protocol/visible.ts'
import { openHome } from '../../store/home.ts'
import { examples, EXIT, type Define } from '../command.ts'
import { statusText } from '../status/text.ts'

export const define: Define = (command) =>
  command
    .description("Show each host's servers, and anything wrong with this machine's set-up")
    .argument('[file...]', 'the configs; by default, all that are found')
    .option('--json', 'print it all as one JSON object, for an inventory')
    .addHelpText('after', examples('toolward status', 'toolward status --json > inventory.json'))
    .action(async (paths: string[], { json }: { json?: boolean }) => {
      const status = await statusOf(await openHome(), paths)
      console.log(json ? safeJson(status, 2) : statusText(status))
      process.exitCode = status.problems.some(({ level }) => level === 'problem') ? EXIT.found : EXIT.fine
    })
