import { userInfo } from 'node:os'
import { expect, test } from 'vitest'
import { decide, listWaiting } from '../../src/review/queue.ts'
import { settleAuthority } from '../../src/upstream/oauth/pin.ts'
import { scratch } from '../support/scratch.ts'
import { approvedServer, fakeServer, tool } from '../support/server.ts'
import { MAIL, opened, recordsOf } from './support.ts'

const decider = { by: userInfo().username, via: 'terminal' } as const
const NO_RECORDS = "CREATE TRIGGER shut BEFORE INSERT ON records BEGIN SELECT RAISE(FAIL, 'no room'); END"

/** Each prepares a decision, and gives a way to make it that says whether it worked. */
const DECISIONS = {
  'a first approval': async (user) => {
    const { launch } = fakeServer(user, 'notes', MAIL)
    return async () => (await user.cli(['approve', 'notes', '--yes', '--no-sandbox', ...launch])).status === 0
  },
  'a class': async (user, _, { launch }) => {
    const words = ['approve', 'mail', '--yes', '--class', 'send_mail=read', ...launch]
    return async () => (await user.cli(words)).status === 0
  },
  'a sign-in': async (user, home) => {
    const [{ launch }] = user.lock().servers.mail
    const authority = { issuer: 'https://id.example.com', scopes: ['read'] }
    return () =>
      settleAuthority(home, { name: 'mail', launch }, authority).then(
        () => true,
        () => false,
      )
  },
  'a changed definition': async (_, home, server) => {
    server.change({ tools: [tool('read_mail', 'Now does more.')] })
    const host = await server.host()
    await host.request('tools/list')
    await host.close()
    const [{ id }] = await listWaiting(home)
    return () =>
      decide(home, id, 'approve', decider).then(
        () => true,
        () => false,
      )
  },
}

test.for(Object.keys(DECISIONS))('%s takes effect only once it can be recorded', async (name) => {
  const user = scratch()
  const server = await approvedServer(user, 'mail', MAIL)
  const home = await opened(user)
  const make = await DECISIONS[name](user, home, server)
  const before = user.lock()

  await home.db.write([NO_RECORDS])
  expect([await make(), user.lock()]).toEqual([false, before])

  await home.db.write(['DROP TRIGGER shut'])
  expect(await make()).toBe(true)
  expect(user.lock()).not.toEqual(before)
})

test('a decision that could not be carried out is recorded as failed', async () => {
  const user = scratch()
  const { launch } = await approvedServer(user, 'mail', MAIL)
  expect((await user.cli(['approve', 'mail', '--yes', '--class', 'misspelt=read', ...launch])).status).toBe(2)
  expect(await recordsOf(user, '--tool', 'misspelt')).toMatchObject([
    { decision: 'classify' },
    { decision: 'failed', reason: expect.stringContaining('no approved tool named misspelt') },
  ])
})
