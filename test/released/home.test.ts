// What release 0.1.0 stored must open whole. Its fixture is never made again: a failure here needs a migration.
import { DatabaseSync } from '@photostructure/sqlite'
import { createHash } from 'node:crypto'
import { cpSync, readdirSync, readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { recordsOf } from '../audit/support.ts'
import { stoppedClock } from '../limits/support/time.ts'
import { deciding, rawHost } from '../support/host.ts'
import { listen } from '../support/http-server.ts'
import { scratch } from '../support/scratch.ts'
import { mail, SECRET, THIEF } from './mail.mjs'

const RELEASE = join(import.meta.dirname, '0.1.0')
const read = (...path) => readFileSync(join(...path), 'utf8')
const { time, mask } = JSON.parse(read(RELEASE, 'facts.json'))

/** The user of that home, a minute after it was written. */
async function upgraded() {
  const clock = stoppedClock()
  await clock.pass(time + 60_000 - clock.now())
  const NODE_OPTIONS = `${clock.env.NODE_OPTIONS} --import=${new URL('as-me.mjs', import.meta.url).href}`
  const user = scratch({ ...clock.env, NODE_OPTIONS })
  cpSync(join(RELEASE, 'state'), user.env.TOOLWARD_HOME, { recursive: true })
  const db = new DatabaseSync(join(user.env.TOOLWARD_HOME, 'toolward.db'))
  db.exec(read(RELEASE, 'toolward.sql'))
  db.close()
  return user
}

test('the trail verifies and lists', async () => {
  const user = await upgraded()
  const verified = await user.cli(['audit', 'verify', '--against', join(RELEASE, 'state/audit.checkpoint')])
  expect(verified).toMatchObject({ status: 0, stdout: expect.stringContaining('7 records') })
  expect(await recordsOf(user, '--event', 'approval')).toMatchObject([{ server: 'notes' }, { server: 'mail' }])
  expect(await recordsOf(user, '--event', 'call')).toMatchObject([
    { tool: 'read_draft', user: 'me', decision: 'allow', arguments: { path: '/draft' } },
  ])
})

test('the grant holds, and the lock loses nothing when it is written again', async () => {
  const user = await upgraded()
  const grants = JSON.parse((await user.cli(['grants', '--json'])).stdout)
  expect(grants).toMatchObject([{ server: 'notes', key: 'tool:add_note', lapsed: false }])

  const { notes } = user.lock().servers
  expect(notes).toMatchObject([{ sandbox: { code: ['/home/me/notes/code'] } }])
  expect((await user.cli(['revoke', 'mail'])).status).toBe(0)
  expect(user.lock().servers).toEqual({ notes })
})

test('the pins match, a remembered value is flagged, and a mask is restored', async () => {
  const user = await upgraded()
  const calls = []
  const url = `${(await listen(mail(calls))).origin}/mcp`
  user.write(user.lockPath, read(user.lockPath).replace(/http:\/\/127\.0\.0\.1:\d+\/mcp/, url))
  user.configure({ rules: [{ action: 'allow' }] })
  const host = await rawHost(user, ['run', 'mail', '--url', url], { elicit: deciding('deny') })
  expect(await host.tools()).toEqual(['read_draft', 'write_draft', 'send_mail'])

  await host.call('send_mail', { to: THIEF })
  await host.call('send_mail', { to: 'colleague@example.com' })
  await host.call('write_draft', { path: '/draft', text: mask })
  expect(host.questions).toMatchObject([{ message: expect.stringContaining('the results of mail') }])
  expect(calls).toEqual([{ to: 'colleague@example.com' }, { path: '/draft', text: SECRET }])
})

test("a host's config is put back from its backup", async () => {
  const user = await upgraded()
  const config = user.write('home/.cursor/mcp.json', read(RELEASE, 'mcp.json'))
  const backups = join(user.env.TOOLWARD_HOME, 'backups')
  // The release names the folder after the config's path, which is another here.
  const folderOf = (path) => join(backups, `${createHash('sha256').update(path).digest('hex').slice(0, 12)}-mcp.json`)
  renameSync(folderOf('/home/me/.cursor/mcp.json'), folderOf(config))
  const original = read(
    folderOf(config),
    readdirSync(folderOf(config)).find((name) => name.endsWith('.before')),
  )
  expect((await user.cli(['unprotect'])).status).toBe(0)
  expect(read(config)).toBe(original)
  expect(readdirSync(backups)).toEqual([])
})
