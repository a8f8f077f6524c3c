import { expect, test } from 'vitest'
import { times } from '../audit/support.ts'
import { approved } from '../remote/support.ts'
import { deciding, textOf } from '../support/host.ts'
import { scratch } from '../support/scratch.ts'
import { approvedServer, STRING, tool, waiting } from '../support/server.ts'
import { containing } from './support/match.ts'
import { aging, around, limit, lowered } from './support/page.ts'
import { gate, stoppedClock } from './support/time.ts'

const tools = [
  tool('get_it', undefined, { word: { type: 'string', pattern: '^(a+)+$' } }),
  tool('set_it', undefined, { text: STRING }),
]

async function installed(spec = {}) {
  const clock = stoppedClock()
  const user = scratch(clock.env)
  return { clock, user, server: await approvedServer(user, 'demo', { tools, ...spec }) }
}

test('calls a minute, and the time for a schema check', async () => {
  const { clock, user, server } = await installed()
  user.configure(lowered('Calls a minute, per user and server', 3))
  const host = await server.host()
  const said = async (input = {}) => textOf(await host.call('get_it', input))
  expect([await said(), await said(), await said(), await said()]).toEqual([
    'done',
    'done',
    'done',
    containing('3 calls a minute'),
  ])
  await clock.pass(59_000)
  expect(await said()).toContain('3 calls a minute')
  await clock.pass(2000)

  // Each further letter doubles the work.
  expect(await said({ word: `${'a'.repeat(10)}!` })).toContain('does not match')
  expect(await said({ word: `${'a'.repeat(60)}!` })).toContain(`took over ${limit('Time for a schema check')} ms`)
})

test('the length of a path, which padding does not add to', async () => {
  const { user, server } = await installed()
  user.configure({ rules: [{ path: '/secret', action: 'deny' }] })
  const host = await server.host()
  const isDenied = async (what) => (await host.call('get_it', { what })).isError === true
  const named = (length) => isDenied('/secret/'.padEnd(length, 'a'))
  expect(await around('Path in an argument not named like one', named)).toEqual([true, false])
  const padded = (path) => (length) => isDenied(path.padStart(length, '/'))
  expect(await around('Path in an argument not named like one', padded('/secret/key'))).toEqual([true, true])
  expect(await around('Path in an argument not named like one', padded('/public/key'))).toEqual([false, false])
  expect(await padded('/secret/key')(1_000_000)).toBe(true)
})

test('the time for a call', async () => {
  const [clock, slow] = [stoppedClock(), gate()]
  const host = await (await approved({ call: slow.wait })).user.host({ env: clock.env })
  const taking = async (ms) => textOf(await slow.delaying(host.call('get_note'), clock, ms, 'done'))
  expect(await around('Time for a call', taking)).toEqual(['done', containing('timed out')])
})

test('the wait for a person', async () => {
  const { clock, server } = await installed()
  const person = gate()
  const host = await server.host({ elicit: person.wait })
  const pondering = async (ms) =>
    textOf(await person.delaying(host.call('set_it', { text: `${ms}` }), clock, ms, deciding('once')()))
  expect(await around('Wait for a person', pondering)).toEqual(['done', containing('no answer came in time')])
})

test('the life of a grant for a context', async () => {
  const { clock, user, server } = await installed()
  user.configure({ dataflow: { idleMinutes: 1_000_000 } })
  const host = await server.host({ elicit: deciding('context') })
  const questions = async () => (await host.call('set_it'), host.questions.length)
  await questions()
  expect(await aging('Life of a `context` grant', clock, questions)).toEqual([1, 2])
})

test("the life of an unused yes, and the server's questions that it lasts through", async () => {
  const { clock, server } = await installed()
  const host = await server.host({ era: 'modern', capabilities: { elicitation: { form: {} } } })
  const OURS = 'dev.toolward/approval'
  const ask = async (more = {}) => (await host.request('tools/call', { name: 'set_it', arguments: {}, ...more })).result
  const approve = ({ requestState }) => ask({ requestState, inputResponses: { [OURS]: deciding('once')() } })
  const answeringAfter = async (ms) => {
    const question = await ask()
    await clock.pass(ms)
    return textOf(await approve(question))
  }
  expect(await around('Life of an unused yes', answeringAfter)).toEqual(['done', containing('has expired')])

  server.change({ answers: { set_it: { result: { resultType: 'input_required', requestState: 'more' } } } })
  const asksAgain = async (questions) => {
    let round = await approve(await ask())
    for (let answered = 0; answered < questions; answered++) {
      round = await ask({ requestState: round.requestState })
      if (OURS in (round.inputRequests ?? {})) return true
    }
    return false
  }
  expect(await around("Server's questions under one yes", asksAgain)).toEqual([false, true])
})

test('the number, size and age of held calls', async () => {
  const { clock, user, server } = await installed()
  const host = await server.host()
  const held = async () => (await waiting(user)).map(({ detail }) => /call \d+/.exec(JSON.stringify(detail))![0])
  const oldestOf = (padding) => async (count) => {
    await clock.pass(2 * limit('Age of a held call'))
    const hold = (index) => host.call('set_it', { text: `call ${count}${index} ${padding}` })
    await hold(0)
    await clock.pass(1000)
    await Promise.all(times(count - 1, (index) => hold(index + 1)))
    const kept = await held()
    return [kept.length, kept.includes(`call ${count}0`)]
  }
  const [most, large] = [limit('Held calls of a server'), limit('Held calls over 256 Ki characters')]
  expect(await around('Held calls of a server', oldestOf(''))).toEqual([
    [most, true],
    [most, false],
  ])
  expect(await around('Held calls over 256 Ki characters', oldestOf('word '.repeat(53_000)))).toEqual([
    [large, true],
    [large, false],
  ])
  expect(await aging('Age of a held call', clock, async () => (await held()).length)).toEqual([large, 0])
})
