// The system folder exists only in a mount namespace of the test's own, where the test's user counts as root.
import { execFile, execFileSync } from 'node:child_process'
import { chmodSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { mocked } from '../remote/mock-issuer.ts'
import { eventually } from '../support/host.ts'
import { CLI, needs } from '../support/scratch.ts'
import { tool } from '../support/server.ts'
import { note, person, read, serversIn } from './support.ts'

function laptop(context, policy?) {
  needs(context, 'bwrap')
  const user = person()
  const folder = join(user.dir, 'managed')
  mkdirSync(folder, { mode: 0o755 })
  const administer = (name, content) => chmodSync(user.write(join(folder, name), content), 0o644)
  if (policy) administer('toolward.yaml', policy)
  const etc = ['passwd', 'group', 'hosts', 'ld.so.cache', 'alternatives'].flatMap((name) => [
    '--ro-bind-try',
    `/etc/${name}`,
    `/etc/${name}`,
  ])
  const namespace = [
    '--unshare-user',
    '--uid',
    '0',
    '--dev-bind',
    '/',
    '/',
    '--tmpfs',
    '/etc',
    ...etc,
    '--ro-bind',
    folder,
    '/etc/toolward',
  ]
  const inside = (args) => [...namespace, '--die-with-parent', process.execPath, CLI, ...args]
  const cli = (args) =>
    new Promise((done) =>
      execFile('bwrap', inside(args), { env: user.env, cwd: user.dir }, (error, stdout, stderr) =>
        done({ status: error?.code ?? 0, stdout, stderr }),
      ),
    )
  const notes = user.install('notes')
  const host = (env = {}) =>
    user.start({ command: 'bwrap', args: inside(['run', 'notes', ...notes.launch]), env: { ...user.env, ...env } })
  /** Approves the server in another Toolward folder, and ships that lock. */
  const preApprove = async () => {
    const TOOLWARD_HOME = join(user.dir, 'administrator')
    await notes.approve(undefined, { env: { TOOLWARD_HOME } })
    administer('toolward.lock', read(join(TOOLWARD_HOME, 'toolward.lock')))
  }
  return { user, folder, administer, notes, inside, cli, host, preApprove }
}

test("the administrator's approvals hold in any Toolward folder, and protect wraps them unasked", async (context) => {
  const { user, notes, cli, host, preApprove } = laptop(context)
  await preApprove()
  expect(await note(await host({ TOOLWARD_HOME: join(user.dir, 'elsewhere') }))).toBe('a note')
  const path = user.cursor({ notes: notes.entry })
  expect((await cli(['protect', '--yes'])).status).toBe(0)
  expect(serversIn(path).notes.args).toContain('run')
  expect(JSON.parse((await cli(['status', '--json'])).stdout).managed.files).toEqual(['/etc/toolward/toolward.lock'])
})

test("a user can neither re-pin nor revoke the administrator's server, and can approve their own", async (context) => {
  const { user, notes, cli, host, preApprove } = laptop(context)
  await preApprove()
  notes.change({ tools: [tool('get_note', 'Now does more.')] })
  for (const args of [
    ['approve', 'notes', '--yes', ...notes.launch],
    ['revoke', 'notes'],
  ])
    expect(await cli(args)).toMatchObject({ status: 1, stderr: expect.stringContaining('administrator') })
  expect((await cli(['revoke', 'misspelt'])).status).toBe(2)
  // Nor does a lock that was written some other way count.
  await notes.approve()
  expect(await note(await host())).toContain('withheld')
  expect((await cli(['approve', 'mine', '--yes', '--no-sandbox', ...user.install('mine').launch])).status).toBe(0)
})

test('a user signs in to a server that the administrator approved without signing in', async (context) => {
  const { user, administer, cli } = laptop(context)
  const { server, user: administrator } = await mocked()
  server.scopesFor = (message) => (message?.method === 'tools/call' ? ['read'] : undefined)
  await administrator.approve()
  administer('toolward.lock', read(administrator.lockPath))
  const { env, tabs } = administrator.browser()
  Object.assign(user.env, env)
  const login = cli(['login', 'notes'])
  await eventually(tabs).toHaveLength(1)
  await fetch(tabs()[0])
  expect(await login).toMatchObject({ status: 0 })
})

test('a user can tighten the policy, and cannot loosen it', async (context) => {
  const { user, notes, host, preApprove } = laptop(context, { rules: [{ tool: 'get_secret', action: 'deny' }] })
  notes.change({ tools: [tool('get_note'), tool('get_secret')] })
  await preApprove()
  user.configure({ reportOnly: true, rules: [{ action: 'allow' }] })
  const client = await host()
  expect((await client.callTool({ name: 'get_secret' })).isError).toBe(true)
  expect(await note(client)).toBe('a note')
  user.configure({ rules: [{ tool: 'get_note', action: 'deny' }] })
  expect(await note(client)).not.toBe('a note')
  expect(notes.calls()).toEqual(['get_note'])
})

test.for([
  ['yes', ['protect', '--yes']],
  ['unsandboxed', ['protect', '--yes', '--no-sandbox']],
])('forbidding %s stops %j before anything starts', async ([forbidden, args], context) => {
  const { user, notes, cli } = laptop(context, { forbid: [forbidden] })
  user.cursor({ notes: notes.entry })
  for (const words of [args, ['approve', 'notes', args.slice(1), notes.launch].flat()])
    expect(await cli(words)).toMatchObject({ status: 1, stderr: expect.stringContaining('policy forbids') })
  expect(notes.lines()).toEqual([])
})

test('forbidding yes leaves granting to a person at a terminal', async (context) => {
  const { user, notes, administer, cli, inside } = laptop(context, { forbid: ['waivers'] })
  await notes.approve()
  const grant = (risk) => ['grants', 'add', 'notes', '--class', risk]
  const granted = async () => JSON.parse((await cli(['grants', '--json'])).stdout).length
  expect((await cli(grant('write'))).status).toBe(0)

  administer('toolward.yaml', { forbid: ['yes'] })
  expect(await cli(grant('send'))).toMatchObject({ status: 1, stderr: expect.stringContaining('policy forbids') })
  expect(await granted()).toBe(1)

  needs(context, 'script')
  const line = ['bwrap', ...inside(grant('send'))].map((word) => `'${word}'`).join(' ')
  execFileSync('script', ['-qec', line, '/dev/null'], { env: user.env })
  expect(await granted()).toBe(2)
})

test.for(['unsandboxed', 'waivers'])(
  "forbidding %s voids a user's earlier approval that needs it",
  async (forbidden, context) => {
    const { user, notes, host } = laptop(context, { forbid: [forbidden] })
    await notes.approve()
    if (forbidden === 'waivers') expect(await note(await host())).toBe('a note')
    const lock = user.lock()
    lock.servers.notes[0].pins[0].waived = ['hidden.text']
    user.write(user.lockPath, lock)
    await expect(host()).rejects.toThrow(/not approved/)
  },
)

test("forbidding report-only keeps the user's own rules in force", async (context) => {
  const { user, notes, host } = laptop(context, { forbid: ['report-only'] })
  await notes.approve()
  user.configure({ reportOnly: true, rules: [{ action: 'deny' }] })
  await note(await host())
  expect(notes.calls()).toEqual([])
})

test('a folder that others can write to stops everything', async (context) => {
  const { folder, host, preApprove } = laptop(context)
  await preApprove()
  chmodSync(folder, 0o777)
  await expect(host()).rejects.toThrow(/can be changed by users other than root/)
})
