import { once } from 'node:events'
import { readFileSync, renameSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { times } from '../audit/support.ts'
import { eventually, rawHost, textOf } from '../support/host.ts'
import { needs, scratch } from '../support/scratch.ts'
import { waiting } from '../support/server.ts'
import { containing, failing } from './support/match.ts'
import { around, limit, lowered } from './support/page.ts'
import { stoppedClock } from './support/time.ts'

function worker(context) {
  context.skip(process.platform !== 'linux', 'needs Linux')
  needs(context, 'bwrap')
  const user = scratch()
  const script = user.write('code/worker.mjs', readFileSync(join(import.meta.dirname, 'support/worker.mjs')))
  return { user, launch: ['--', process.execPath, script] }
}

async function installed(context, ...flags: string[]) {
  const { user, launch } = worker(context)
  expect(await user.cli(['approve', 'worker', '--yes', ...flags, ...launch])).toMatchObject({ status: 0 })
  const start = async (config = {}, env = {}) => {
    user.configure({ rules: [{ action: 'allow' }], ...config })
    const host = await rawHost(user, ['run', 'worker', ...launch], { env })
    // A server that is ended may take the link with it before a call is read.
    return (step, amount?) => host.call('get_0', { step, amount }).then(textOf, String)
  }
  return { user, start }
}

test("a server's memory, processes, processor time and life", async (context) => {
  const { start } = await installed(context)
  const filling = await start(lowered('Memory of a server', 128, 'worker'))
  expect([await filling('fill', 120), await filling('fill', 136)]).toEqual(['done', containing('memoryMb: 128')])

  const forking = await start(lowered('Processes and threads of a server', 24, 'worker'))
  // For any user but root, the kernel refuses the process before the sandbox sees it.
  const refusal = expect.stringMatching(/processes: 24|EAGAIN/)
  expect([await forking('fork', 24), await forking('fork', 25)]).toEqual(['done', refusal])

  const spinning = await start(lowered('Processor time of a process', 1, 'worker'))
  expect([await spinning('spin', 0.8), await spinning('spin', 1.2)]).toEqual(['done', containing('cpuSeconds: 1')])

  const clock = stoppedClock()
  const living = await start(lowered('Life of a server', 30, 'worker'), clock.env)
  await clock.pass(29_000)
  expect(await living('rest')).toBe('done')
  await clock.pass(2000)
  expect(await living('rest')).toContain('lifetimeSeconds: 30')
})

test('connections out of a sandbox, and the refusals that are offered', async (context) => {
  const server = createServer((socket) => socket.on('error', () => {}).write('hello')).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close())
  const { port } = server.address()
  const { user, start } = await installed(context, '--allow-host', `127.0.0.1:${port}`)
  const step = await start()
  expect(await around('Connections out of a sandbox', (total) => step('connect', [port, total]))).toEqual([
    'done',
    expect.stringMatching(/closed|ECONNRESET/),
  ])

  let tried = 0
  const offered = async (count) => {
    const files = times(count - tried, () => user.write(`reports/${tried++}/figures.txt`, ''))
    await Promise.all(files.map((file) => step('read', file)))
    return (await waiting(user)).length
  }
  const most = limit('Refusals offered in `review`')
  expect(await around('Refusals offered in `review`', offered)).toEqual([most, most])
})

test('the tools that a trial calls', async (context) => {
  const { user, launch } = worker(context)
  const trying = async (tools) => (await user.cli(['try', 'worker', ...launch, String(tools)])).stdout
  const called = containing(`${limit('Tools that `try` calls')} tools`)
  const [all, some] = await around('Tools that `try` calls', trying)
  expect([all, some]).toEqual([called, called])
  expect(all).not.toContain('not called')
  expect(some).toMatch(/not called +│ 1 tool, past the limit of 200/)
})

test('the projects that are shielded in a granted folder', async (context) => {
  const { user, launch } = worker(context)
  const most = limit('Projects in a granted folder')
  const configs = times(most, (index) => user.write(`work/${index}/.mcp.json`, 'private'))
  for (const index of times(most, String)) user.write(`work/${index}/.git/config`, '')
  const plain = user.write('work/no-project/notes.txt', 'open')
  const approve = (name) => user.cli(['approve', name, '--yes', '--write', join(user.dir, 'work'), ...launch])
  expect(await approve('worker')).toMatchObject({ status: 0 })
  const host = await rawHost(user, ['run', 'worker', ...launch])
  const read = async (file) => textOf(await host.call('get_0', { step: 'read', amount: file }))
  expect(await read(configs.at(-1))).not.toContain('private')
  expect(await read(plain)).toBe('open')

  user.write('work/one-more/.git/config', '')
  expect(await approve('other')).toMatchObject(failing(`over ${most} projects`))
})

test('the size of a lone file whose replacement is followed', async (context) => {
  const { user, launch } = worker(context)
  const files = await around('Size of a file granted alone', (size) =>
    user.write(`${size}/data.txt`, Buffer.alloc(size)),
  )
  const flags = files.flatMap((file) => ['--read', file])
  expect(await user.cli(['approve', 'worker', '--yes', ...flags, ...launch])).toMatchObject({ status: 0 })
  const host = await rawHost(user, ['run', 'worker', ...launch])
  for (const file of files) renameSync(user.write(`${file}.new`, 'replaced'), file)
  const isReplaced = async (file) => textOf(await host.call('get_0', { step: 'read', amount: file })) === 'replaced'
  await eventually(() => isReplaced(files[0])).toBe(true)
  expect(await isReplaced(files[1])).toBe(false)
})
