import { Problem } from '../../protocol/problem.ts'
import { metadataDocument } from '../../upstream/oauth/client.ts'
import { examples, type Define } from '../command.ts'

export const define: Define = (command) =>
  command
    .description("Print Toolward's OAuth Client ID Metadata Document, for you to host")
    .argument('<url>', 'where you will host it; set oauth.clientMetadataUrl to the same')
    .addHelpText('after', examples('toolward client-metadata https://example.com/toolward.json > toolward.json'))
    .action((text: string) => {
      const url = URL.parse(text)
      if (url?.protocol !== 'https:' || url.pathname === '/' || url.hash || url.username || url.password) {
        const message = 'a client id must be an https URL with a path, and no fragment or credentials'
        throw new Problem('URL_INVALID', message, 'Give one such as https://example.com/toolward.json.')
      }
      console.log(JSON.stringify(metadataDocument(text), null, 2))
    })
