// Opens sockets. Which addresses may be opened is decided in network.ts.
import { lookup } from 'node:dns/promises'
import { once } from 'node:events'
import http from 'node:http'
import { connect, isIP, type LookupFunction, type Socket } from 'node:net'
import { unescape } from 'node:querystring'
import { Problem } from '../protocol/problem.ts'
import { bareHost } from './address.ts'

export type Resolve = (host: string) => Promise<string[]>
/** Connects to one of exactly these addresses, with no look-up of its own. */
export type Dial = (addresses: readonly string[], port: number) => Promise<Socket>

const CONNECT_MS = 15_000

export const resolveHost: Resolve = async (host) => (await lookup(host, { all: true })).map(({ address }) => address)

export const dialAddresses: Dial = (addresses, port) => {
  const found = addresses.map((address) => ({ address, family: isIP(address) }))
  const known: LookupFunction = (_host, _options, done) => process.nextTick(done, null, found)
  const socket = connect({ host: 'checked.invalid', port, lookup: known, autoSelectFamily: true, noDelay: true })
  return ready(socket, 'connect')
}

/** The user and password of a URL, as a header's value. A `%` that starts no escape stands for itself. */
export function basicLogin({ username, password }: URL): string {
  return `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString('base64')}`
}

/** Asks a proxy for a tunnel to `host:port`. */
export async function tunnel(proxy: URL, target: string, ca?: string): Promise<Socket> {
  const { request } = proxy.protocol === 'https:' ? await import('node:https') : http
  const asked = request(proxy.origin, {
    method: 'CONNECT',
    path: target,
    headers: { host: target, ...(proxy.username && { 'proxy-authorization': basicLogin(proxy) }) },
    agent: false,
    ca: await authorities(ca),
    servername: serverName(proxy),
    timeout: CONNECT_MS,
  })
  asked.once('timeout', () => asked.destroy(new Error(`the proxy ${proxy.host} did not answer`))).end()
  const [{ statusCode }, socket] = (await once(asked, 'connect')) as [http.IncomingMessage, Socket]
  if (statusCode === 200) return socket.setNoDelay().setTimeout(0)
  socket.destroy()
  const message = `the proxy ${proxy.host} refused ${target} with HTTP ${statusCode}`
  throw new Problem('PROXY_REFUSED', message, "Check the proxy's address, your credentials for it, and its rules.")
}

/** Starts TLS on a socket, and checks the certificate against the URL's host. */
export async function secure(socket: Socket, url: URL, ca?: string): Promise<Socket> {
  const tls = await import('node:tls')
  const options = { socket, host: bareHost(url.hostname), servername: serverName(url), ca: await authorities(ca) }
  return ready(tls.connect(options), 'secureConnect')
}

function serverName(url: URL): string {
  const host = bareHost(url.hostname)
  return isIP(host) ? '' : host
}

async function authorities(extra?: string): Promise<string[] | undefined> {
  return extra === undefined ? undefined : [...(await import('node:tls')).rootCertificates, extra]
}

async function ready(socket: Socket, event: string): Promise<Socket> {
  const timer = setTimeout(() => socket.destroy(new Error('the connection timed out')), CONNECT_MS)
  await once(socket, event).finally(() => clearTimeout(timer))
  return socket
}
