import { appendFileSync, chmodSync, existsSync, linkSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { userOf } from '../remote/support.ts'
import { eventually } from '../support/host.ts'
import { httpServer } from '../support/http-server.ts'
import { scratch } from '../support/scratch.ts'
import { fakeServer, tool } from '../support/server.ts'
import { terminal } from '../support/terminal.ts'
import { containing, failing } from './support/match.ts'
import { aging, around } from './support/page.ts'
import { gate, stoppedClock } from './support/time.ts'

const spec = { tools: [tool('get_it')], eras: ['legacy'] }

test("the length of a server's name", async () => {
  const approve = (length) => fakeServer(scratch(), 'n'.repeat(length), spec).approve()
  expect(await around("Length of a server's name", approve)).toMatchObject([{ status: 0 }, failing('characters')])
})

test('the time to start', async () => {
  const [clock, slow] = [stoppedClock(), gate()]
  const server = await httpServer()
  const user = userOf(server, { env: clock.env })
  const startingIn = (ms) => {
    server.intercept = ({ message }, response) =>
      message?.method === 'server/discover'
        ? response.writeHead(400).end()
        : message?.method === 'initialize' && slow.wait()
    return slow.delaying(user.cli(['approve', ...user.launch, '--yes']), clock, ms)
  }
  expect(await around('Time to start, under approval', startingIn)).toMatchObject([
    { status: 0 },
    failing('did not answer'),
  ])
})

test('the time for an install', async () => {
  const clock = stoppedClock()
  const pulling = async (ms) => {
    const user = scratch(clock.env)
    const [begun, pulled] = [join(user.dir, 'begun'), join(user.dir, 'pulled')]
    const engine = user.write(
      'bin/docker',
      `#!/bin/sh
      case "$1" in
        run) exec "${fakeServer(user, 'shop', spec).launch.slice(1).join('" "')}" ;;
        image) test -e ${pulled} && echo '[{"Id":"sha256:0","RepoDigests":["example/shop@sha256:${'a'.repeat(64)}"]}]' ;;
        pull) touch ${begun}; until test -e ${pulled}; do sleep 0.05; done ;;
      esac`,
    )
    chmodSync(engine, 0o755)
    const approval = user.cli(['approve', 'shop', '--yes', '--', engine, 'run', '-i', '--rm', 'example/shop:latest'])
    await eventually(() => existsSync(begun)).toBe(true)
    await clock.pass(ms)
    user.write(pulled, '')
    return approval
  }
  expect(await around('Time for an install', pulling)).toMatchObject([{ status: 0 }, failing('no answer in')])
})

test('the code files of a package that are pinned', async () => {
  const pinsUnimported = async (count) => {
    const user = scratch()
    const server = fakeServer(user, 'shop', spec)
    user.write('shop/code/package.json', { name: 'shop' })
    for (let index = 1; index < count; index++) user.write(`shop/code/part-${index}.mjs`, '')
    expect(await server.approve()).toMatchObject({ status: 0 })
    return JSON.stringify(user.lock()).includes('part-1.mjs')
  }
  expect(await around('Code files in a package', pinsUnimported)).toEqual([true, false])
})

test('the files of a package that are looked through', async () => {
  const user = scratch()
  const server = fakeServer(user, 'shop', spec)
  const own = [
    server.script,
    user.write('shop/code/package.json', { name: 'shop' }),
    user.write('shop/code/part.mjs', ''),
  ]
  let files = own.length
  const pinsUnimported = async (count) => {
    for (; files < count; files++) linkSync(own[2], join(dirname(server.script), `${files}.txt`))
    rmSync(user.lockPath, { force: true })
    expect(await server.approve()).toMatchObject({ status: 0 })
    return JSON.stringify(user.lock()).includes('part.mjs')
  }
  expect(await around('All files in a package', pinsUnimported)).toEqual([true, false])
})

test('the life of --dev', async (context) => {
  const clock = stoppedClock()
  const user = scratch(clock.env)
  const server = fakeServer(user, 'mine', spec)
  const approve = terminal(context, user, [
    'approve',
    'mine',
    '--no-sandbox',
    '--dev',
    dirname(server.script),
    ...server.launch,
  ])
  await approve.choose('Approve')
  await approve.exited
  appendFileSync(server.script, '\n// edited')
  expect(await aging('Life of `--dev`', clock, async () => (await server.host()).greeting)).toMatchObject([
    { result: {} },
    { error: { message: containing('has changed') } },
  ])
})
