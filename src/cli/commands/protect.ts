import { examples, type Define } from '../command.ts'
import { protect, type Options } from '../protect/run.ts'

const DETAILS = `
Each new server is started in the sandbox, shown to you, pinned, and wrapped in its host's
config. A project's file is left alone unless you name it. A change to a server that is
already approved is never pinned here: it waits for "toolward review".

Exit status: 0 done, 1 a server was refused or left unguarded, 2 a file could not be handled.`

export const define: Define = (command) =>
  command
    .description("Approve the servers in the hosts' configs, and put Toolward in front of each")
    .argument('[file...]', 'the configs; by default, all that are found')
    .option('--yes', 'ask nothing; a blocking finding still stops an approval')
    .option('--dry-run', 'show the edits, and start and change nothing')
    .option('--no-sandbox', 'approve new local servers to run unconfined')
    .addHelpText(
      'after',
      `${DETAILS}\n${examples('toolward protect', 'toolward protect --dry-run', 'toolward protect .vscode/mcp.json --yes')}`,
    )
    .action(async (paths: string[], options: Options) => {
      process.exitCode = await protect(paths, options)
    })
