import { spawn } from 'node:child_process'
import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { findProgram } from '../../src/upstream/program.ts'
import { ERAS, eventually, rawHost, textOf } from '../support/host.ts'
import { CLI, needs, scratch } from '../support/scratch.ts'
import { approvedServer, fakeServer, tool, waiting } from '../support/server.ts'
import { terminal } from '../support/terminal.ts'

const SPEC = {
  tools: [tool('get_env'), tool('get_child')],
  answers: { get_env: { env: true }, get_child: { spawn: true } },
}
const stateOf = ({ env }) => readdirSync(env.TOOLWARD_HOME).map((file) => join(env.TOOLWARD_HOME, file))

function isAlive(pid) {
  try {
    // A process that nobody has reaped yet still takes signals.
    return process.platform === 'linux'
      ? !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
      : process.kill(pid, 0)
  } catch {
    return false
  }
}

test.for(ERAS)('an unapproved launch is never started, and waits in review (%s era)', async (era) => {
  const user = scratch()
  const server = fakeServer(user, 'demo', SPEC)
  const host = await server.host({ era })
  expect(host.greeting.error.message).toMatch(/not approved.*toolward review/)
  expect(await host.close()).toBe(1)
  expect(server.lines()).toEqual([])
  expect(await waiting(user)).toMatchObject([{ kind: 'launch', server: 'demo' }])
})

test("a host's ~ matches the path that a shell expanded, and an approved ~ stays as it is", async () => {
  const user = scratch()
  const { launch, script } = fakeServer(user, 'demo', SPEC)
  const given = join(user.dir, 'given')
  user.write(
    script,
    `${readFileSync(script, 'utf8')}\nappendFileSync(${JSON.stringify(given)}, process.argv[4] + '\\n')`,
  )
  const approve = (path) => user.cli(['approve', 'demo', '--yes', '--no-sandbox', ...launch, path])
  const startedWith = async (path, env = {}) => {
    const host = await rawHost(user, ['run', 'demo', ...launch, path], { env })
    user.write(given, '')
    await host.close()
    return host.greeting.error ? 'refused' : readFileSync(given, 'utf8').trim()
  }
  const inFull = join(user.env.HOME, 'notes')
  await approve(inFull)
  expect(await startedWith('~/notes')).toBe(inFull)
  expect(await startedWith('~/other')).toBe('refused')
  expect(await startedWith('~/notes', { HOME: user.dir })).toBe('refused')

  await approve('~/diary')
  await approve(join(user.env.HOME, 'diary'))
  expect(await startedWith('~/diary')).toBe('~/diary')
})

test('review takes a waiting launch through a first look to an approval', async (context) => {
  needs(context, 'bwrap')
  const user = scratch()
  const server = fakeServer(user, 'demo', SPEC, ['--env', 'ONLY_THE_HOST_HAS'])
  const env = { ONLY_THE_HOST_HAS: 'it' }
  await server.host({ env })
  const review = terminal(context, user, ['review'])
  await review.choose('Start it in the sandbox')
  await review.sees('tool get_env')
  await review.choose('Approve')
  expect(await review.exited).toBe(0)
  expect(await (await server.host({ env })).tools()).toEqual(['get_env', 'get_child'])
})

test('other arguments, variables or loaded code make another launch, and both can be approved', async () => {
  const user = scratch()
  const server = await approvedServer(user, 'demo', SPEC, ['--env', 'NODE_OPTIONS', '--env', 'API_URL'])
  const run = async (launch, env = {}) => (await rawHost(user, ['run', 'demo', ...launch], { env })).greeting
  const longer = [...server.launch, '--more']
  expect(await run(longer)).toHaveProperty('error')
  expect(await run(['--env', 'EXTRA', ...server.launch])).toHaveProperty('error')
  expect(await run(server.launch, { NODE_OPTIONS: '--no-warnings' })).toHaveProperty('error')
  expect(await run(server.launch, { API_URL: 'https://elsewhere.example' })).toHaveProperty('error')
  await user.cli(['approve', 'demo', '--yes', '--no-sandbox', ...longer])
  for (const launch of [longer, server.launch]) expect(await run(launch)).toHaveProperty('result')
})

