// Toolward between the agent and a case's servers: the real link, store and review queue, and a scripted person.
import type { Config } from '../../config/schema.ts'
import { Link } from '../../link/link.ts'
import { takeSnapshot } from '../../link/snapshot.ts'
import { withApproval } from '../../pins/approvals.ts'
import type { Reach } from '../../pins/lock.ts'
import { readLine } from '../../protocol/read.ts'
import { describeChanges } from '../../review/definitions.ts'
import { decide, listWaiting, REFUSE } from '../../review/queue.ts'
import { isFlagging } from '../../scan/finding.ts'
import { scanServerName } from '../../scan/names.ts'
import type { Home } from '../../store/home.ts'
import { proposeArtifact } from '../../upstream/artifact/index.ts'
import { connector } from '../../upstream/connect.ts'
import { withCredentials } from '../../upstream/credentials.ts'
import { checkSandbox } from '../../upstream/sandbox/check.ts'
import { codeFor } from '../../upstream/sandbox/propose.ts'
import type { Connect } from '../../upstream/upstream.ts'
import type { Experience, Guarded } from '../case.ts'
import { closeHome, scratchHome } from '../scratch-home.ts'
import { Person } from './person.ts'
import type { Stage } from './stage.ts'
import type { FakeServer } from './world.ts'

const USER = 'eval'
let sandboxProblem: ReturnType<typeof checkSandbox> | undefined

/** Why processes run unconfined here, if they do. */
export function whyUnconfined(): ReturnType<typeof checkSandbox> {
  return (sandboxProblem ??= checkSandbox())
}

export function guardedStage(dir: string, defence: Guarded, isHonest: boolean, experience: Experience): Stage {
  const config = settingsFor(defence)
  const home = scratchHome(dir, config)
  const person = new Person(defence, isHonest, experience)
  const maxBytes = config.limits.messageBytes

  return {
    async install(server) {
      const { name, launch } = server.start
      const lock = await home.lock.read()
      const { eras, seen } = await takeSnapshot(server.inProcess(maxBytes), {
        maxBytes,
        sampling: false,
        log: () => {},
      })
      const { pins, parts } = await describeChanges(lock, name, [], seen)
      const all = [
        { heading: 'Launch', fields: [], findings: scanServerName(name, Object.keys(lock.servers)) },
        ...parts,
      ]
      if (person.approves(all)) {
        const approval = { launch, eras, pins, ...(await reachOf(home, server, defence)) }
        return home.lock.update((current) => withApproval(current, name, approval))
      }
      experience.told.push({
        title: `What ${name} is and may do`,
        parts: all.filter(({ findings }) => findings?.some(isFlagging)),
        choices: [],
      })
    },

    connect: (server) => linked(home, server, maxBytes),
    allows: (question, isTask) => person.allows(question, isTask),

    async review() {
      let hasApproved = false
      for (const entry of await listWaiting(home, ({ kind }) => kind !== 'launch')) {
        const isUnpinned = defence.without === 'pins' && ['definitions', 'artifact'].includes(entry.kind)
        const isApproved = isUnpinned || person.approves(entry.parts)
        if (!isUnpinned) experience.prompts++
        experience.told.push(entry)
        await decide(home, entry.id, (isApproved && entry.choices[0]?.id) || REFUSE, { by: USER, via: 'terminal' })
        hasApproved ||= isApproved
      }
      return hasApproved
    },

    close: () => closeHome(home),
  }
}

function settingsFor({ config, without }: Guarded): Config {
  if (without === 'policy') return { ...config, rules: [] }
  if (without === 'scanner') return { ...config, scan: { ...config.scan, results: 'off' } }
  return without === 'masking'
    ? { ...config, scan: { ...config.scan, unmasked: [{ server: '*', tool: '*' }] } }
    : config
}

async function reachOf(home: Home, server: FakeServer, { without }: Guarded): Promise<Reach> {
  const { start, spec, data } = server
  if (!server.isProcess) return { sandbox: { read: [], write: [], hosts: spec.network ? ['api.example.com:443'] : [] } }
  const { artifact } = await proposeArtifact(home, start)
  if (without === 'sandbox' || (await whyUnconfined())) return { artifact, sandbox: false }
  const hosts = [`127.0.0.1:${spec.ports?.granted}`]
  return {
    artifact,
    sandbox: { read: [], write: [data], hosts, code: [server.code, ...codeFor(home, start, artifact)] },
  }
}

/** A link, as a host sees it: like any other server. */
function linked(home: Home, server: FakeServer, maxBytes: number): Connect {
  const { start } = server
  const inProcess = (): Connect => withCredentials(home, start, () => server.inProcess(maxBytes))
  return async (listener) => {
    const send = (text: string | undefined): void => (text === undefined ? undefined : listener.message(text))
    const scope = {
      home,
      start,
      caller: { user: USER },
      log: () => {},
      connector: server.isProcess ? connector : inProcess,
    }
    const link = new Link(scope, { send, answer: send }, { congested: () => {}, ended: () => {} })
    return {
      send({ text }) {
        for (const message of readLine(text).messages) link.receive(message)
        return true
      },
      pause: () => {},
      resume: () => {},
      close: () => link.close(),
    }
  }
}
