// The team gateway, and signing in through it.
import { createHash } from 'node:crypto'
import { Agent, fetch as fetchWith } from 'undici'
import { expect } from 'vitest'
import { documents, LOOPBACK } from '../../gateway/clients.ts'
import { browser, call, company, form, freePort, request, SECRET, serve } from '../../gateway/support.ts'
import { eventually, textOf } from '../../support/host.ts'
import { httpServer, tool } from '../../support/http-server.ts'
import { agrees } from '../reader.ts'
import { certificate } from '../stand-ins.ts'

const rules = [{ action: 'allow' }]
const VERIFIER = 'a-fake-verifier-'.repeat(4)

/** The company's provider and its cart server, at the addresses that the pages give them. */
async function world(reader) {
  const port = await freePort()
  const url = `http://127.0.0.1:${port}`
  const issuer = await company(url)
  const tools = [tool('get_cart', { cart_id: { type: 'string' } }), tool('checkout')]
  const cart = await httpServer({ tools, call: () => '{"cart_id":"cart-1"}' })
  reader.env.GATEWAY_SECRET = SECRET
  reader.standIn({
    'https://cart.example.com': cart.origin,
    'https://mcp.example.com': url,
    'https://id.example.com': issuer.url,
    '0.0.0.0:8808': `127.0.0.1:${port}`,
  })
  const endpoint = `${url}/mcp/cart`
  return { port, url, issuer, cart, endpoint, token: (claims) => issuer.mint({ aud: endpoint, ...claims }) }
}

async function behindNginx(reader, port) {
  const [front, { cert }] = [await freePort(), certificate(reader, 'IP:127.0.0.1')]
  const replica = `127.0.0.1:${port}`
  reader.standIn({ '10.0.0.11:8808': replica, '10.0.0.12:8808': replica, 'listen 443': `listen 127.0.0.1:${front}` })
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path .;`)
  const config = `daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off; ssl_certificate cert.pem; ssl_certificate_key key.pem; ${temporary.join(' ')}
      ${reader.take('nginx')}
    }`
  reader.begin('nginx', ['-p', reader.dir, '-e', 'error.log', '-c', reader.write('nginx.conf', config)])
  const dispatcher = new Agent({ connect: { ca: cert } })
  return (path, how = {}) => fetchWith(`https://127.0.0.1:${front}${path}`, { dispatcher, ...how })
}

export const GATEWAY = {
  async 'docs/gateway.md'(reader) {
    const { port, issuer, cart, endpoint, token } = await world(reader)
    let settings = reader.settings()
    await agrees(reader.inTerminal('approve'), 'get_cart')
    // The default port may be taken on the machine that runs the tests.
    reader.configure({ ...settings, serve: { listen: `127.0.0.1:${port}` } })
    const alone = reader.start('serve')
    await alone.sees(/serving/)
    expect(textOf((await call(endpoint, undefined, 'get_cart')).result)).toContain('cart-1')
    expect(await alone.stop()).toBe(0)

    // The page's later blocks add to the same file.
    for (let blocks = 4; blocks > 0; blocks--) settings = reader.settings(settings)
    reader.configure({ ...settings, rules: [...settings.rules, ...rules] })
    reader.env.CART_READ_TOKEN = 'a-fake-read-token'
    await serve(reader, { port })
    const [reads, writes] = await Promise.all(['cart.read', 'cart.write'].map((scope) => token({ scope })))
    const lastToken = () =>
      cart.requests.findLast(({ message }) => message?.method === 'tools/call').headers.authorization.slice(7)

    expect((await call(endpoint, undefined, 'get_cart')).status).toBe(401)
    expect((await call(endpoint, reads, 'checkout')).status).toBe(403)
    await call(endpoint, reads, 'get_cart')
    expect(lastToken()).toBe('a-fake-read-token')
    await call(endpoint, writes, 'checkout')
    expect(await issuer.verify(lastToken(), cart.url)).toMatchObject({ scope: 'cart.write' })

    const contractor = await token({ sub: 'bob', scope: 'cart.write', groups: ['contractors'] })
    const { tools } = (await request(endpoint, 'tools/list', {}, { token: contractor })).result
    expect(tools.map(({ name }) => name)).toEqual(['get_cart'])
    const presents = async (who) => (await call(endpoint, who, 'get_cart', { cart_id: 'cart-1' })).result.isError
    expect([await presents(reads), await presents(contractor)]).toEqual([undefined, true])
  },

  async 'docs/gateway.md#deploy'(reader) {
    reader.needs('nginx')
    const { port, url, issuer, cart, token } = await world(reader)
    reader.configure({ servers: { cart: { url: cart.url } }, serve: { url, issuer: issuer.url } })
    await reader.shell('toolward approve cart --yes', /get_cart/)
    await serve(reader, { port })
    const proxied = await behindNginx(reader, port)
    await eventually(() => proxied('/healthz').then(({ status }) => status, String)).toBe(200)
    expect((await proxied('/metrics')).status).toBe(403)
    const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } }
    const accept = 'application/json, text/event-stream'
    const greeting = await proxied('/mcp/cart', {
      method: 'POST',
      headers: { accept, 'content-type': 'application/json', authorization: `Bearer ${await token()}` },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params }),
    })
    expect(await greeting.text()).toContain('serverInfo')
  },

  async 'docs/sign-in.md'(reader) {
    const { port, url, cart, endpoint } = await world(reader)
    const published = await documents(reader.context)
    const callback = `http://127.0.0.1:${await freePort()}`
    reader.standIn({ 'claude.ai': '127.0.0.1', 'https://reports.example.com': callback })
    reader.env.REPORTS_SECRET = SECRET
    const first = reader.settings({ servers: { cart: { url: cart.url } }, network: { caFile: published.caFile } })
    await reader.shell('toolward approve cart --yes', /get_cart/)
    await serve(reader, { port })
    const metadata = async () => (await fetch(`${url}/.well-known/oauth-authorization-server`)).json()
    expect(await metadata()).toMatchObject({ issuer: url, client_id_metadata_document_supported: true })

    const signsIn = async (client_id, redirect_uri, more = {}) => {
      const code_challenge = createHash('sha256').update(VERIFIER).digest('base64url')
      const query = { response_type: 'code', resource: endpoint, code_challenge, code_challenge_method: 'S256' }
      const person = browser()
      const page = await person.go(`${url}/oauth/authorize?${form({ client_id, redirect_uri, ...query }).body}`)
      expect(page.status, page.text).toBe(200)
      const { next, text } = await person.submit(page, { decision: 'allow' }, { until: redirect_uri })
      expect(next, text).toBeDefined()
      const code = new URL(next).searchParams.get('code')
      const grant = { grant_type: 'authorization_code', client_id, redirect_uri, code, code_verifier: VERIFIER }
      const { access_token } = await (await fetch(`${url}/oauth/token`, form({ ...grant, ...more }))).json()
      expect(textOf((await call(endpoint, access_token, 'get_cart')).result)).toContain('cart-1')
    }
    const second = reader.settings(first)
    await signsIn(published.publish('app'), LOOPBACK)
    reader.settings(second)
    await signsIn('reports', `${callback}/callback`, { client_secret: SECRET })
    expect(await metadata()).toHaveProperty('registration_endpoint')
  },
}
