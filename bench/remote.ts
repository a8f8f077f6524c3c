// What Toolward adds to a direct HTTP call, beside mcp-remote, which checks nothing. The three take turns, call by call.
import { execFileSync, fork } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { Agent, request } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { CLI, connect, ENV, median, SCRATCH, toolward, type Host } from './support/host.ts'
import { prose } from './support/prose.ts'
import { byTurns, row } from './support/turns.ts'

const RIVAL = 'mcp-remote@0.18.3'
const STARTS = 9
/** The first third of each is not counted. */
const SIZES = [
  ['200 B', 200, 2400],
  ['10 kB', 10_000, 600],
  ['1 MB', 1_000_000, 24],
] as const
const FORMS = { json: 'as JSON', stream: 'as an event stream' }

execFileSync('npm', ['install', '--silent', '--prefix', SCRATCH, '--no-audit', '--no-fund', RIVAL])
const file = join(SCRATCH, 'text.txt')
mkdirSync(ENV.TOOLWARD_HOME!, { mode: 0o700 })
writeFileSync(join(ENV.TOOLWARD_HOME!, 'toolward.yaml'), 'limits: { callsPerMinute: 1000000 }')
writeFileSync(file, prose(2 * SIZES.reduce((sum, [, size, calls]) => sum + size * calls, 0)))
const server = fork(join(import.meta.dirname, 'support/server.mjs'), [file], { execArgv: [] })
const [port] = await once(server, 'message')
const env = { PATH: ENV.PATH, HOME: SCRATCH, TOOLWARD_HOME: ENV.TOOLWARD_HOME }

function bridges(form: string): string[][] {
  const url = `http://127.0.0.1:${port}/${form}`
  toolward('approve', 'bench', '--yes', '--url', url)
  return [
    [process.execPath, join(SCRATCH, 'node_modules/.bin/mcp-remote'), url],
    [...CLI, 'run', 'bench', '--url', url],
  ]
}

function direct(form: string): Pick<Host, 'request'> {
  const options = { agent: new Agent({ keepAlive: true }), host: '127.0.0.1', port, path: `/${form}`, method: 'POST' }
  const post = (body: object): Promise<string> =>
    new Promise((resolve) => request(options, (response) => resolve(text(response))).end(JSON.stringify(body)))
  return { request: (method, params) => post({ jsonrpc: '2.0', id: 1, method, params }) }
}

console.log(
  `Node ${process.versions.node}\n\n| Added to a direct call | ${RIVAL} | Toolward | Ratio |\n|---|---|---|---|`,
)
const starts: number[][] = [[0], [], []]
const launches = bridges('json')
for (let round = 0; round < STARTS; round++) {
  for (const [index, words] of launches.entries()) {
    const host = await connect(words, env)
    starts[index + 1]!.push(host.startMs)
    await host.close()
  }
}
row('Start-up to first list', starts.map(median), 'ms')

let end = 0
for (const [form, how] of Object.entries(FORMS)) {
  const hosts = await Promise.all(bridges(form).map((words) => connect(words, env)))
  const arms = [direct(form), ...hosts]
  for (const [name, size, length] of SIZES) {
    const calls = Array.from({ length }, () => ({ from: (end += size) - size, size }))
    // Work that follows an answer must not be charged to the next in turn.
    row(`${name} result, ${how}`, await byTurns(arms, calls, size / 100_000), 'µs')
  }
  await Promise.all(hosts.map((host) => host.close()))
}
server.disconnect()
