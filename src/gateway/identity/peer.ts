// Loopback is open to every account of a machine. Linux says which of them a connection belongs to.
import ipaddr from 'ipaddr.js'
import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import type { Socket } from 'node:net'
import { endianness, release } from 'node:os'
import { hasCode } from '../../protocol/problem.ts'

type Ends = Pick<Socket, 'localAddress' | 'localPort' | 'remoteAddress' | 'remotePort'>

/** Under WSL the peer may be a Windows program, which no table lists. */
const CAN_TELL = existsSync('/proc/net/tcp') && !/microsoft/i.test(release())
const ROOT = 0

const ours = new WeakSet<Socket>()

/** Whether the peer runs as someone other than us or root, where the system can tell. */
export async function isOtherAccount(socket: Socket): Promise<boolean> {
  if (!CAN_TELL || ours.has(socket)) return false
  const tables = await Promise.all(['tcp', 'tcp6'].map(readTable))
  const account = peerAccount(tables.join('\n'), socket)
  if (account !== ROOT && account !== process.geteuid?.()) return true
  ours.add(socket)
  return false
}

/** The owner of the far end, by the rows of /proc/net/tcp. */
export function peerAccount(
  table: string,
  { localAddress, localPort, remoteAddress, remotePort }: Ends,
): number | undefined {
  for (const row of table.split('\n')) {
    const [, from = '', to = '', , , , , uid, , inode] = row.trim().split(/\s+/)
    // A socket that was closed has no inode, and is listed as root's.
    if (inode !== '0' && isAt(from, remoteAddress, remotePort) && isAt(to, localAddress, localPort)) return Number(uid)
  }
  return undefined
}

function isAt(listed: string, address?: string, port?: number): boolean {
  const [words = '', digits = ''] = listed.split(':')
  if (address === undefined || parseInt(digits, 16) !== port) return false
  const bytes = Buffer.from(words, 'hex')
  if (endianness() === 'LE') bytes.swap32()
  return String(ipaddr.process(String(ipaddr.fromByteArray([...bytes])))) === String(ipaddr.process(address))
}

function readTable(name: string): Promise<string> {
  return readFile(`/proc/net/${name}`, 'latin1').catch((error: unknown) => {
    // IPv6 may be switched off.
    if (hasCode(error, 'ENOENT')) return ''
    throw error
  })
}
