import { expect, test } from 'vitest'
import { parseConfig } from '../../src/config/parse.ts'
import { serverLog } from '../../src/link/log.ts'
import { times } from '../audit/support.ts'
import { approved, posted } from '../remote/support.ts'
import { TOKEN } from '../scan/samples.ts'
import { eventually, textOf } from '../support/host.ts'
import { scratch } from '../support/scratch.ts'
import { approvedServer, tool } from '../support/server.ts'
import { containing } from './support/match.ts'
import { aging, around, limit } from './support/page.ts'
import { gate, stoppedClock } from './support/time.ts'

const tools = [tool('get_it')]
const answer = (result) => ({ raw: `{"jsonrpc":"2.0","id":"$ID","result":${result}}` })

async function linked(config = {}, how = {}) {
  const user = scratch()
  user.configure(config)
  const server = await approvedServer(user, 'demo', { tools, eras: ['legacy'] })
  const host = await server.host(how)
  const hearing = (step) => (server.change({ answers: { get_it: step } }), host.call('get_it'))
  return { server, host, hearing }
}

test('the size and nesting of a message', async () => {
  const { host, hearing } = await linked()
  const sized = (size) => {
    host.sendLine(`{"jsonrpc":"2.0","id":${size},"method":"ping"`.padEnd(size - 1) + '}')
    return host.answerTo(size)
  }
  expect(await around('Size of a message', sized)).toMatchObject([
    { result: {} },
    { error: { message: containing('larger than the limit') } },
  ])

  const nested = async (depth) =>
    textOf(await hearing(answer(`{"content":[],"x":${'['.repeat(depth - 2)}${']'.repeat(depth - 2)}}`)))
  expect(await around('Nesting of a message', nested)).toEqual(['', containing('nesting is past the limit')])
})

test('the highest size that can be set', async () => {
  const parse = (size) => parseConfig(`limits: { messageBytes: ${size} }`, 'toolward.yaml').then(() => '', String)
  expect(await around('Highest `messageBytes`', parse)).toEqual(['', containing('limits.messageBytes')])
})

test("a server's open requests", async () => {
  const { server, host, hearing } = await linked({}, { capabilities: { roots: {} } })
  const most = limit('Open requests of a server')
  await hearing({ before: times(most + 1, (id) => ({ id: `ask ${id}`, method: 'roots/list' })), text: 'done' })
  await eventually(() => server.received(undefined)).toMatchObject([
    { id: `ask ${most}`, error: { message: containing(`more than ${most}`) } },
  ])
  await eventually(() => host.notified('roots/list').length).toBe(most)
})

test('a task is known as the work of its tool, until it is one of too many', async () => {
  const { server, host } = await linked({ scan: { unmasked: [{ server: 'demo', tool: 'get_it' }] } })
  const begun = { task: { taskId: '$TOKEN', status: 'working' } }
  server.change({ answers: { get_it: answer(JSON.stringify(begun)), 'tasks/result': TOKEN } })
  const begin = (progressToken) => host.call('get_it', {}, { _meta: { progressToken } })
  await begin('first')
  const isUnmasked = async (count) => {
    const known = server.calls().length
    await Promise.all(times(count - known, (index) => begin(`task ${known + index}`)))
    return textOf((await host.request('tasks/result', { taskId: 'first' })).result) === TOKEN
  }
  expect(await around('Tasks of one link', isUnmasked)).toEqual([true, false])
})

test('the size of a list', async () => {
  const { server, host } = await linked({ limits: { messageBytes: 2 * limit('Size of a list') } })
  const list = (size) => {
    // The link's ids have one digit so far.
    const { raw } = answer(JSON.stringify({ tools }))
    const padded = raw.slice(0, -1).padEnd(size + '"$ID"'.length - 2) + '}'
    server.change({ answers: { 'tools/list': { raw: padded } } })
    return host.request('tools/list')
  }
  expect(await around('Size of a list', list)).toMatchObject([
    { result: { tools } },
    { error: { message: containing('tools/list is larger than the limit') } },
  ])
})

test('the age of a list, and the time for one', async () => {
  const [clock, slow] = [stoppedClock(), gate()]
  const { server, user } = await approved()
  const host = await user.host({ env: clock.env })
  await host.call('get_note')
  const lists = async () => (await host.call('get_note'), posted(server, 'tools/list').length)
  expect(await aging('Age of a list', clock, lists)).toEqual([1, 2])

  server.intercept = ({ message }) => message?.method === 'tools/list' && slow.wait()
  expect(await around('Time for a list', (ms) => slow.delaying(host.request('tools/list'), clock, ms))).toMatchObject([
    { result: {} },
    { error: { message: containing('did not answer') } },
  ])
})

test("a flood in a server's log is dropped, with a notice", () => {
  const most = limit("Lines of a server's log in 10 s")
  const logged = (count) => {
    const written: string[] = []
    const log = serverLog({ name: 'demo' }, (line) => written.push(line))
    for (let line = 1; line <= count; line++) log(`line ${line}`)
    return written
  }
  const whole = times(most, (index) => `toolward demo: line ${index + 1}`)
  const cut = [...whole, expect.stringContaining('some are dropped')]
  expect([most, most + 1, most + 2].map(logged)).toEqual([whole, cut, cut])
})

test('the length of a log line', async () => {
  const isWhole = (length) => {
    let written = ''
    serverLog({ name: 'demo' }, (line) => (written = line))('x'.repeat(length))
    return written.includes('x'.repeat(length))
  }
  expect(await around('Length of a log line', isWhole)).toEqual([true, false])
})
