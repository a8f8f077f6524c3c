import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { peerAccount } from '../../src/gateway/identity/peer.ts'
import { httpServer } from '../support/http-server.ts'
import { scratch } from '../support/scratch.ts'
import { approve, serve } from './support.ts'

const ENDS = { localAddress: '127.0.0.1', localPort: 0x2268, remoteAddress: '127.0.0.1', remotePort: 0xc008 }
const MAPPED = '0000000000000000FFFF00000100007F'
const NOBODY = 65_534
const row = (from, to, uid, inode = 314) =>
  `  1: ${from} ${to} 01 00000000:00000000 00:00000000 00000000  ${uid}  0 ${inode} 1`

test.each([
  ['an open socket', row('0100007F:C008', '0100007F:2268', 1001), 1001],
  ['an IPv6 socket that speaks IPv4', row(`${MAPPED}:C008`, `${MAPPED}:2268`, 1001), 1001],
  ['our own end', row('0100007F:2268', '0100007F:C008', 1000), undefined],
  ['the same port of another address', row('0200007F:C008', '0100007F:2268', 1000), undefined],
  ['a socket that was closed', row('0100007F:C008', '0100007F:2268', 0, 0), undefined],
])('the account behind %s', (_story, listed, account) => {
  expect(peerAccount(`  sl  local_address rem_address   st\n${listed}\n`, ENDS)).toBe(account)
})

test('without an issuer, another account of the machine is served only with the token', async (context) => {
  context.skip(process.platform !== 'linux' || process.getuid?.() !== 0, 'needs root on Linux, to be someone else')
  const user = scratch({ LOCAL_TOKEN: 'a-fake-local-token' })
  const servers = { notes: { url: (await httpServer()).url } }
  user.configure({ servers })
  await approve(user, 'notes')
  const statusFor = (uid, { url }) => {
    const headers = { authorization: 'Bearer a-fake-local-token' }
    const script = `fetch('${url}/mcp/notes', ${JSON.stringify({ headers })}).then(({ status }) => console.log(status))`
    return Number(spawnSync(process.execPath, ['-e', script], { uid, cwd: '/', env: {}, encoding: 'utf8' }).stdout)
  }
  // A GET that gets past the door is told to use POST.
  const open = await serve(user)
  expect([statusFor(0, open), statusFor(NOBODY, open)]).toEqual([405, 403])
  user.configure({ servers, serve: { tokenEnv: 'LOCAL_TOKEN' } })
  expect(statusFor(NOBODY, await serve(user))).toBe(405)
})
