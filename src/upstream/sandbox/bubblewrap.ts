// The Linux sandbox: new namespaces, a root that holds only what was granted, and a network that leads nowhere.
import type { ChildProcess } from 'node:child_process'
import { Server } from 'node:net'
import { homedir } from 'node:os'
import { dirname, join, relative } from 'node:path'
import type { Readable, Writable } from 'node:stream'
import { pathToFileURL } from 'node:url'
import { pathsOf } from '../../pins/sandbox.ts'
import { Problem } from '../../protocol/problem.ts'
import type { Program } from '../process.ts'
import { ISOLATION, sandboxProgram } from './check.ts'
import { MAX_CONNECTIONS, proxyVariables, type Confined, type Confinement } from './confine.ts'
import { isAddress, isLocalhost, parseDestination, type Destination } from './destination.ts'
import { GATE } from './gate-address.ts'
import { userHomes } from './guarded.ts'
import { coverInherited } from './inherited.ts'
import { kernelLimits, watchUsage } from './limits.ts'
import { tendLoneFiles } from './lone-files.ts'
import { mountOptions } from './mount-options.ts'
import { isWithin, real } from '../paths.ts'
import { coverSockets } from './sockets.ts'
import { withStandIns } from './stand-ins.ts'
import { accessAt, planView, type Mount, type Setting } from './view.ts'

interface Listening {
  readonly host: string
  readonly port: number
  readonly to?: Destination
}

// After the standard three: the channel for listeners, our options, the hosts file, and bubblewrap's report.
const [OPTIONS_FD, HOSTS_FD, INFO_FD] = [4, 5, 6]
const FIRST_UNPRIVILEGED_PORT = 1024

// The script is fixed, and all that varies is an argument. The links make `~/NAME` lead to a granted NAME of the real
// home. They are made in here because the private home is the server's, and may hold links that lead anywhere.
const PRELUDE = `/usr/bin/env -i NODE_CHANNEL_FD=3 "$1" "$2" "$3" </dev/null >&2 || exit 125
exec 3>&-
shift 3
while [ "$1" != -- ]; do
  [ -e "$2" ] || { mkdir -p "\${2%/*}" && ln -sfn "$1" "$2"; }
  shift 2
done
shift
exec "$@"`

export async function confine({ program, setting, limits, accept, stop }: Confinement): Promise<Confined> {
  const bwrap = sandboxProgram()
  const holdsHome = userHomes().some((home) => setting.sandbox.write.some((path) => isWithin(path, home)))
  const planned = planView(setting)
  // Only a mount inside a writable part of the home can rest on a stand-in, ours or another sandbox's.
  const needsKeeper = holdsHome && planned.some((mount) => isOnWritable(planned, mount, setting))
  const { mounts: view, release } = needsKeeper
    ? await withStandIns(setting.stateDir, () => planView(setting))
    : { mounts: planned, release: async () => {} }
  const files = tendLoneFiles(view, setting)
  const mounts = [...files.mounts, ...coverSockets(view, setting)]

  const listeners = listenersFor(setting.sandbox.hosts)
  const options = [...ISOLATION, ...mountOptions(mounts, program, setting, HOSTS_FD), ...environmentOptions(program)]
  const servers: Server[] = []
  let stopWatching = (): void => {}
  const started = (child: ChildProcess): void => {
    const pipe = (fd: number): Writable & Readable => child.stdio.at(fd)?.on('error', () => {}) as Writable & Readable
    // On a pipe, secrets stay out of the process list, and LD_PRELOAD cannot act on bubblewrap itself.
    pipe(OPTIONS_FD).end(options.map((word) => `${word}\0`).join(''))
    pipe(HOSTS_FD).end(hostsFile(listeners))
    pipe(INFO_FD).once('data', (report: Buffer) => {
      stopWatching = watchUsage(Number(/"child-pid": (\d+)/.exec(report.toString())?.[1]), limits, stop)
    })
    child.on('message', (index, server) => {
      if (!(server instanceof Server)) return
      files.mounted()
      server.maxConnections = MAX_CONNECTIONS
      servers.push(server.on('connection', (client) => accept(client, listeners[Number(index)]?.to)))
    })
  }
  const listen = [process.execPath, join(import.meta.dirname, 'listen.mjs'), JSON.stringify(listeners)]
  const inside = [
    ...listen,
    ...homeLinks(mounts, setting),
    '--',
    ...kernelLimits(limits),
    program.command,
    ...program.args,
  ]
  return {
    mounts,
    program: {
      command: bwrap,
      args: ['--args', `${OPTIONS_FD}`, '--info-fd', `${INFO_FD}`, '/bin/sh', '-c', PRELUDE, 'toolward', ...inside],
      env: {},
      supervisor: { stdio: ['ipc', 'pipe', 'pipe', 'pipe', ...coverInherited(INFO_FD + 1)], started },
    },
    check: files.check,
    release() {
      files.release()
      stopWatching()
      for (const server of servers) server.close()
      return release()
    },
  }
}

