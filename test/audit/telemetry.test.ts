import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { deciding, eventually } from '../support/host.ts'
import { scratch } from '../support/scratch.ts'
import { approvedServer, STRING, tool } from '../support/server.ts'
import { attributesOf, receiver } from './receiver.ts'
import { MAIL, recordsOf } from './support.ts'

const [TRACE, PARENT] = ['4bf92f3577b34da6a3ce929d0e0e4736', '00f067aa0ba902b7']
const _meta = { traceparent: `00-${TRACE}-${PARENT}-01`, tracestate: 'vendor=1' }
const KINDS = { server: 2, client: 3 }

test('one trace joins host, Toolward and server, with metrics beside it', async () => {
  const otlp = await receiver()
  const user = scratch({ OTLP_KEY: 'otlp-key' })
  user.configure({ telemetry: { endpoint: otlp.origin, protocol: 'http/json', headers: { 'x-key': '${OTLP_KEY}' } } })
  const server = await approvedServer(user, 'mail', MAIL)
  const host = await server.host()
  await host.call('read_mail', { id: '1' }, { _meta })
  await host.call('send_mail', { to: 'team@example.com' })
  await eventually(() => otlp.spans().length).toBe(3)
  await host.close()

  const [sent, served, refused] = otlp.spans()
  const [{ spanId }] = await recordsOf(user, '--trace', TRACE)
  expect(served).toMatchObject({
    name: 'tools/call read_mail',
    kind: KINDS.server,
    traceId: TRACE,
    spanId,
    parentSpanId: PARENT,
  })
  expect(sent).toMatchObject({ kind: KINDS.client, traceId: TRACE, parentSpanId: spanId, traceState: 'vendor=1' })
  expect(server.received('tools/call')[0].params._meta).toEqual({
    ..._meta,
    traceparent: `00-${TRACE}-${sent.spanId}-01`,
  })
  expect(attributesOf(served)).toMatchObject({
    'mcp.method.name': 'tools/call',
    'gen_ai.tool.name': 'read_mail',
    'toolward.decision': 'allow',
  })
  expect(attributesOf(refused)).toMatchObject({ 'error.type': 'refused', 'toolward.decision': 'deny' })
  const counts = otlp.metrics().map(({ name, histogram }) => [name, histogram.dataPoints.length])
  expect(counts).toEqual([
    ['mcp.server.operation.duration', 2],
    ['mcp.client.operation.duration', 1],
  ])
  expect(new Set(otlp.requests.map(({ headers }) => headers['x-key']))).toEqual(new Set(['otlp-key']))
})

