// Remote servers, and signing in to them.
import { readFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { expect } from 'vitest'
import { freePort } from '../../gateway/support.ts'
import { eventually, textOf } from '../../support/host.ts'
import { httpServer, listen } from '../../support/http-server.ts'
import { browse, startIssuer } from '../../support/issuer.ts'
import { agrees } from '../reader.ts'
import { certificate } from '../stand-ins.ts'

const ADDRESS = /^http\S+(?=\n)/m

async function docs(reader, settings = {}) {
  const server = await httpServer(settings)
  reader.standIn({ 'https://docs.example.com': server.origin })
  return server
}

export const REMOTE = {
  async 'docs/remote.md'(reader) {
    await docs(reader)
    await agrees(reader.inTerminal('approve'), 'get_note')
    expect(textOf(await (await reader.asHost('run')).call('get_note', { id: '1' }))).toBe('{"id":"1"}')
  },

  async 'docs/remote.md#the-connection'(reader) {
    const server = await docs(reader)
    await reader.run('secret set', /docs/, { input: 'a-fake-token' })
    await agrees(reader.inTerminal('--header'), 'get_note')
    expect(server.requests[0].headers.authorization).toBe('Bearer a-fake-token')
    expect(JSON.stringify(reader.lock())).not.toContain('a-fake-token')

    // The name is reserved and never resolves, so only the proxy can have reached the server.
    const tls = certificate(reader, 'DNS:docs.invalid')
    const [inner, proxy] = [await httpServer({ tls }), await listen(() => {})]
    proxy.server.on('connect', (_request, socket) => {
      const onward = connect(inner.port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'))
      socket.on('error', () => onward.destroy()).pipe(onward)
      onward.on('error', () => socket.destroy()).pipe(socket)
    })
    reader.standIn({ 'http://proxy.example.com:3128': proxy.origin })
    reader.write(join(reader.env.TOOLWARD_HOME, reader.settings().network.caFile), tls.cert)
    await reader.shell('toolward approve inner --yes --url https://docs.invalid/mcp', /get_note/)
  },

  async 'docs/remote.md#signing-in'(reader) {
    const issuer = await startIssuer()
    reader.configure({ servers: { docs: { url: (await docs(reader, { issuer })).url } } })
    const opened = reader.write('opened', '')
    reader.env.BROWSER = reader.program('browser', `printf %s "$1" > '${opened}'`)

    const first = reader.start('login')
    await eventually(() => readFileSync(opened, 'utf8')).toContain(issuer.url)
    await browse(readFileSync(opened, 'utf8'))
    expect([await first.exited, first.said()]).toEqual([0, expect.stringContaining('Signed in')])

    const second = reader.start('--no-browser')
    await browse(await second.sees(ADDRESS))
    expect([await second.exited, second.said()]).toEqual([0, expect.stringContaining('Signed in')])

    await reader.run('logout', /docs/)
    expect(issuer.requests).toContain('POST /token/revocation')
  },

  async 'docs/remote.md#the-client'(reader) {
    const port = await freePort()
    const redirect_uris = [`http://127.0.0.1:${port}/callback`]
    const robot = { grant_types: ['client_credentials'], response_types: [], redirect_uris: [] }
    const clients = [
      { client_id: 'my-client', token_endpoint_auth_method: 'none', redirect_uris },
      { client_id: 'my-robot', client_secret: 'fake', ...robot },
    ]
    const issuer = await startIssuer({ clients })
    const { url } = await docs(reader, { issuer })
    reader.standIn({ 'https://id.example.com/tenant': issuer.url, 33418: port })

    reader.settings()
    const login = reader.begin('toolward', ['login', 'docs', '--no-browser', '--url', url])
    await browse(await login.sees(ADDRESS))
    expect(await login.exited, login.said()).toBe(0)
    expect(issuer.grants.at(-1)).toMatchObject({ client_id: 'my-client', redirect_uri: redirect_uris[0] })

    reader.env.TOOLWARD_HOME = join(reader.dir, 'runner')
    reader.settings()
    await reader.shell('toolward secret set docs-client', /docs-client/, { input: 'fake' })
    await reader.shell(`toolward approve docs --yes --url ${url}`, /get_note/)
    expect(issuer.grants.at(-1)).toMatchObject({ grant_type: 'client_credentials' })
  },
}
