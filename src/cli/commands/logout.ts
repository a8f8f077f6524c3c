import { visibleLine } from '../../protocol/visible.ts'
import { openHome } from '../../store/home.ts'
import { signOut } from '../../upstream/oauth/index.ts'
import { examples, type Define } from '../command.ts'
import { withLaunch, type LaunchOptions } from '../launch.ts'
import { readRemote } from '../sign-in.ts'

const OUTCOMES = {
  revoked: 'is signed out, and its tokens are revoked at the issuer',
  forgotten: 'is signed out here. Its issuer offers no revocation, so withdraw the access there yourself',
  absent: 'was not signed in',
}

export const define: Define = (command) =>
  withLaunch(command)
    .usage('NAME [options]')
    .description("Forget a remote server's tokens, and revoke them at the issuer")
    .addHelpText('after', examples('toolward logout docs', 'toolward logout docs --url https://example.com/mcp'))
    .action(async (name: string, words: string[], options: LaunchOptions) => {
      const home = await openHome()
      const outcome = await signOut(home, await readRemote(home, name, words, options))
      console.log(`${visibleLine(name)} ${OUTCOMES[outcome]}.`)
    })
