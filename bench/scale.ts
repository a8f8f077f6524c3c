// Each command and kind of result, at a usual size and at ten times that. Cost should grow tenfold at most.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { CLI, connect, ENV, SCRATCH, toolward } from './support/host.ts'
import { prose } from './support/prose.ts'
import { records, respelled } from './support/shapes.ts'

type Work = (scale: number) => Promise<Record<string, number>>

const SERVER = [process.execPath, join(import.meta.dirname, 'support/server.mjs')]
const text = join(SCRATCH, 'text.txt')
const approve = (name: string, ...launch: string[]): string =>
  toolward('approve', name, '--yes', '--no-sandbox', '--', ...launch)

async function timed(work: () => unknown): Promise<number> {
  const since = performance.now()
  await work()
  return performance.now() - since
}

const result =
  (name: string, make: (size: number) => string): Work =>
  async (scale) => {
    const bytes = Buffer.from(make(8_000_000 * scale))
    writeFileSync(text, bytes)
    approve('big', ...SERVER, text)
    const host = await connect([...CLI, 'run', 'big', '--', ...SERVER, text])
    const call = async (): Promise<void> => {
      const answer = await host.request('tools/call', {
        name: 'read_text_0',
        arguments: { from: 0, size: bytes.length },
      })
      if (answer.length < 1_000_000) throw new Error(answer)
    }
    return { [`${name}, 8 MB`]: await timed(call).finally(() => host.close()) }
  }

const tools: Work = async (scale) => {
  const launch = [...SERVER, text, String(300 * scale)]
  const approving = await timed(() => approve('wide', ...launch))
  const host = await connect([...CLI, 'run', 'wide', '--', ...launch])
  const listing = await timed(() => host.request('tools/list'))
  const calling = await timed(() =>
    host.request('tools/call', { name: 'read_text_0', arguments: { from: 0, size: 1 } }),
  )
  await host.close()
  return {
    '`approve`, 300 tools': approving,
    '`run` to first list': host.startMs,
    'Another list': listing,
    'First call': calling,
    '`verify`': await timed(() => toolward('verify')),
  }
}

const servers: Work = async (scale) => {
  const [command, ...args] = [...SERVER, text]
  const entries = Array.from(
    { length: 5 * scale },
    (_, index) => [`server ${index * 1111}`, { command, args }] as const,
  )
  const config = join(SCRATCH, `mcp-${scale}.json`)
  writeFileSync(config, JSON.stringify({ mcpServers: Object.fromEntries(entries) }, null, 2))
  return {
    '`protect`, 5 servers': await timed(() => toolward('protect', '--yes', '--no-sandbox', config)),
    '`status`': await timed(() => toolward('status', '--json', config)),
    '`scan`': await timed(() => toolward('scan', config)),
    '`review --json`': await timed(() => toolward('review', '--json')),
    '`unprotect`': await timed(() => toolward('unprotect', config)),
  }
}

writeFileSync(text, 'text')
ENV.HOME = SCRATCH
const works = [
  tools,
  servers,
  result('Prose', prose),
  result('Cyrillic', respelled(0x430)),
  result('Han', respelled(0x4e00)),
  result('Nested JSON', records),
]
console.log('| Work | Usual | Ten times | Growth |\n|---|---|---|---|')
for (const [index, work] of works.entries()) {
  const times = []
  for (const scale of [1, 10]) {
    ENV.TOOLWARD_HOME = join(SCRATCH, `state-${index}-${scale}`)
    mkdirSync(ENV.TOOLWARD_HOME, { mode: 0o700 })
    writeFileSync(join(ENV.TOOLWARD_HOME, 'toolward.yaml'), 'limits: { messageBytes: 200000000 }')
    times.push(await work(scale))
  }
  for (const [name, usual] of Object.entries(times[0]!)) {
    const large = times[1]![name]!
    console.log(`| ${name} | ${usual.toFixed(0)} ms | ${large.toFixed(0)} ms | ${(large / usual).toFixed(1)}× |`)
  }
}