function isOnWritable(mounts: readonly Mount[], { path, access }: Mount, { stateDir }: Setting): boolean {
  return access !== 'write' && !isWithin(path, stateDir) && accessAt(mounts, dirname(path)) === 'write'
}

function environmentOptions({ env }: Program): string[] {
  const redirect = `--import=${pathToFileURL(join(import.meta.dirname, 'redirect.mjs')).href}`
  const NODE_OPTIONS = `${redirect} ${env.NODE_OPTIONS ?? ''}`.trim()
  const variables = Object.entries({ ...env, ...proxyVariables(GATE.port), NODE_OPTIONS })
  const broken = variables.find((pair) => pair.join().includes('\0'))
  if (broken) throw new Problem('BAD_VARIABLE', `the value of ${broken[0]} holds a NUL`, 'Set it to plain text.')
  return [
    ...['NODE_CHANNEL_FD', 'NODE_CHANNEL_SERIALIZATION_MODE'].flatMap((name) => ['--unsetenv', name]),
    ...variables.flatMap((pair) => ['--setenv', ...pair]),
  ]
}

/** Pairs of a granted place in the real home and the same place in the private one. */
function homeLinks(mounts: readonly Mount[], { sandbox, privateHome }: Setting): string[] {
  const home = real(homedir())
  return pathsOf(sandbox)
    .filter((path) => path !== home && isWithin(path, home) && accessAt(mounts, real(path)) !== 'none')
    .toSorted()
    .flatMap((path) => [path, join(privateHome, relative(home, path))])
}

/** The gate, and a listener in the place of each granted host and port, for clients that use no proxy. */
function listenersFor(grants: readonly string[]): Listening[] {
  const direct = grants.flatMap((grant): Listening[] => {
    const to = parseDestination(grant)
    if (to?.port === undefined || to.port < FIRST_UNPRIVILEGED_PORT || to.port === GATE.port) return []
    if (isLocalhost(to.host)) return [{ host: GATE.host, port: to.port, to: { ...to, host: 'localhost' } }]
    if (isAddress(to.host)) return to.host.startsWith('127.') ? [{ host: to.host, port: to.port, to }] : []
    const first = grants.findIndex((other) => parseDestination(other)?.host === to.host)
    return [{ host: `127.2.${Math.floor(first / 250)}.${(first % 250) + 1}`, port: to.port, to }]
  })
  const distinct = new Map(direct.map((listener) => [`${listener.host}:${listener.port}`, listener]))
  return [{ host: '0.0.0.0', port: GATE.port }, ...distinct.values()]
}

function hostsFile(listeners: readonly Listening[]): string {
  const named = listeners.flatMap(({ host, to }) => (to && !isAddress(to.host) ? `${host} ${to.host}\n` : []))
  return [...new Set(['127.0.0.1 localhost\n', ...named])].join('')
}