test('relative paths, a bare PATH and the config all name the same launch', async () => {
  const user = scratch({ PATH: dirname(process.execPath) })
  const { launch } = fakeServer(user, 'demo', SPEC)
  const relative = ['--', 'node', 'demo/code/server.mjs', './demo/data/spec.json', './demo/data/received.log']
  expect((await user.cli(['approve', 'demo', '--yes', '--no-sandbox', ...relative])).status).toBe(0)
  user.configure({ servers: { demo: { command: launch.slice(1) } } })
  for (const words of [launch, relative, []]) {
    const host = await rawHost(user, ['run', 'demo', ...words], { env: { PATH: '/nowhere' } })
    expect(await host.tools()).toContain('get_env')
  }
})

test('the child gets the named variables and no others, and no shell reads its arguments', async () => {
  const user = scratch({ NAMED: 'yes', UNNAMED: 'no' })
  const { launch } = fakeServer(user, 'demo', SPEC, ['--env', 'NAMED'])
  const words = [...launch, '; touch pwned', '$(touch pwned)']
  await user.cli(['approve', 'demo', '--yes', '--no-sandbox', ...words])
  const env = JSON.parse(textOf(await (await rawHost(user, ['run', 'demo', ...words])).call('get_env')))
  expect(
    Object.keys(env)
      .filter((name) => !name.startsWith('__CF'))
      .toSorted(),
  ).toEqual(['HOME', 'NAMED', 'PATH'])
  expect(existsSync(join(user.dir, 'pwned'))).toBe(false)
})

test('secrets in a launch are neither stored nor shown, and may be rotated', async () => {
  const user = scratch()
  const { launch } = fakeServer(user, 'demo', SPEC, ['--env', 'API_KEY', '--env', 'DB_URL'])
  const words = (secret) => [
    ...launch,
    '--api-key',
    secret,
    `--token=${secret}`,
    `https://h.example/?access_token=${secret}`,
  ]
  const env = (secret) => ({ API_KEY: secret, DB_URL: `postgres://app:${secret}@db.example/app` })
  await rawHost(user, ['run', 'demo', ...words('fake-first')], { env: env('fake-first') })
  const queued = await waiting(user)
  const { stdout } = await user.cli(['approve', 'demo', '--yes', '--no-sandbox', ...words('fake-first')], {
    env: env('fake-first'),
  })
  const stored = stateOf(user)
    .filter((path) => statSync(path).isFile())
    .map((path) => readFileSync(path, 'latin1'))
  expect([stdout, JSON.stringify(queued), ...stored].join()).not.toContain('fake-first')
  const host = await rawHost(user, ['run', 'demo', ...words('fake-second')], { env: env('fake-second') })
  const said = textOf(await host.call('get_env'))
  expect(said).toContain('db.example')
  expect(said).not.toContain('fake-second')
})

test.for(['{"version":1,"servers":', '{"version":1,"servers":{"demo":3}}', '{"version":99}', ''])(
  'the lock %j stops every call, and is never overwritten',
  async (damaged) => {
    const user = scratch()
    const server = await approvedServer(user, 'demo', SPEC)
    const host = await server.host()
    const whole = user.lock()
    user.write(user.lockPath, damaged)
    expect(textOf(await host.call('get_env'))).toMatch(/cannot read the lock.*(Restore|Upgrade)/)
    expect((await server.approve()).status).toBe(2)
    expect((await user.cli(['revoke', 'demo'])).status).toBe(2)
    expect(readFileSync(user.lockPath, 'utf8')).toBe(damaged)
    expect(server.calls()).toEqual([])
    user.write(user.lockPath, whole)
    expect((await host.call('get_env')).isError).toBeUndefined()
  },
)

test('revoking stops a running link', async () => {
  const user = scratch()
  const server = await approvedServer(user, 'demo', SPEC)
  const host = await server.host()
  expect((await user.cli(['revoke', 'demo'])).status).toBe(0)
  expect(await host.call('get_env')).toMatchObject({ isError: true })
  expect(server.calls()).toEqual([])
  expect((await user.cli(['revoke', 'demo'])).status).toBe(2)
})