test('the standard variables configure it; unset, disabled or unusable, it changes no call', async () => {
  const otlp = await receiver()
  const server = await approvedServer(scratch(), 'mail', MAIL)
  const endpoint = { OTEL_EXPORTER_OTLP_ENDPOINT: otlp.origin }
  const run = async (env) => {
    const host = await server.host({ env })
    await host.call('read_mail', { id: '1' }, { _meta })
    return host
  }
  for (const env of [{}, { ...endpoint, OTEL_SDK_DISABLED: 'true' }]) await (await run(env)).close()
  const grpc = await run({ ...endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' })
  await grpc.close()
  expect(grpc.stderr()).toContain('the protocol grpc is not supported')
  expect(server.received('tools/call').map(({ params }) => params._meta)).toEqual([_meta, _meta, _meta])
  expect(otlp.requests).toEqual([])

  const host = await run({
    ...endpoint,
    OTEL_SERVICE_NAME: 'my-laptop',
    OTEL_METRICS_EXPORTER: 'none',
    OTEL_BSP_SCHEDULE_DELAY: '10',
  })
  await eventually(() => new Set(otlp.requests.map(({ path }) => path))).toEqual(new Set(['/v1/traces', '/v1/logs']))
  await host.close()
  for (const request of otlp.requests) {
    expect(request.path).not.toBe('/v1/metrics')
    expect(request).toMatchObject({
      headers: { 'content-type': 'application/x-protobuf' },
      body: expect.stringContaining('my-laptop'),
    })
  }
})

test('records made offline are sent by a later link, and the copy verifies', async () => {
  const otlp = await receiver()
  const user = scratch()
  user.configure({ telemetry: { endpoint: otlp.origin, protocol: 'http/json', signals: ['logs'] } })
  const server = await approvedServer(user, 'mail', MAIL)
  otlp.isUp = false
  const offline = await server.host()
  await offline.call('read_mail', { id: 'offline' })
  await eventually(offline.stderr).toContain('OpenTelemetry logs are behind')
  await offline.close()

  otlp.isUp = true
  await server.host()
  const bodies = () => otlp.logs().map(({ body }) => body.stringValue)
  const copy = () => {
    const lines = [...new Set(bodies())].map((line) => ({ line, ...JSON.parse(line) }))
    const records = lines
      .filter(({ writer }) => writer)
      .sort((a, b) => (a.writer === b.writer ? a.seq - b.seq : a.writer < b.writer ? -1 : 1))
    return [lines.findLast(({ event }) => event === 'checkpoint'), ...records].map((one) => one?.line).join('\n')
  }
  await eventually(async () => (await user.cli(['audit', 'verify', '-'], { input: copy() })).status).toBe(0)
  expect(bodies().filter((body) => body.includes('"offline"'))).toHaveLength(1)
})

test("a receiver that is named for one server does not get the trail of all, and Toolward's own does", async () => {
  const [theirs, ours] = [await receiver(), await receiver()]
  const user = scratch({
    OTEL_EXPORTER_OTLP_ENDPOINT: theirs.origin,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_BSP_SCHEDULE_DELAY: '10',
  })
  const server = await approvedServer(user, 'mail', MAIL, ['--env', 'OTEL_EXPORTER_OTLP_ENDPOINT'])
  const host = await server.host()
  await host.call('read_mail', { id: '1' })
  await eventually(() => theirs.spans().length).toBe(2)
  await host.close()
  expect(theirs.logs()).toEqual([])

  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: ours.origin, TOOLWARD_ENV_OTEL_EXPORTER_OTLP_ENDPOINT: theirs.origin }
  await (await server.host({ env })).call('read_mail', { id: '2' })
  await eventually(() => ours.logs().length).toBeGreaterThan(0)
  expect(theirs.logs()).toEqual([])
})

test('no planted secret reaches the store, an export, a span, a log or stderr', async () => {
  const secrets = {
    own: 'plain-own-value-8c1f2e',
    other: 'plain-other-value-55d0b7',
    token: `ghp_${'a1B2c3D4e5F6'.repeat(3)}`,
    password: 'correct horse battery',
    bearer: 'zq81kd02mx73ls94hv65',
    query: 'k2j4h5g6f7d8s9a0',
    inResult: `ghp_${'Z9y8X7w6V5u4'.repeat(3)}`,
  }
  const otlp = await receiver()
  const user = scratch({ MAIL_TOKEN: secrets.own, OTHER_TOKEN: secrets.other })
  user.configure({ telemetry: { endpoint: otlp.origin, protocol: 'http/json' } })
  await (await (await approvedServer(user, 'other', MAIL, ['--env', 'OTHER_TOKEN'])).host()).close()
  const spec = {
    tools: [...MAIL.tools, tool('get_status', 'Reads.', { id: STRING })],
    answers: {
      read_mail: `${secrets.inResult} ${secrets.own}`,
      get_status: { error: { code: -1, message: secrets.own } },
    },
  }
  const server = await approvedServer(user, 'mail', spec, ['--env', 'MAIL_TOKEN'])

  const url = `https://example.com/?access_token=${secrets.query}`
  const text = `${secrets.own} ${secrets.other} ${secrets.token} Bearer ${secrets.bearer} ${url}`
  const planted = {
    to: 'team@example.com',
    body: text,
    long: `${'x '.repeat(250)}${secrets.token}`,
    password: secrets.password,
    [secrets.token]: btoa(secrets.token),
  }
  const outputs = []
  for (const elicit of [undefined, deciding('always')]) {
    const host = await server.host({ elicit })
    await host.call('send_mail', elicit ? planted : { ...planted, held: true })
    await host.call('read_mail', { id: { wrong: text } })
    await host.call('read_mail', { id: '1' })
    await host.call(secrets.token)
    await host.request('tools/call', { name: 'get_status', arguments: {} }, secrets.token)
    await host.request('resources/read', { uri: `${url}&a=${secrets.other}` })
    if (elicit) await eventually(() => otlp.logs().length > 0 && otlp.spans().length > 0).toBe(true)
    await host.close()
    outputs.push(['stderr', host.stderr()])
  }

  expect(server.calls()).toContain('send_mail')
  const folder = user.env.TOOLWARD_HOME
  for (const file of readdirSync(folder, { withFileTypes: true }))
    if (file.isFile()) outputs.push([file.name, readFileSync(join(folder, file.name), 'latin1')])
  outputs.push(
    ['export', (await user.cli(['audit', 'export'])).stdout],
    ...otlp.requests.map(({ path, body }) => [path, body]),
  )
  const wanted = Object.entries({ ...secrets, encoded: btoa(secrets.token), start: secrets.token.slice(0, 10) })
  const leaks = outputs.flatMap(([place, said]) =>
    wanted.filter(([, secret]) => said.includes(secret)).map(([name]) => `${name} in ${place}`),
  )
  expect([...new Set(leaks)]).toEqual([])
  expect(outputs.find(([place]) => place === 'export')[1]).toContain('team@example.com')
})
