import { expect, test } from 'vitest'
import { learn, newBaseline } from '../../src/audit/baseline.ts'
import { applyRetention } from '../../src/audit/retention.ts'
import { call, opened, recordsOf, times } from '../audit/support.ts'
import { startConsole } from '../console/support.ts'
import { userOf } from '../remote/support.ts'
import { eventually } from '../support/host.ts'
import { scratch } from '../support/scratch.ts'
import { approvedServer, tool } from '../support/server.ts'
import { around, limit, lowered } from './support/page.ts'
import { stoppedClock } from './support/time.ts'

const ago = (ms) => new Date(Date.now() - ms).toISOString()

test('the arguments and places that a record keeps', async () => {
  const user = scratch()
  user.configure({ rules: [{ action: 'allow' }] })
  const host = await (await approvedServer(user, 'demo', { tools: [tool('send_it')], eras: ['legacy'] })).host()
  const words = (length) => ''.padEnd(length, 'word ')
  const most = limit('One text of recorded arguments')
  // The one key is a text as well.
  const inAll = (size) => ({
    a: times(Math.ceil((size - 1) / 400), (index) => words(Math.min(400, size - 1 - index * 400))),
  })
  const inputs = await Promise.all([
    around('One text of recorded arguments', (length) => ({ a: words(length) })),
    around('All texts of recorded arguments', (size) => ({ ...inAll(size - most), '': words(most) })),
    around('Values of recorded arguments', (count) => ({ a: times(count - 1, () => 0) })),
    around('Nesting of recorded arguments', (depth) => times(depth, () => 0).reduce((a) => ({ a }), 0)),
    around('Paths or destinations in a record', (count) => ({
      to: times(count, (index) => `user${index}@example.com`),
    })),
  ])
  for (const input of inputs.flat()) await host.call('send_it', input)
  await host.close()
  const records = await recordsOf(user, '--event', 'call')
  const listed = records.splice(-2).map(({ destinations }) => destinations.length)
  expect(records.map(({ abridged = false }) => abridged)).toEqual(inputs.slice(1).flatMap(() => [false, true]))
  expect(listed).toEqual(times(2, () => limit('Paths or destinations in a record')))
})

test('retention begins 1% past the age or the number of records', async () => {
  const keptOf = async (ages, config = {}) => {
    const user = scratch()
    user.configure(config)
    const home = await opened(user)
    await home.record(ages.map((age) => call({ time: ago(age) })))
    await applyRetention(home, new AbortController().signal)
    return (await recordsOf(user, '--event', 'call')).length
  }
  const oldest = 1.01 * limit('Age of a record')
  expect([await keptOf([oldest - 600_000, 0]), await keptOf([oldest + 600_000, 0])]).toEqual([2, 1])

  const many = (count) =>
    keptOf(
      times(count, (index) => (count - index) * 1000),
      lowered('Records', 100),
    )
  expect([await many(101), await many(102)]).toEqual([101, 100])
})

test('the usual places of a tool', async () => {
  const alertsOnNew = (count) => {
    const baseline = newBaseline()
    const going = (place) => learn(baseline, call({ time: '2027-01-01T00:00:00Z', destinations: [`${place}.example`] }))
    for (let visit = 0; visit < 10 * count; visit++) going(visit % count)
    return going('another').some(({ kind }) => kind === 'destination')
  }
  expect(await around('Usual places of a tool', alertsOnNew)).toEqual([true, false])
})

test("the life of the console's link", async () => {
  const clock = stoppedClock()
  const enteringAfter = async (ms) => {
    const user = userOf({}, { env: clock.env })
    const { env, tabs } = user.browser()
    await startConsole(user, env)
    await eventually(tabs).toHaveLength(1)
    const { origin, searchParams } = new URL(tabs()[0])
    await clock.pass(ms)
    const headers = { authorization: `Bearer ${searchParams.get('key')}`, 'x-toolward': 'console', origin }
    return (await fetch(`${origin}/api/enter`, { method: 'POST', headers })).status
  }
  expect(await around("Life of the console's link", enteringAfter)).toEqual([200, 401])
})

test('the calls that the console counts', async () => {
  const user = scratch()
  const [home, { origin, key }] = await Promise.all([opened(user), startConsole(user)])
  const headers = { authorization: `Bearer ${key}`, 'x-toolward': 'console' }
  let recorded = 0
  const counting = (name, countIn) => async (total) => {
    await home.record(times(total - recorded, () => call()))
    recorded = total
    return countIn(await (await fetch(`${origin}/api/${name}`, { headers })).json())
  }
  const [flows, busiest] = [limit('Calls counted for flows'), limit('Calls counted for the busiest tools')]
  expect(
    await around(
      'Calls counted for flows',
      counting('flows', ({ calls }) => calls),
    ),
  ).toEqual([flows, flows])
  const plotted = counting('plot', (plot) => plot.busiest[0].calls)
  expect(await around('Calls counted for the busiest tools', plotted)).toEqual([busiest, busiest])
})
