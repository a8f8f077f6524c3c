import { decodeProtectedHeader } from 'jose'
import { expect, test } from 'vitest'
import { opened } from '../audit/support.ts'
import { LOOPBACK, signingIn } from '../gateway/clients.ts'
import { browser, call } from '../gateway/support.ts'
import { aging, around, limit } from './support/page.ts'
import { stoppedClock } from './support/time.ts'

const YEAR_SECONDS = 365 * 86_400

/** The company's provider keeps real time, so what it issues must outlast all the time that a test lets pass. */
async function gateway(context, signIn = {}) {
  const clock = stoppedClock()
  const kinds = ['AccessToken', 'Grant', 'IdToken', 'Interaction', 'RefreshToken', 'Session']
  const provider = { ttl: Object.fromEntries(kinds.map((kind) => [kind, YEAR_SECONDS])) }
  return { clock, ...(await signingIn(context, { signIn, provider, env: clock.env })) }
}

test('the lives of tokens, sign-ins and signing keys', async (context) => {
  const { clock, url, endpoint, publish, signIn, refresh } = await gateway(context)
  const id = publish('app')

  const { access_token } = await signIn(id)
  const calling = async () => (await call(endpoint, access_token, 'get_note')).status
  expect(await aging('Life of an access token', clock, calling)).toEqual([200, 401])

  let { refresh_token } = await signIn(id)
  const refreshing = async () => {
    const answer = await refresh(id, refresh_token)
    refresh_token = answer.refresh_token
    return answer.error
  }
  expect(await aging("Life of a client's sign-in", clock, refreshing)).toEqual([undefined, 'invalid_grant'])

  const using = browser()
  await using.go(`${url}/console`)
  const looking = async () =>
    (await using.step(`${url}/console/api/queue`, { headers: { 'x-toolward': 'console' } })).status
  expect(await aging('Life of a console sign-in', clock, looking)).toEqual([200, 401])

  const returningAfter = async (ms) => {
    const person = browser()
    const { next } = await person.step(`${url}/console/`)
    await clock.pass(ms)
    return (await person.go(next)).status
  }
  expect(await around('Time to sign in at your provider', returningAfter)).toEqual([200, 400])

  // Keys change at whole multiples of their time, so that replicas agree without talking.
  const turn = limit('Use of a signing key')
  const since = Math.ceil(clock.now() / turn) * turn
  await clock.pass(since + 1000 - clock.now())
  const keyId = async () => decodeProtectedHeader((await signIn(id)).access_token).kid
  const first = await keyId()
  expect(await aging('Use of a signing key', clock, keyId, since)).toEqual([first, expect.not.stringContaining(first)])
})

test("clients' documents and registrations", async (context) => {
  const { clock, url, publish, request, fetched } = await gateway(context, { registration: true })
  const isKnown = async (id) => (await browser().step(request(id).address)).status < 400

  const sized = (size) => {
    const fields = { client_name: 'Sized', redirect_uris: [LOOPBACK], notes: '' }
    const bare = JSON.stringify({ client_id: publish(size), ...fields }).length
    return isKnown(publish(size, { ...fields, notes: 'x'.repeat(size - bare) }))
  }
  expect(await around("Size of a client's document", sized)).toEqual([true, false])

  const cached = publish('cached', {}, { headers: { 'cache-control': `max-age=${YEAR_SECONDS}` } })
  const fetches = async () => (await isKnown(cached), fetched.filter((path) => path === '/cached.json').length)
  await fetches()
  expect(await aging("Age of a client's document", clock, fetches)).toEqual([1, 2])

  const body = JSON.stringify({
    application_type: 'native',
    redirect_uris: [LOOPBACK],
    token_endpoint_auth_method: 'none',
  })
  const { client_id } = await (await fetch(`${url}/oauth/register`, { method: 'POST', body })).json()
  expect(await aging('Life of an unused registration', clock, () => isKnown(client_id))).toEqual([true, false])
})

test('the steps that an address may take, and those that all share', async (context) => {
  const { clock, url, user } = await gateway(context)
  // All but two of the shared steps have been taken.
  const taken = limit('Steps a minute that all share') - 2
  const { db } = await opened(user)
  await db.write(['INSERT INTO rates VALUES (?, ?, ?)', 'sign-ins begun', taken, clock.now() + 60_000])
  const isRefused = async () => (await browser().step(`${url}/console/`)).status === 429
  for (let step = 0; step < limit('Steps a minute from one address') + 2; step++) expect(await isRefused()).toBe(false)
  expect(await isRefused()).toBe(true)
  await clock.pass(61_000)
  expect(await isRefused()).toBe(false)
})
