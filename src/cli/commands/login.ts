import { visibleLine } from '../../protocol/visible.ts'
import { openHome } from '../../store/home.ts'
import { collect, examples, EXIT, type Define } from '../command.ts'
import { withLaunch, type LaunchOptions } from '../launch.ts'
import { readRemote, signInHere } from '../sign-in.ts'

interface Options extends LaunchOptions {
  readonly browser: boolean
  readonly scope?: string[]
}

export const define: Define = (command) =>
  withLaunch(command)
    .usage('NAME [options]')
    .description('Sign in to a remote server')
    .option('--no-browser', 'print the address to open, and open nothing')
    .option('--scope <scope>', 'ask for this, in place of what the server suggests (repeatable)', collect)
    .addHelpText(
      'after',
      examples('toolward login docs', 'toolward login docs --url https://example.com/mcp --no-browser'),
    )
    .action(async (name: string, words: string[], options: Options) => {
      const home = await openHome()
      const start = await readRemote(home, name, words, options)
      const scopes = options.scope?.flatMap((text) => text.match(/\S+/g) ?? [])
      const { authority, awaitsReview } = await signInHere(home, start, options.browser, scopes)
      const granted = authority.scopes.length > 0 ? `, for: ${authority.scopes.join(' ')}` : ''
      // Standard output holds the address alone, for a script to read.
      console.error(visibleLine(`Signed in to ${name} at ${authority.issuer}${granted}.`, 2000))
      if (!awaitsReview) return
      console.error('That is not the sign-in that you approved, so it is not used until you run "toolward review".')
      process.exitCode = EXIT.found
    })
