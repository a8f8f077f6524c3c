// The guard inside a host's process, beside the bare relay. All three arms use the official SDK's client.
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { openGuard } from 'toolward'
import { SCRATCH } from './support/host.ts'
import { armsFor, HEADING, sizedText, timeSizes } from './support/turns.ts'

const file = join(SCRATCH, 'text.txt')
writeFileSync(file, sizedText())
const [direct = [], relay = []] = armsFor(file)
const transportOf = ([command = '', ...args]: string[]): StdioClientTransport =>
  new StdioClientTransport({ command, args })

const guard = await openGuard({ home: join(SCRATCH, 'library') })
await (await guard.review('bench', () => transportOf(direct))).approve()
const clients: Client[] = []
for (const transport of [transportOf(direct), transportOf(relay), guard.wrap('bench', transportOf(direct))]) {
  clients.push(new Client({ name: 'bench', version: '1' }))
  await clients.at(-1)!.connect(transport)
}

console.log(HEADING)
await timeSizes(
  clients.map((client) => ({
    async request(_, params) {
      const [block] = (await client.callTool(params as { name: string })).content
      return block?.type === 'text' && !block.text.startsWith('Toolward') ? block.text : ''
    },
  })),
)
await Promise.all(clients.map((client) => client.close()))
await guard.close()