test('pitfall 34: the lock is stable, owner-only, and whole after many approvals at once', async () => {
  const user = scratch()
  const servers = ['e', 'd', 'c', 'b', 'a', 'constructor'].map((name) => fakeServer(user, name, SPEC))
  await Promise.all(servers.map((server) => server.approve()))
  const text = readFileSync(user.lockPath, 'utf8')
  expect(Object.keys(user.lock().servers)).toEqual(['a', 'b', 'c', 'constructor', 'd', 'e'])
  expect(user.lock().servers.a[0].pins.at(-1)).toMatchObject({
    hash: expect.stringMatching(/^v1:/),
    definition: SPEC.tools[0],
  })
  await user.cli(['revoke', 'c'])
  await servers[2].approve()
  expect(readFileSync(user.lockPath, 'utf8')).toBe(text)
  for (const path of [user.env.TOOLWARD_HOME, ...stateOf(user)]) expect(statSync(path).mode & 0o077, path).toBe(0)
})

test.for(['close', 'SIGTERM', 'SIGKILL'] as const)('pitfall 9: on %s the server and its children end', async (how) => {
  const server = await approvedServer(scratch(), 'demo', SPEC)
  const host = await server.host()
  const pids = [Number(textOf(await host.call('get_child'))), server.received('started').at(-1).pid]
  expect(pids.map(isAlive)).toEqual([true, true])
  if (how === 'close') expect(await host.close()).toBe(0)
  else host.child.kill(how)
  await eventually(() => pids.map(isAlive)).toEqual([false, false])
})

test('pitfall 10: the link ends with its parent, although its input stays open', async () => {
  const user = scratch()
  const server = await approvedServer(user, 'demo', SPEC)
  const starts = server.received('started').length
  const script = 'require("child_process").spawn(process.execPath, process.argv.slice(1), { stdio: "inherit" })'
  const holder = spawn('sleep', ['120'])
  const parent = spawn(process.execPath, ['-e', script, CLI, 'run', 'demo', ...server.launch], {
    env: user.env,
    stdio: [holder.stdout, 'ignore', 'ignore'],
  })
  await eventually(() => server.received('started')).toHaveLength(starts + 1)
  parent.kill('SIGKILL')
  await eventually(() => isAlive(server.received('started').at(-1).pid)).toBe(false)
  holder.kill()
})

test('pitfall 11: a start loads no scanner for definitions, no validator, no CEL and no YAML', async () => {
  const user = scratch()
  const server = await approvedServer(user, 'demo', SPEC)
  const host = await server.host({ env: { NODE_DEBUG: 'module,esm' } })
  await host.tools()
  await host.close()
  const files = [...new Set(host.stderr().match(/(?<=file:\/\/|load ")\/[^\s'"]+\.[cm]?js\b/g))]
  const loaded = files
    .filter((file) => existsSync(file))
    .map((file) => readFileSync(file, 'utf8'))
    .join()
  expect(loaded).toContain('UNRECORDED')
  expect(files.join()).not.toMatch(/bufbuild|undici|clack|sigstore|modelcontextprotocol/)
  expect(loaded).not.toMatch(/order\.conceal|YAMLParseError|unevaluatedProperties:\w*\$/)
})

test('pitfall 14: a name is found through PATHEXT, and a path with spaces and metacharacters starts', async () => {
  const user = scratch()
  const program = user.write('Program Files & (more)/npx.cmd', `#!/bin/sh\nexec "${process.execPath}" "$@"\n`)
  chmodSync(program, 0o755)
  expect(findProgram('npx', dirname(program), '.EXE;.CMD')).toBe(program)
  expect(findProgram('npx', dirname(program))).toBeUndefined()
  const odd = user.write('Program Files & (more)/my server', readFileSync(program))
  chmodSync(odd, 0o755)
  const { launch } = fakeServer(user, 'demo', SPEC)
  expect((await user.cli(['approve', 'demo', '--yes', '--no-sandbox', ...launch.with(1, odd)])).status).toBe(0)
})
