// Runs a package manager or a container engine, which knows the user's registries and sign-ins better than we could.
import spawn from 'cross-spawn'
import type { ChildProcessWithoutNullStreams } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { text } from 'node:stream/consumers'
import type { LocalStart } from '../../pins/launch.ts'
import { explain, Problem } from '../../protocol/problem.ts'
import { childEnvironment } from '../environment.ts'

export const INSTALL_MS = 15 * 60_000
export const LOOKUP_MS = 20_000
const SETTING = /^(npm_|uv_|pip_|docker_|container_|ssl_cert_)|_proxy$|^node_(auth_token|extra_ca_certs)$/i

interface Invocation {
  readonly cwd?: string
  readonly input?: string
  readonly timeout?: number
  readonly env?: Readonly<Record<string, string | undefined>>
  /** Exit statuses that still come with an answer. */
  readonly answers?: readonly number[]
}

/** The launch's variables that configure a package manager. The server's own secrets are not among them. */
export function managerSettings(start: LocalStart): Record<string, string> {
  return Object.fromEntries(Object.entries(start.env).filter(([name]) => SETTING.test(name)))
}

/** The copy of a program that sits beside the launch's own, as npm does beside npx. */
export function beside(start: LocalStart, program: string): string | undefined {
  return ['', '.exe', '.cmd'].map((ending) => join(dirname(start.command), program + ending)).findLast(existsSync)
}

export async function runManager(
  start: LocalStart,
  program: string,
  args: readonly string[],
  { cwd, input, timeout = INSTALL_MS, env, answers = [0] }: Invocation = {},
): Promise<string> {
  const child = spawn(beside(start, program) ?? program, [...args], {
    cwd,
    timeout,
    windowsHide: true,
    env: { ...process.env, ...managerSettings(start), PATH: childEnvironment(start).PATH, ...env },
  }) as ChildProcessWithoutNullStreams
  child.stdin.on('error', () => {}).end(input)
  const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]).catch(
    (error: unknown) => {
      throw new Problem('MANAGER_MISSING', `cannot run ${program}: ${explain(error)}`, `Install ${program}.`, error)
    },
  )
  if (answers.includes(child.exitCode ?? -1)) return stdout
  const why = child.killed ? `no answer in ${timeout / 1000} s` : withoutUserinfo(stderr.trim()).slice(0, 1500)
  throw new Problem('MANAGER_FAILED', `${program} ${args[0]} failed: ${why}`, 'Check the name and the registry.')
}

export function withoutUserinfo(message: string): string {
  return message.replace(/(https?:\/\/)[^\s/]*@/g, '$1')
}
