import fc from 'fast-check'
import { randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { handlesIn, presentedIn } from '../../src/gateway/mcp/handles.ts'
import { eventually, textOf } from '../support/host.ts'
import { sendJson, tool } from '../support/http-server.ts'
import { ALLOW_ALL, call, messagesOf, request, session, team } from './support.ts'

const FORMS = { capabilities: { elicitation: { form: {} } } }
const APPROVAL = 'dev.toolward/approval'

async function shop(settings = {}) {
  const remote = {
    tools: [tool('open_cart'), tool('get_cart'), tool('get_echo')],
    call: ({ name, arguments: input }) => {
      const cart = { cart_id: input.short ? 7 : randomUUID() }
      if (name === 'get_echo') return input.text ?? JSON.stringify({ cart_id: input.other })
      if (name === 'get_cart') return 'two apples'
      return input.asText ? JSON.stringify({ cart }) : { content: [], structuredContent: cart }
    },
  }
  const made = await team({
    remote,
    settings,
    server: { handles: ['cart_id', 'order_id'] },
    config: { rules: ALLOW_ALL },
  })
  const [alice, bob] = [await made.token(), await made.token('bob')]
  const use = async (token, name, input) => (await call(made.endpoint, token, name, input)).result
  const mayGet = async (token, input) => !(await use(token, 'get_cart', input)).isError
  return { ...made, alice, bob, use, mayGet }
}

test('a handle works for the user it was issued to, and for nobody else', async () => {
  const { alice, bob, use, mayGet, upstream, token } = await shop()
  const structured = (await use(alice, 'open_cart', {})).structuredContent.cart_id
  const inText = JSON.parse(textOf(await use(alice, 'open_cart', { asText: true }))).cart.cart_id
  for (const cart_id of [structured, inText]) {
    const before = upstream.calls.length
    const disguises = [
      { cart_id },
      { CART_ID: cart_id },
      { a: [{ cart_id: [cart_id] }] },
      { q: JSON.stringify({ cart_id }) },
    ]
    for (const input of [...disguises, { cart_id: { id: cart_id } }]) expect(await mayGet(bob, input)).toBe(false)
    expect(upstream.calls).toHaveLength(before)
    for (const input of disguises) expect(await mayGet(alice, input)).toBe(true)
  }
  expect(await mayGet(await token('alice', { client_id: 'another' }), { cart_id: inText })).toBe(true)
  expect(await mayGet(bob, { cart_id: null })).toBe(true)

  await use(alice, 'open_cart', { short: true })
  expect([await mayGet(alice, { cart_id: '7' }), await mayGet(alice, { order_id: 7 })]).toEqual([true, false])
  await use(bob, 'open_cart', { short: true })
  expect(await mayGet(bob, { cart_id: 7 })).toBe(false)
})

test('a handle that was never issued is refused, and an echo issues none', async () => {
  const { alice, use, mayGet } = await shop()
  const cart_id = randomUUID()
  expect(textOf(await use(alice, 'get_echo', { other: cart_id }))).toContain(cart_id)
  expect(await mayGet(alice, { cart_id })).toBe(false)
})

test('a handle expires', async () => {
  const { alice, use, mayGet } = await shop({ handleMinutes: 0.005 })
  const { cart_id } = (await use(alice, 'open_cart', {})).structuredContent
  await eventually(() => mayGet(alice, { cart_id })).toBe(false)
})

test('a handle is found wherever it is nested', () => {
  const wrappers = fc.constantFrom(
    (inner) => [0, inner],
    (inner) => ({ a: 1, b: inner }),
  )
  const property = fc.property(
    fc.string({ minLength: 1 }),
    fc.array(wrappers),
    fc.boolean(),
    (value, layers, isText) => {
      const nested = layers.reduce((inner, wrap) => wrap(inner), { Cart_Id: value })
      const found = handlesIn({ x: isText ? JSON.stringify(nested) : nested }, ['cart_id'])
      expect(found).toEqual([{ field: 'cart_id', value, isExact: true }])
    },
  )
  fc.assert(property, { seed: 9 })
})

test('arguments too deep to check are refused, unless the server has no handles', () => {
  const nested = (levels) => ({ text: `${'['.repeat(levels)}{"cart_id":"stray"}${']'.repeat(levels)}` })
  expect(presentedIn(nested(1000), ['cart_id'])).toHaveLength(1)
  expect(() => presentedIn(nested(1100), ['cart_id'])).toThrow('cannot be checked')
  expect(presentedIn(nested(1100), [])).toEqual([])
  expect(presentedIn({ text: JSON.stringify('{"cart_id":"stray"}') }, ['cart_id'])).toHaveLength(1)
})

test("another user's session looks like none, and their answer approves nothing", async () => {
  const { endpoint, token, upstream } = await team()
  const [alice, bob] = [await token(), await token('bob')]
  const own = await session(endpoint, alice, FORMS)
  expect((await own.ask('tools/list', {}, { as: bob })).status).toBe(404)
  for (const method of ['GET', 'DELETE'])
    expect(
      (await fetch(endpoint, { method, headers: { ...own.headers, authorization: `Bearer ${bob}` } })).status,
    ).toBe(404)

  const stream = messagesOf(await own.send({ id: 9, method: 'tools/call', params: { name: 'send_note' } }))
  const answer = (decision) => ({ id: question.id, result: { action: 'accept', content: { decision } } })
  const { value: question } = await stream.next()
  expect((await own.send(answer('always'), { as: bob })).status).toBe(404)
  await (await session(endpoint, bob)).send(answer('always'))
  await own.send(answer('deny'))
  expect(textOf((await stream.next()).value.result)).toContain('denied')
  expect(upstream.calls).toEqual([])
})

test("an approval is good once, for its own user, and a grant is not another's", async () => {
  const { endpoint, token, upstream } = await team()
  const [alice, bob] = [await token(), await token('bob')]
  const { requestState } = (await call(endpoint, alice, 'send_note', {}, FORMS)).result
  const inputResponses = { [APPROVAL]: { action: 'accept', content: { decision: 'always' } } }
  const retry = (token, state = requestState) =>
    call(endpoint, token, 'send_note', {}, { ...FORMS, params: { requestState: state, inputResponses } })

  expect((await retry(bob)).result.isError).toBe(true)
  expect((await retry(alice, `A${requestState}`)).error.code).toBe(-32602)
  expect(upstream.calls).toEqual([])
  expect((await retry(alice)).result.isError).toBeUndefined()
  expect((await retry(alice)).result.isError).toBe(true)
  expect((await call(endpoint, alice, 'send_note')).result.isError).toBeUndefined()
  expect((await call(endpoint, bob, 'send_note')).result.isError).toBe(true)
})

test("a task is its user's alone, in both eras", async () => {
  const tasks = []
  const intercept = ({ message }, response) => {
    const { id, method, params } = message ?? {}
    const reply = (result) => sendJson(response, { jsonrpc: '2.0', id, result })
    if (method === 'tasks/list') return reply({ tasks })
    if (method?.startsWith('tasks/')) return reply({ taskId: params.taskId, status: 'working' })
    if (method !== 'tools/call') return false
    tasks.push({ taskId: randomUUID(), status: 'working' })
    return reply(params.task ? { task: tasks.at(-1) } : { resultType: 'task', ...tasks.at(-1) })
  }
  const { endpoint, token } = await team({ remote: { intercept } })
  const [alice, bob] = [await token(), await token('bob')]
  const { taskId } = (await call(endpoint, alice, 'get_note')).result
  for (const method of ['tasks/get', 'tasks/update', 'tasks/cancel']) {
    expect((await request(endpoint, method, { taskId }, { token: bob })).error.message).toContain('not issued to you')
    expect((await request(endpoint, method, { taskId }, { token: alice })).result.status).toBe('working')
  }
  const listening = await request(
    endpoint,
    'subscriptions/listen',
    { notifications: { taskIds: [taskId] } },
    { token: bob },
  )
  expect(listening.error.message).toContain('not issued to you')

  const { ask } = await session(endpoint, bob)
  const { task } = (await ask('tools/call', { name: 'get_note', task: {} })).result
  expect((await ask('tasks/list')).result.tasks).toEqual([task])
  expect((await ask('tasks/result', { taskId })).error).toBeDefined()
  expect((await ask('tasks/result', { taskId: task.taskId })).error).toBeUndefined()
})
