// Limits of the gateway that would take hundreds of megabytes or thousands of requests to reach from outside.
import { expect, onTestFinished, test, vi } from 'vitest'
import { parseConfig } from '../../src/config/parse.ts'
import { remembering } from '../../src/gateway/identity/tokens.ts'
import { Load } from '../../src/gateway/mcp/load.ts'
import { Reply } from '../../src/gateway/mcp/reply.ts'
import { Handles } from '../../src/index.ts'
import { addSession, findSession } from '../../src/store/sessions.ts'
import { opened } from '../audit/support.ts'
import { serve } from '../gateway/support.ts'
import { startIssuer } from '../support/issuer.ts'
import { scratch } from '../support/scratch.ts'
import { around, limit } from './support/page.ts'

function stopTime() {
  vi.useFakeTimers({ toFake: ['Date'] })
  onTestFinished(() => void vi.useRealTimers())
  return (ms) => vi.setSystemTime(Date.now() + ms)
}

test('the bodies of open requests, of a user and in all', async () => {
  const config = await parseConfig('', 'toolward.yaml')
  const { messageBytes } = config.limits
  const statusAt = (userOf) => (total) => {
    const load = new Load()
    try {
      for (let left = total; left > 0; left -= messageBytes)
        load.enter(userOf(left), config).weigh(Math.min(left, messageBytes))
      return 200
    } catch (refusal) {
      return refusal.status
    }
  }
  expect(
    await around(
      "Bodies of a user's open requests",
      statusAt(() => 'alice'),
    ),
  ).toEqual([200, 429])
  expect(await around('Bodies of open requests', statusAt(String))).toEqual([200, 503])
})

test('the unread part of a stream', async () => {
  const isClosed = (writableLength) => {
    const response = {
      headersSent: true,
      writableLength,
      write() {},
      destroy: vi.fn(),
      on: (_event, end) => onTestFinished(end),
    }
    new Reply(response, false).send('{}')
    return response.destroy.mock.calls.length > 0
  }
  expect(await around('Unread part of a stream', isClosed)).toEqual([false, true])
})

test("a user's sessions", async () => {
  const { db } = await opened(scratch())
  const pass = stopTime()
  let begun = 0
  const keepsFirst = async (count) => {
    for (; begun < count; pass(1))
      await addSession(db, { id: String(begun++), server: 'notes', user: 'alice', hello: '{}' })
    return (await findSession(db, '0', 'notes', 'alice')) !== undefined
  }
  expect(await around('Sessions of a user', keepsFirst)).toEqual([true, false])
})

test('the trust in a checked token', async () => {
  const pass = stopTime()
  const checksAfter = async (ms) => {
    const check = vi.fn(async () => ({ expires: Infinity }))
    const verify = remembering(check)
    await verify('token', 'audience')
    pass(ms)
    await verify('token', 'audience')
    return check.mock.calls.length
  }
  expect(await around('Trust in a checked token', checksAfter)).toEqual([1, 2])
})

test('the shortest key, and the shortest secret for handles', async () => {
  const secret = 'k'.repeat(limit('Shortest key or handle secret'))
  expect(() => new Handles({ secret, kind: 'cart' })).not.toThrow()
  expect(() => new Handles({ secret: secret.slice(1), kind: 'cart' })).toThrow('fewer than')

  const user = scratch()
  user.configure({ serve: { keyEnv: 'STORE_KEY', issuer: (await startIssuer()).url, client: { id: 'gateway' } } })
  await expect(serve(user, { env: { STORE_KEY: secret } })).resolves.toHaveProperty('url')
  await expect(serve(user, { env: { STORE_KEY: secret.slice(1) } })).rejects.toThrow('fewer than')
})
