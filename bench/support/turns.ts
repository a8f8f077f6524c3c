// A direct connection, the bare relay and Toolward, before one server. They take turns, call by call.
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { CLI, ENV, median, toolward, type Host } from './host.ts'
import { prose } from './prose.ts'

type Caller = Pick<Host, 'request'>

/** Together these stay under the default rate limit. */
const SIZES = [
  ['200 B', 200, 3600],
  ['10 kB', 10_000, 1200],
  ['64 kB', 64_000, 300],
  ['1 MB', 1_000_000, 45],
] as const

export const HEADING = `Node ${process.versions.node}\n\n| Added to a direct connection | Bare relay | Toolward | Ratio |\n|---|---|---|---|`

/** The three commands, for a server that serves slices of this file. */
export function armsFor(file: string): string[][] {
  const direct = [process.execPath, join(import.meta.dirname, 'server.mjs'), file]
  toolward('approve', 'bench', '--yes', '--no-sandbox', '--', ...direct)
  // Reading further certificates would slow every start of Node alike, and flatter the ratio.
  delete ENV.NODE_EXTRA_CA_CERTS
  const relay = [process.execPath, join(import.meta.dirname, 'relay.mjs'), ...direct]
  return [direct, relay, [...CLI, 'run', 'bench', '--', ...direct]]
}

/** Each host's median, in microseconds. The first third of the calls is not counted. */
export async function byTurns(
  hosts: readonly Caller[],
  calls: readonly { size: number }[],
  pauseMs = 0,
): Promise<number[]> {
  const times = hosts.map((): number[] => [])
  for (const [call, args] of calls.entries()) {
    for (let turn = 0; turn < hosts.length; turn++) {
      const index = (call + turn) % hosts.length
      const since = performance.now()
      const answer = await hosts[index]!.request('tools/call', { name: 'read_text_0', arguments: args })
      if (call >= calls.length / 3) times[index]!.push(1000 * (performance.now() - since))
      if (Buffer.byteLength(answer) < args.size || answer.includes('"isError"'))
        throw new Error(`a call failed: ${answer.slice(0, 300)}`)
      if (pauseMs > 0) await sleep(pauseMs)
    }
  }
  return times.map(median)
}

/** Enough for every result of `timeSizes` to be new. */
export function sizedText(): string {
  return prose(SIZES.reduce((sum, [, size, calls]) => sum + size * calls, 0))
}

export async function timeSizes(hosts: readonly Caller[]): Promise<void> {
  let end = 0
  for (const [name, size, length] of SIZES) {
    const calls = Array.from({ length }, () => ({ from: (end += size) - size, size }))
    row(`${name} result`, await byTurns(hosts, calls), 'µs')
  }
}

export function row(name: string, [base = 0, bare = 0, ours = 0]: readonly number[], unit: string): void {
  const shown = (value: number): string => `${value.toFixed(value < 10 ? 1 : 0)} ${unit}`
  const ratio = ((ours - base) / (bare - base)).toFixed(2)
  console.log(`| ${name} | ${shown(bare - base)} | ${shown(ours - base)} | ${ratio}× |`)
}
