// Makes the fixture of a release, once: node test/released/make.mjs BUILT_CHECKOUT test/released/VERSION
// It runs that build under bubblewrap as "me" in /home/me, so that nothing of the machine gets in. It needs sqlite3.
import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { promisify } from 'node:util'
import { mail } from './mail.mjs'

const [build, out] = process.argv.slice(2).map((path) => resolve(path))
const run = promisify(execFile)
const home = mkdtempSync(join(tmpdir(), 'toolward-'))
const state = join(home, '.config/toolward')
function write(path, text) {
  mkdirSync(dirname(join(home, path)), { recursive: true })
  writeFileSync(join(home, path), text)
}

const env = { PATH: '/usr/bin:/bin', HOME: '/home/me' }
const asMe = ['--ro-bind', join(home, 'passwd'), '/etc/passwd', '--bind', home, env.HOME, '--chdir', env.HOME]
const inside = (words) => [
  ...'--unshare-user --uid 1000 --unshare-uts --hostname laptop --dev /dev --bind /proc /proc --tmpfs /tmp'.split(' '),
  ...['/usr', '/bin', '/lib', '/lib64', '/etc'].flatMap((path) => ['--ro-bind-try', path, path]),
  ...asMe,
  ...['dist', 'package.json', 'node_modules'].flatMap((name) => [
    '--ro-bind',
    realpathSync(join(build, name)),
    `/opt/toolward/${name}`,
  ]),
  'node',
  '/opt/toolward/dist/toolward.js',
  ...words,
]
const cli = (...words) => run('bwrap', inside(words), { env })

write('passwd', 'me:x:1000:1000::/home/me:/bin/sh\n')
write('notes/code/server.mjs', readFileSync(join(import.meta.dirname, '../support/fixture.mjs')))
write('notes/data/spec.json', JSON.stringify({ tools: [{ name: 'add_note', inputSchema: { type: 'object' } }] }))
write('notes/data/received.log', '')
const args = ['code/server.mjs', 'data/spec.json', 'data/received.log'].map((path) => `/home/me/notes/${path}`)
write('.cursor/mcp.json', `{ "mcpServers": { "notes": { "args":   ${JSON.stringify(args)}, "command": "node" } } }\n`)
await cli('protect', '--yes')
await cli('grants', 'add', 'notes', '--tool', 'add_note')

const answer = mail()
const server = createServer((request, response) => void answer(request, response)).listen(0, '127.0.0.1')
await once(server, 'listening')
const launch = ['mail', '--url', `http://127.0.0.1:${server.address().port}/mcp`]
await cli('approve', ...launch, '--yes')
const host = new Client({ name: 'host', version: '1.0.0' })
await host.connect(new StdioClientTransport({ command: 'bwrap', args: inside(['run', ...launch]), env }))
const { content } = await host.callTool({ name: 'read_draft', arguments: { path: '/draft' } })
await host.close()
server.close()
await cli('audit', 'checkpoint')

cpSync(state, join(out, 'state'), { recursive: true, filter: (path) => !/\/(toolward\.db.*|bin|homes)$/.test(path) })
cpSync(join(home, '.cursor/mcp.json'), join(out, 'mcp.json'))
const { stdout } = await run('sqlite3', [join(state, 'toolward.db'), '.dump', 'PRAGMA user_version'])
writeFileSync(join(out, 'toolward.sql'), stdout.replace(/(\d+)\n$/, 'PRAGMA user_version = $1;\n'))
const [mask] = /\[masked:.*?\]/.exec(content[0].text)
writeFileSync(join(out, 'facts.json'), `${JSON.stringify({ time: Date.now(), mask })}\n`)
rmSync(home, { recursive: true })
