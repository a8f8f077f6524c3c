import { Command, CommanderError } from 'commander'
import { EXIT, exitFor, type Define } from './command.ts'
import { complain } from './style.ts'

const COMMANDS: Readonly<Record<string, () => Promise<{ define: Define }>>> = {
  approve: () => import('./commands/approve.ts'),
  audit: () => import('./commands/audit.ts'),
  'client-metadata': () => import('./commands/client-metadata.ts'),
  completion: () => import('./commands/completion.ts'),
  console: () => import('./commands/console.ts'),
  demo: () => import('./commands/demo.ts'),
  eval: () => import('./commands/eval.ts'),
  grants: () => import('./commands/grants.ts'),
  login: () => import('./commands/login.ts'),
  logout: () => import('./commands/logout.ts'),
  pause: () => import('./commands/pause.ts'),
  protect: () => import('./commands/protect.ts'),
  replay: () => import('./commands/replay.ts'),
  resume: () => import('./commands/resume.ts'),
  review: () => import('./commands/review.ts'),
  revoke: () => import('./commands/revoke.ts'),
  run: () => import('./commands/run.ts'),
  scan: () => import('./commands/scan.ts'),
  secret: () => import('./commands/secret.ts'),
  serve: () => import('./commands/serve.ts'),
  status: () => import('./commands/status.ts'),
  try: () => import('./commands/try.ts'),
  unprotect: () => import('./commands/unprotect.ts'),
  update: () => import('./commands/update.ts'),
  verify: () => import('./commands/verify.ts'),
}

/** Runs the command line of this process, and sets its exit status. */
export async function main(): Promise<void> {
  const program = new Command('toolward')
    .description('A security layer between an MCP host and its servers.')
    .version(VERSION)
    .showHelpAfterError('Add --help for examples.')
    .exitOverride()

  // Only the command asked for is loaded, because a host waits on every start of `run`. Completions need all.
  const all = Object.entries(COMMANDS)
  const asked = all.filter(([name]) => name === process.argv[2] && name !== 'completion')
  for (const [name, load] of asked.length > 0 ? asked : all) (await load()).define(program.command(name))

  try {
    await program.parseAsync()
  } catch (error) {
    if (!(error instanceof CommanderError)) complain(error)
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? EXIT.fine : exitFor(error)
  }
}
