// Times the audit trail and the console over a million records: npm run bench -- audit [RECORDS] [POSTGRES_URL]
import { spawn, spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, openSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { raiseAlerts } from '../src/audit/alerts.ts'
import { findRecords } from '../src/audit/query.ts'
import { Recorder } from '../src/audit/recorder.ts'
import { openHome } from '../src/store/home.ts'

const [records, database] = [Number(process.argv[2] ?? 1_000_000), process.argv[3]]
const CLI = join(import.meta.dirname, '../dist/toolward.js')
const DAY_MS = 86_400_000
const dir = mkdtempSync(join(tmpdir(), 'toolward-bench-'))
const env = { PATH: process.env.PATH, TOOLWARD_HOME: dir }
const hex = (bytes) => randomBytes(bytes).toString('hex')
const report = (name, figure) => console.log(`${name.padEnd(52)} ${figure}`)

/** All within one day, so that the console's first plot has to count every one. */
async function fill(db) {
  const recorder = Recorder.of(db)
  const start = Date.now() - DAY_MS
  for (let index = 0; index < records; index += 2) {
    const time = new Date(start + (index / records) * DAY_MS).toISOString()
    const about = { server: `server-${index % 14}`, tool: `tool_${index % 22}`, user: 'someone', context: 'default' }
    const ids = { traceId: hex(16), spanId: hex(8) }
    const path = `/notes/${index}.md`
    const call = { event: 'call', ...about, decision: index % 200 ? 'allow' : 'deny', reason: 'it only reads' }
    const details = { method: 'tools/call', risk: 'read', launch: hex(32), capability: hex(32), resources: [path] }
    const sent = { arguments: { path }, argumentsBytes: 40, argumentsHash: hex(16) }
    const outcome = { event: 'outcome', ...about, decision: 'ok', resultBytes: 900, resultHash: hex(16), durationMs: 3 }
    void recorder.recordMasked({ ...call, ...details, ...sent, ...ids }, { time })
    void recorder.recordMasked({ ...outcome, callTime: time, ...ids }, { time })
    if (index % 2048 === 0) await recorder.flush()
  }
  await recorder.flush()
}

async function median(name, work) {
  const times = []
  for (let round = 0; round < 7; round++) {
    const began = performance.now()
    await work()
    times.push(performance.now() - began)
  }
  report(name, `${times.sort((a, b) => a - b)[3].toFixed(0)} ms`)
}

const PEAK = 'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))'

function throughput(name, args, output: number | 'ignore' = 'ignore') {
  const began = performance.now()
  const run = spawnSync(process.execPath, ['--import', PEAK, CLI, 'audit', ...args], {
    env,
    stdio: ['ignore', output, 'pipe'],
  })
  if (run.status !== 0) throw new Error(`${name} failed: ${run.stderr.toString()}`)
  const seconds = (performance.now() - began) / 1000
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(run.stderr.toString())
  const cpu = (userCPUTime + systemCPUTime) / 1e6
  report(
    name,
    `${Math.round(records / seconds)} records/s (${seconds.toFixed(1)} s, ${cpu.toFixed(1)} s of CPU), ${Math.round(maxRSS / 1024)} MB`,
  )
}

async function timeConsole() {
  const child = spawn(process.execPath, [CLI, 'console', '--no-browser'], { env })
  const link = new URL(/http\S+/.exec(String((await once(child.stdout, 'data'))[0]))![0])
  const headers = { 'x-toolward': 'console', authorization: `Bearer ${link.searchParams.get('key')}` }
  const get = async (path) => {
    const response = await fetch(`${link.origin}/${path}`, { headers })
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`)
    await response.arrayBuffer()
  }
  const [rows, plot] = [`api/records?age=${DAY_MS}`, `api/plot?age=${DAY_MS}`]
  try {
    for (const [name, paths] of [
      ['rows', [rows]],
      ['rows and plots', [rows, plot]],
    ]) {
      await median(`console: the first page's requests, with ${String(name)}`, async () => {
        for (const step of [[''], ['main.js', 'main.css'], ['api/state'], paths])
          await Promise.all([step].flat().map(get))
      })
    }
    await median('console: flows', () => get('api/flows'))
    await median('console: one step of a text search', () => get('api/records?text=absent'))
  } finally {
    child.kill()
    await once(child, 'close')
  }
}

try {
  writeFileSync(join(dir, 'toolward.yaml'), JSON.stringify({ serve: { database } }))
  const home = await openHome(dir)
  await fill(home.db)
  if (database) await home.db.write(['VACUUM ANALYZE records'])
  else report('store', `${Math.round(statSync(join(dir, 'toolward.db')).size / records)} bytes a record`)

  const began = performance.now()
  await raiseAlerts(home, new AbortController().signal)
  report('baselines', `${(((performance.now() - began) * 1000) / records).toFixed(1)} µs a record`)
  const filters = {
    'server and tool': { server: 'server-2', tool: 'tool_4' },
    refused: { decision: 'deny' },
    'a tool that was never called': { tool: 'absent' },
    'a trace that is not there': { trace: 'f'.repeat(32) },
  }
  for (const [name, filter] of Object.entries(filters))
    await median(`query: ${name}`, () => findRecords(home.db, filter, { limit: 50, newestFirst: true }))
  await median('the command `audit --server`, start to end', () =>
    spawnSync(process.execPath, [CLI, 'audit', '--server', 'server-2'], { env }),
  )
  await timeConsole()
  throughput('verify the store', ['verify'])
  throughput('export', ['export'], openSync(join(dir, 'export.jsonl'), 'w'))
  throughput('verify the export', ['verify', join(dir, 'export.jsonl')])
  await home.db.close()
} finally {
  rmSync(dir, { recursive: true })
}
