// Work that is put off must neither be lost when a process leaves, nor bring it down.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { InMemoryTransport, Server } from '@modelcontextprotocol/server'
import { openGuard } from 'toolward'
import { expect, onTestFinished, test } from 'vitest'
import { Recorder } from '../../src/audit/recorder.ts'
import { eventually, textOf } from '../support/host.ts'
import { httpServer } from '../support/http-server.ts'
import { scratch } from '../support/scratch.ts'
import { approvedServer, STRING, tool } from '../support/server.ts'
import { call, opened, recordsOf } from './support.ts'

const TOOLS = ['get_note', 'get_slow'].map((name) => tool(name, undefined, { text: STRING }))
const SPEC = { tools: TOOLS, answers: { get_slow: { hang: true } } }
const outcomesOf = async (user) =>
  (await recordsOf(user)).filter(({ event }) => event === 'call').map(({ outcome }) => outcome?.decision)

test.for(['end', 'SIGTERM'])('run records the last outcomes when it leaves on %s', async (how) => {
  const user = scratch()
  const server = await approvedServer(user, 'notes', SPEC)
  const host = await server.host()
  host.call('get_slow').catch(() => {})
  await eventually(server.calls).toEqual(['get_slow'])
  await host.call('get_note')
  if (how === 'end') host.child.stdin.end()
  else host.child.kill(how)
  expect(await host.exited).toBe(0)
  expect(await outcomesOf(user)).toEqual(['cancelled', 'ok'])
})

test.for([
  ['once it is answered', 'answered'],
  ['while the server works', 'working'],
])('the library records the outcome of a call when it is closed %s', async ([, when]) => {
  const user = scratch()
  const upstream = await httpServer(when === 'working' ? { call: () => new Promise(() => {}) } : {})
  const guard = await openGuard({ home: user.env.TOOLWARD_HOME, log: () => {} })
  const transport = () => new StreamableHTTPClientTransport(new URL(upstream.url))
  await (await guard.review('notes', transport)).approve()
  const client = new Client({ name: 'test', version: '1' })
  await client.connect(guard.wrap('notes', transport()))
  const called = client.callTool({ name: 'get_note' }).catch(() => {})
  await (when === 'working' ? eventually(() => upstream.calls).toHaveLength(1) : called)
  await guard.close()
  expect(await outcomesOf(user)).toEqual([when === 'working' ? 'cancelled' : 'ok'])
})

test.for([
  ['a short word', 8],
  ['a word of eight million letters', 8e6],
] as const)('a call that holds %s is answered, and a later one can be left open', async ([, length]) => {
  const user = scratch()
  const server = await approvedServer(user, 'notes', SPEC)
  const host = await server.host()
  const text = `see ${'a'.repeat(length)}`
  const first = textOf(await host.call('get_note', { text }))
  host.call('get_slow', { text }).catch(() => {})
  await eventually(server.calls).toHaveLength(2)
  expect([await host.close(), host.stderr(), first]).toEqual([0, '', 'done'])
})

test('a record that cannot be made is reported, and costs no other', async () => {
  const user = scratch()
  const recorder = Recorder.of((await opened(user)).db)
  const failures = []
  for (const make of [() => JSON.parse('{'), call]) recorder.recordLater(make, (error) => failures.push(error))
  await recorder.flush()
  expect([failures.length, (await recordsOf(user)).length]).toEqual([1, 1])
})

test('a host that never yields to timers does not pile up results that wait to be recorded', async () => {
  const user = scratch()
  const guard = await openGuard({ home: user.env.TOOLWARD_HOME, log: () => {} })
  onTestFinished(() => guard.close())
  const transport = () => {
    const [ours, theirs] = InMemoryTransport.createLinkedPair()
    const server = new Server({ name: 'notes', version: '1' }, { capabilities: { tools: {} } })
    server.setRequestHandler('tools/list', () => ({ tools: TOOLS }))
    server.setRequestHandler('tools/call', () => ({ content: [] }))
    void server.connect(theirs)
    return ours
  }
  await (await guard.review('notes', transport)).approve()
  const client = new Client({ name: 'test', version: '1' })
  await client.connect(guard.wrap('notes', transport()))
  const { db } = await opened(user)
  for (let calls = 0; calls < 500; calls++) await client.callTool({ name: 'get_note' })
  const [{ count }] = await db.all("SELECT COUNT(*) AS count FROM records WHERE event = 'outcome'")
  expect(count).toBeGreaterThan(400)
})
