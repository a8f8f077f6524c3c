// The library's snippets, each run after the page's import and the values that it takes for granted.
import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { company, SECRET } from '../../gateway/support.ts'
import { ROOT } from '../../support/scratch.ts'
import { fakeServer, tool } from '../../support/server.ts'

export const LIBRARY = {
  async 'docs/library.md'(reader) {
    mkdirSync(join(reader.dir, 'node_modules'))
    symlinkSync(ROOT, join(reader.dir, 'node_modules/toolward'))
    symlinkSync(
      join(ROOT, 'node_modules/@modelcontextprotocol'),
      join(reader.dir, 'node_modules/@modelcontextprotocol'),
    )
    const imports = reader.take('ts', 'import')
    const snippet = (before, after, says) => {
      reader.write('snippet.mjs', [imports, before, reader.take('ts'), after].join('\n'))
      return reader.shell('node snippet.mjs', says)
    }

    const [, command, ...args] = fakeServer(reader, 'notes', { tools: [tool('get_note')] }).launch
    reader.standIn({ '/path/to/your/data/toolward': reader.env.TOOLWARD_HOME })
    await snippet(
      `import { Client } from '@modelcontextprotocol/client'
      import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
      const [server, askTheUser] = [${JSON.stringify({ command, args })}, () => true]
      const client = new Client({ name: 'host', version: '1' })`,
      `console.log((await client.callTool({ name: 'get_note' })).content[0].text)
      await guard.close()`,
      /^done$/m,
    )

    const issuer = await company('http://127.0.0.1')
    const [shop, pay] = ['http://127.0.0.1/shop', 'http://127.0.0.1/pay']
    reader.standIn({
      'https://id.example.com': issuer.url,
      'https://shop.example.com': shop,
      'https://pay.example.com': pay,
      "id: 'shop'": "id: 'gateway'",
    })
    const token = await issuer.mint({ aud: `${shop}/mcp`, scope: 'buy' })
    const given = `const [secret, token] = ${JSON.stringify([SECRET, token])}`
    const said = await snippet(given, 'console.log(subject, ...scopes, lent.token)', /^alice buy /)
    expect(await issuer.verify(said.trim().split(' ').at(-1), pay)).toMatchObject({ sub: 'alice', scope: 'pay' })

    await snippet(`${given}, subject = 'alice', cartId = 'cart-1'`, 'console.log(sameId)', /^cart-1$/m)
  },
}
