import { expect, test } from 'vitest'
import { times } from '../audit/support.ts'
import { ALLOW_ALL, approve, bearer, call, EXCHANGE, gauge, post, session, team } from '../gateway/support.ts'
import { eventually, textOf } from '../support/host.ts'
import { needs } from '../support/scratch.ts'
import { fakeServer, tool } from '../support/server.ts'
import { containing } from './support/match.ts'
import { aging, around, limit, lowered } from './support/page.ts'
import { gate, stoppedClock } from './support/time.ts'

/** Its tokens outlast all the time that a test lets pass. */
async function timedTeam({ env = {}, ...how } = {}) {
  const clock = stoppedClock()
  const made = await team({ config: { rules: ALLOW_ALL }, env: { ...clock.env, ...env }, ...how })
  const token = (sub = 'alice') => made.token(sub, { exp: clock.now() / 1000 + 30 * 86_400 })
  return { ...made, clock, token }
}

/** Under a limit of two, the statuses of two calls that stay open, and of a third. */
async function crowd(users, begin, reached, release) {
  const open = users.slice(0, 2).map(begin)
  await reached(2)
  const third = await begin(users[2])
  await release()
  return [...(await Promise.all(open)), third].map(({ status }) => status)
}

test('open requests and connections, of a user and in all', async () => {
  const slow = gate()
  const { endpoint, token, configure } = await team({ remote: { call: slow.wait } })
  // A session has a connection of its own.
  const begin = async (sub) => {
    const { greeting, ask } = await session(endpoint, await token(sub))
    return greeting.status === 200 ? ask('tools/call', { name: 'get_note' }) : greeting
  }
  const under = ({ serve }, users) => (configure(serve), crowd(users, begin, slow.reached, () => slow.open('done')))
  const [one, several] = [times(3, () => 'alice'), ['bob', 'carol', 'dave']]
  expect(await under(lowered('Connections to servers', 2), several)).toEqual([200, 200, 503])
  expect(await under(lowered('Connections of a user', 2), one)).toEqual([200, 200, 429])
  expect(await under(lowered('Open requests and streams', 2), several)).toEqual([200, 200, 503])
  expect(await under(lowered('Open requests and streams of a user', 2), one)).toEqual([200, 200, 429])
})

test('local servers, of a user and in all', async (context) => {
  context.skip(process.platform !== 'linux', 'needs Linux')
  needs(context, 'bwrap')
  const config = { servers: {} }
  const { user, url, issuer, configure } = await team({ config })
  const local = fakeServer(user, 'local', {
    tools: [tool('get_it')],
    eras: ['legacy'],
    answers: { get_it: { hang: true } },
  })
  config.servers.local = { command: local.launch.slice(1) }
  configure()
  await approve(user, 'local')
  const endpoint = `${url}/mcp/local`
  const senders = []
  const begin = async (sub) => {
    const { greeting, send } = await session(endpoint, await issuer.mint({ sub, aud: endpoint }))
    if (greeting.status !== 200) return greeting
    senders.push(send)
    return send({ id: 'slow', method: 'tools/call', params: { name: 'get_it' } })
  }
  const cancel = { method: 'notifications/cancelled', params: { requestId: 'slow' } }
  const under = ({ serve }, users) => {
    configure(serve)
    const before = local.calls().length
    const reached = (count) => eventually(local.calls).toHaveLength(before + count)
    return crowd(users, begin, reached, () => Promise.all(senders.splice(0).map((send) => send(cancel))))
  }
  expect(await under(lowered('Local servers', 2), ['bob', 'carol', 'dave'])).toEqual([200, 200, 503])
  expect(await under(lowered('Local servers of a user', 2), ['alice', 'alice', 'alice'])).toEqual([200, 200, 429])
})

