import { once } from 'node:events'
import { createServer } from 'node:net'
import { expect, onTestFinished, test, vi } from 'vitest'
import { guardedFetch } from '../../src/net/fetch.ts'
import { Network } from '../../src/net/network.ts'
import { mocked } from '../remote/mock-issuer.ts'
import { eventually, textOf } from '../support/host.ts'
import { listen } from '../support/http-server.ts'
import { browse } from '../support/issuer.ts'
import { containing } from './support/match.ts'
import { aging, around, limit } from './support/page.ts'
import { gate, stoppedClock } from './support/time.ts'

test('the size of metadata, and redirects', async () => {
  const { origin } = await listen(({ url }, response) => {
    const [, kind, amount] = url.split('/')
    if (kind === 'size') response.end('x'.repeat(Number(amount)))
    else response.writeHead(amount === '0' ? 200 : 302, { location: `/hops/${amount - 1}` }).end()
  })
  const network = new Network({ trusted: [origin], proxy: '' })
  onTestFinished(() => network.close())
  const fetching = (kind) => (amount) =>
    guardedFetch(network)(`${origin}/${kind}/${amount}`).then(({ status }) => status, String)
  expect(await around('Size of metadata or tokens', fetching('size'))).toEqual([200, containing('sent more than')])
  expect(await around('Redirects', fetching('hops'))).toEqual([200, containing('redirected more than')])
})

test('the time to connect', async () => {
  // It takes the connection, and never answers the TLS handshake.
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const origin = `https://127.0.0.1:${server.address().port}`
  const network = new Network({ trusted: [origin], proxy: '' })
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
  onTestFinished(() => (vi.useRealTimers(), network.close(), void server.close()))
  const hangingUpAfter = async (ms) => {
    const failure = guardedFetch(network)(origin).catch(String)
    const [socket] = await once(server, 'connection')
    await once(socket, 'data')
    vi.advanceTimersByTime(ms)
    socket.destroy()
    return failure
  }
  expect(await around('Time to connect', hangingUpAfter)).toEqual([containing('disconnected'), containing('timed out')])
})

test('the time for metadata, and for a sign-in', async () => {
  const [clock, slow] = [stoppedClock(), gate()]
  const { server, user } = await mocked({}, { env: clock.env })
  const signingIn = async (ms) => {
    const { url, ended } = await user.beginLogin()
    await clock.pass(ms)
    // Once the time is up, nothing listens for the browser.
    await browse(url).catch(() => {})
    return ended
  }
  const loggedOut = (probe) => async (ms) => (await user.cli(['logout', 'notes']), probe(ms))
  expect(await around('Time to sign in', loggedOut(signingIn))).toMatchObject([
    { status: 0 },
    { stderr: containing('not finished in the browser') },
  ])

  const fetching = (ms) => {
    server.intercept = ({ path }) => path.startsWith('/.well-known/') && ((server.intercept = undefined), slow.wait())
    return slow.delaying(user.login(), clock, ms)
  }
  expect(await around('Time for metadata or tokens', loggedOut(fetching))).toMatchObject([
    { status: 0 },
    { stderr: containing('did not answer within') },
  ])
})

test("a call's wait for a sign-in, and the quiet after a tab that nobody answered", async () => {
  const clock = stoppedClock()
  const { server, user } = await mocked({}, { env: clock.env })
  server.scopesFor = (message) => (message?.method === 'tools/call' ? ['read'] : undefined)
  await user.approve()
  const { env, tabs } = user.browser()
  const host = await user.host({ env })
  const wait = limit("A call's wait for a sign-in")
  /** Whether a call opens a tab, which is then left unanswered for as long as the call waits. */
  const opensTab = async () => {
    const before = tabs().length
    let said
    void host.call('get_note').then((result) => (said = textOf(result)))
    await eventually(() => said !== undefined || tabs().length > before).toBe(true)
    if (said !== undefined) return false
    await clock.pass(wait - 1000)
    await host.request('ping')
    expect(said).toBeUndefined()
    await clock.pass(2000)
    await eventually(() => said).toContain('a sign-in is waiting in the browser')
    return true
  }
  const since = clock.now()
  expect(await opensTab()).toBe(true)
  expect(await aging('Quiet after an unanswered tab', clock, opensTab, since)).toEqual([false, true])
})
