// Starts a program in this platform's sandbox, behind a gate, and ends both together.
import { mkdtempSync, rmdirSync } from 'node:fs'
import type { Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { SandboxLimits } from '../../config/sandbox.ts'
import type { Problem } from '../../protocol/problem.ts'
import { connectProcess, ServerExit, type Program } from '../process.ts'
import type { Listener, Outgoing, Upstream } from '../upstream.ts'
import { checkSandbox } from './check.ts'
import type { Destination } from './destination.ts'
import type { Gate, Opener } from './gate.ts'
import { pastLimit } from './limits.ts'
import { expandHome, orNothing, real } from '../paths.ts'
import type { Mount, Setting } from './view.ts'

export interface Sandboxed {
  readonly program: Program
  readonly setting: Omit<Setting, 'scratch'>
  readonly limits: SandboxLimits
  readonly maxBytes: number
  readonly open: Opener
}

/** How a shell, and bubblewrap, report an end by SIGXCPU. */
const OUT_OF_CPU = 128 + 24
const LONGEST_TIMER_MS = 2 ** 31 - 1

export async function startSandboxed(
  { program, setting, limits, maxBytes, open }: Sandboxed,
  listener: Listener,
): Promise<{ upstream: Upstream; mounts: readonly Mount[] }> {
  // Most servers never connect, and never pay for loading the gate.
  let gate: Promise<Gate> | undefined
  const accept = (client: Socket, to?: Destination): void => {
    client.on('error', () => {})
    gate ??= import('./gate.ts').then(({ Gate }) => new Gate(open))
    void gate.then((opened) => opened.accept(client, to))
  }
  let stoppedFor: Problem | undefined
  let kill = (): void => {}
  const stop = (why: Problem): void => {
    stoppedFor ??= why
    kill()
  }
  const { confine } = process.platform === 'darwin' ? await import('./seatbelt.ts') : await import('./bubblewrap.ts')
  // A real folder, at the same path inside and out, so that a file reported as saved there can be found.
  const scratch = real(mkdtempSync(join(tmpdir(), 'toolward-')))
  const removeIfEmpty = (): void => orNothing(() => rmdirSync(scratch))
  const shipped = Object.entries(setting.sandbox.env ?? {}).map(([name, value]): [string, string] => [
    name,
    expandHome(value, setting.privateHome),
  ])
  const confined = await confine({
    program: {
      ...program,
      // The server would expand a tilde to its private home.
      args: program.args.map((arg) => expandHome(arg)),
      env: { ...program.env, HOME: setting.privateHome, ...Object.fromEntries(shipped), TMPDIR: scratch },
    },
    setting: { ...setting, scratch },
    limits,
    accept,
    stop,
  }).catch((error: unknown) => {
    removeIfEmpty()
    throw error
  })
  const release = (): Promise<void> => confined.release().then(removeIfEmpty)
  const lifetimeMs = Math.min((limits.lifetimeSeconds ?? 0) * 1000, LONGEST_TIMER_MS)
  const lifetime = lifetimeMs ? setTimeout(stop, lifetimeMs, pastLimit('lifetimeSeconds', limits)).unref() : undefined

  let hasSpoken = false
  let finished: Promise<void> | undefined
  const finish = async (error: unknown): Promise<void> => {
    clearTimeout(lifetime)
    void gate?.then((opened) => opened.close())
    await release()
    const status = error instanceof ServerExit ? error.status : undefined
    if (status === OUT_OF_CPU) stoppedFor ??= pastLimit('cpuSeconds', limits)
    // Trying a sandbox first would slow every start, so it is tried only when a start has failed.
    listener.closed(stoppedFor ?? (status && !hasSpoken ? await checkSandbox() : undefined) ?? error)
  }
  const child = await connectProcess(confined.program, maxBytes, {
    ...listener,
    message(text) {
      hasSpoken = true
      listener.message(text)
    },
    closed: (error) => void (finished = finish(error)),
  }).catch(async (error: unknown) => {
    await release()
    throw error
  })
  kill = child.kill
  const send = (message: Outgoing): boolean => {
    const replaced = confined.check?.()
    if (replaced) stop(replaced)
    return replaced ? true : child.send(message)
  }
  return { mounts: confined.mounts, upstream: { ...child, send, close: () => child.close().then(() => finished) } }
}