test('batches, greetings, names, mail and handles', async () => {
  const carts = (count) => JSON.stringify({ cart_id: times(count, (index) => `cart-${index}`) })
  const remote = { call: ({ arguments: { count } }) => (count ? carts(count) : 'done') }
  const { endpoint, token, clock } = await timedTeam({ remote, server: { handles: ['cart_id'] } })
  const alice = await token()

  const { headers } = await session(endpoint, alice, { protocolVersion: '2025-03-26' })
  const batch = async (count) => {
    const response = await post(
      endpoint,
      JSON.stringify(times(count, (id) => ({ jsonrpc: '2.0', id, method: 'ping' }))),
      headers,
    )
    return [response.status, (await response.text()).match(/"result"/g)?.length]
  }
  expect(await around('Messages in a batch', batch)).toEqual([
    [200, limit('Messages in a batch')],
    [413, undefined],
  ])

  // An answer to a question that this replica never asked is passed on to the others.
  const strays = (count) => JSON.stringify(times(count, (id) => ({ jsonrpc: '2.0', id, result: {} })))
  let sent = 0
  const passing = async (total) => {
    let status
    while (sent < total) {
      const count = Math.min(total - sent, limit('Messages in a batch'))
      status = (await post(endpoint, strays(count), headers)).status
      sent += count
    }
    return status
  }
  expect(await around('Messages of a user passed between replicas in 10 s', passing)).toEqual([202, 429])

  const named = async (length) => (await call(endpoint, await token('n'.repeat(length)), 'get_note')).status
  expect(await around("Length of a user's name", named)).toEqual([200, 401])

  const greet = async (size) => {
    const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } }
    const hello = JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'initialize', params })
    const response = await post(endpoint, hello.slice(0, -1).padEnd(size - 1) + '}', bearer(alice))
    return { status: response.status, text: await response.text() }
  }
  expect(await around('Size of `initialize`', greet)).toMatchObject([
    { status: 200 },
    { status: 413, text: containing(`at most ${limit('Size of `initialize`')} characters`) },
  ])

  const said = async (input) => textOf((await call(endpoint, alice, 'get_note', input)).result).slice(0, 200)
  expect(await around('Handles in a message', (count) => said({ count }))).toEqual([
    containing('cart-0'),
    containing('holds more than'),
  ])
  const buried = (core) => (layers) =>
    said(times(layers, () => 'text').reduce((inner, key) => ({ [key]: JSON.stringify(inner) }), core))
  expect(await around('Layers of JSON text around a handle', buried({ cart_id: 'stray' }))).toEqual([
    containing('was not issued'),
    containing('cannot be checked for handles below 3 layers'),
  ])
  const honest = buried({ cart_id: 'cart-0', note: '[not JSON]' })
  expect(await honest(limit('Layers of JSON text around a handle'))).toBe('done')
  expect(await aging('Life of a handle', clock, () => said({ cart_id: 'cart-0' }))).toEqual([
    'done',
    containing('has expired'),
  ])
})

test('idle connections and sessions, and open calls after SIGTERM', async () => {
  const slow = gate()
  const { url, endpoint, token, clock, gateway } = await timedTeam({ remote: { call: slow.wait } })
  const [alice, bob] = [await token(), await token('bob')]
  const { ask } = await session(endpoint, alice)
  // The older connection's end shows that the gateway has looked at both.
  await clock.pass(2000)
  await session(endpoint, bob)
  await clock.pass(limit('Idle time of a connection') - 1000)
  await eventually(() => gauge(url, 'toolward_links')).toBe(1)
  await clock.pass(2000)
  await eventually(() => gauge(url, 'toolward_links')).toBe(0)

  await ask('ping')
  const statusAfter = async (ms) => (await clock.pass(ms), (await ask('ping')).status)
  expect(await around('Idle time of a session', statusAfter)).toEqual([200, 404])

  const answer = (token) =>
    call(endpoint, token, 'get_note').then(
      ({ result }) => result && textOf(result),
      () => undefined,
    )
  const first = answer(alice)
  await slow.reached()
  const second = answer(bob)
  await slow.reached(2)
  gateway.child.kill()
  await eventually(() =>
    fetch(`${url}/livez`).then(
      () => 'open',
      () => 'closed',
    ),
  ).toBe('closed')
  await clock.pass(limit('Open calls after SIGTERM') - 1000)
  slow.open('done', 1)
  expect(await first).toBe('done')
  await clock.pass(2000)
  expect([await second, await gateway.exited]).toEqual([undefined, [0, null]])
})

test('the use of an exchanged token', async () => {
  const credentials = [{ tools: 'get_*', exchange: { scope: 'read' } }, { env: 'LIST_TOKEN' }]
  const { endpoint, token, clock, issuer } = await timedTeam({
    server: { credentials },
    env: { LIST_TOKEN: 'a-fake-token-that-lists' },
  })
  const alice = await token()
  const exchanges = async () => {
    await call(endpoint, alice, 'get_note')
    return issuer.grants.filter(({ grant_type }) => grant_type === EXCHANGE).length
  }
  await exchanges()
  expect(await aging('Use of an exchanged token', clock, exchanges)).toEqual([1, 2])
})
