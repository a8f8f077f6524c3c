// A server in its approved sandbox. What it is refused is recorded, put before the person and told to the agent.
import { Recorder } from '../../audit/recorder.ts'
import { serverConfig } from '../../config/schema.ts'
import { findApproval } from '../../pins/approvals.ts'
import type { LocalStart } from '../../pins/launch.ts'
import type { Sandbox } from '../../pins/sandbox.ts'
import { explain, Problem } from '../../protocol/problem.ts'
import type { Home } from '../../store/home.ts'
import { putPending } from '../../store/pending.ts'
import { ServerExit, type Program } from '../process.ts'
import type { Listener, Outgoing, Upstream } from '../upstream.ts'
import { installedCode } from './code.ts'
import { deniedPaths, explainDenial, FILE_ERROR, type Denial } from './denial.ts'
import { formatDestination } from './destination.ts'
import type { Opener } from './gate.ts'
import { guardTest } from './guarded.ts'
import { makeNamed } from './named.ts'
import { Notices } from './notices.ts'
import { makePrivateHome } from './private-home.ts'
import { announcedRoots } from './roots.ts'
import { startSandboxed } from './start.ts'
import { accessAt, type Mount } from './view.ts'

export interface Confining {
  readonly start: LocalStart
  readonly program: Program
  readonly sandbox: Sandbox
  /** The pinned files, and the folder of a pinned package. */
  readonly readable: string[]
  readonly interpreter?: string
}

/** One waiting request for more reach. */
export type Wanted = Pick<Required<Denial>, 'kind' | 'grant'>

/** A server that tries place after place must not bury the review or fill the store. */
const MAX_REPORTS = 50
const MAX_LOG_ERRORS = 5

export async function connectSandboxed(home: Home, confining: Confining, listener: Listener): Promise<Upstream> {
  const { start, program, sandbox } = confining
  const isGuarded = guardTest(home.dir)
  const installed = installedCode(confining, isGuarded)
  makeNamed(program, sandbox)
  const config = await home.config()
  const report = reporter(home, start, listener)
  let mounts: readonly Mount[] = []
  const findPaths = (error: string): Denial[] => {
    const denials = FILE_ERROR.test(error) ? deniedPaths(error, mounts, isGuarded) : []
    for (const denial of denials) void report(denial)
    return denials
  }
  const notices = new Notices(start.name, findPaths)
  const refuse = (denial: Denial): Promise<void> => {
    notices.add(denial)
    return report(denial)
  }

  const currentHosts = await hostsReader(home, start, sandbox)
  const open: Opener = async (destination) => {
    const { dialGranted } = await import('./dial.ts')
    const outcome = await dialGranted(await currentHosts(), destination, { proxy: config.network.proxy })
    if ('socket' in outcome) return outcome.socket
    await refuse({ kind: 'hosts', target: formatDestination(destination), grant: outcome.grant })
    return undefined
  }

  let logErrors: string[] = []
  const started = await startSandboxed(
    {
      program,
      setting: { sandbox, installed, stateDir: home.dir, privateHome: makePrivateHome(home.dir, start) },
      limits: serverConfig(config, start.name).sandbox,
      maxBytes: config.limits.messageBytes,
      open,
    },
    {
      ...listener,
      message: (text) => listener.message(notices.annotate(text)),
      log(line) {
        if (FILE_ERROR.test(line)) logErrors = [...logErrors, line].slice(-MAX_LOG_ERRORS)
        listener.log(line)
      },
      closed(error) {
        const hasCrashed = error instanceof ServerExit && error.status !== 0
        if (!hasCrashed) return listener.closed(error)
        const paths = deniedPaths(logErrors.join('\n'), mounts, isGuarded)
        void Promise.all(paths.map(refuse)).then(() => {
          const next = [...notices.untold(), error.next].join(' ')
          listener.closed(new Problem(error.code, error.message, next))
        })
      },
    },
  )
  mounts = started.mounts

  const send = (message: Outgoing): boolean => {
    if (message.method === 'tools/call' || message.method === 'resources/read') notices.calling()
    for (const root of announcedRoots(message).filter((folder) => accessAt(mounts, folder) !== 'write')) {
      void refuse({ kind: 'write', target: root, grant: isGuarded(root, 'write') ? undefined : root })
    }
    return started.upstream.send(message)
  }
  return { ...started.upstream, send }
}

/** The destinations that the server started with, until a person changes them in the lock. */
async function hostsReader(
  home: Home,
  { name, launch }: LocalStart,
  sandbox: Sandbox,
): Promise<() => Promise<readonly string[]>> {
  const pinned = async (): Promise<string[] | undefined> => {
    const approved = findApproval(await home.lock.read(), name, launch)?.sandbox
    return approved ? approved.hosts : undefined
  }
  const atStart = (await pinned())?.join()
  return async () => {
    const now = await pinned()
    return now?.join() === atStart ? sandbox.hosts : (now ?? [])
  }
}

/** Reports each refusal once. The refusal stands even when it cannot be recorded. */
function reporter(home: Home, { name, launch }: LocalStart, listener: Listener): (denial: Denial) => Promise<void> {
  const reported = new Map<string, Promise<void>>()
  const report = async (denial: Denial): Promise<void> => {
    const { kind, target, grant } = denial
    listener.log(explainDenial(name, denial))
    const slot = { kind: kind === 'hosts' ? 'destination' : 'folder', server: name, launch, topic: `${kind} ${grant}` }
    if (grant !== undefined) await putPending(home.db, slot, { kind, grant } satisfies Wanted)
    await Recorder.of(home.db).record({ event: 'sandbox', server: name, decision: 'deny', reason: slot.kind, target })
  }
  return async (denial) => {
    const key = `${denial.kind} ${denial.target}`
    if (!reported.has(key) && reported.size < MAX_REPORTS) {
      reported.set(
        key,
        report(denial).catch((error: unknown) => listener.log(`cannot record the refusal: ${explain(error)}`)),
      )
    }
    return reported.get(key)
  }
}
