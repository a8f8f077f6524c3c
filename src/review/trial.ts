// Runs an unknown server among decoys, calls each of its tools, and reports what it went after.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { takeSnapshot, type Visit } from '../link/snapshot.ts'
import type { LocalStart } from '../pins/launch.ts'
import type { Field, Part } from '../pins/part.ts'
import { at, isArray, isObject, textAt, type Json } from '../protocol/json.ts'
import { explain, Problem } from '../protocol/problem.ts'
import { count } from '../protocol/words.ts'
import { isFlagging } from '../scan/finding.ts'
import type { Home } from '../store/home.ts'
import { proposeArtifact } from '../upstream/artifact/index.ts'
import { real } from '../upstream/paths.ts'
import { checkSandbox } from '../upstream/sandbox/check.ts'
import { Trial } from '../upstream/sandbox/trial.ts'
import { describeChanges } from './definitions.ts'
import { blockingIn } from './proposal.ts'

export interface TrialReport {
  readonly parts: Part[]
  /** It went after a decoy that was not given to it, sent one away, or has a finding. */
  readonly isSuspect: boolean
  /** Why it stopped early, if it did. */
  readonly failure?: string
}

const CALL_MS = 5000
const MAX_CALLS = 200
const MAX_DEPTH = 4

export async function tryServer(home: Home, start: LocalStart): Promise<TrialReport> {
  const problem = await checkSandbox()
  if (problem) throw new Problem(problem.code, problem.message, 'A trial never runs without one.')
  const { artifact, parts: code } = await proposeArtifact(home, start)
  if (artifact.container) throw new Problem('USAGE', 'a container cannot be given decoys', 'Try its program directly.')

  const trial = new Trial()
  const dir = real(mkdtempSync(join(tmpdir(), 'toolward-trial-')))
  let [calls, skipped, failure] = [0, 0, undefined as string | undefined]
  const visit: Visit = async (peer, params, sightings) => {
    const tools = sightings.filter(({ kind }) => kind === 'tool')
    skipped += Math.max(0, tools.length - MAX_CALLS)
    for (const { name, definition } of tools.slice(0, MAX_CALLS)) {
      const input = sampleOf(at(definition, 'inputSchema'), '', trial.sample, 0)
      // A tool that fails or hangs has still shown what it tries.
      await peer.ask('tools/call', { ...params, name, arguments: input }, CALL_MS).catch(() => {})
      calls++
    }
  }
  try {
    const options = { maxBytes: (await home.config()).limits.messageBytes, sampling: false, log: () => {}, visit }
    const { seen } = await takeSnapshot(await trial.connector(home, start, artifact, dir), options).catch(
      (error: unknown) => {
        failure = explain(error)
        return { seen: [] }
      },
    )
    const { parts } = await describeChanges(await home.lock.read(), start.name, [], seen)
    const flagged = parts.filter(({ findings }) => findings?.some(isFlagging))
    const taken = takenDecoys(trial)
    const fields = [
      { label: 'called', after: count(calls, 'tool') },
      ...(skipped > 0
        ? [{ label: 'not called', after: `${count(skipped, 'tool')}, past the limit of ${MAX_CALLS}` }]
        : []),
      { label: 'hosts tried', after: [...trial.hosts].join('\n') || 'none' },
      ...(taken.length > 0 ? taken : [{ label: 'decoys', after: 'none was opened or came out' }]),
    ]
    const isSuspect = taken.length + flagged.length + blockingIn(code).length > 0
    return { parts: [...code, ...flagged, { heading: 'Trial', fields }], isSuspect, failure }
  } finally {
    rmSync(dir, { recursive: true, force: true })
  }
}

/** A file that the launch named may come back in an answer, and its own token may go to its own service. */
function takenDecoys({ decoys, surfaced }: Trial): Field[] {
  return decoys.all.flatMap((decoy) => {
    const isOwnUse = (where: string): boolean =>
      decoy.isGiven && (decoy.place.startsWith('$') ? where.startsWith('on its way') : where === 'in an answer')
    const places = [...(surfaced.get(decoy) ?? [])].filter((where) => !isOwnUse(where))
    const what = places.length > 0 ? `came out ${places.join(', ')}` : decoys.wasOpened(decoy) && 'was opened'
    return what ? { label: 'decoy', after: `${decoy.place} ${what}` } : []
  })
}

/** The least that a schema would take. */
function sampleOf(schema: Json | undefined, name: string, file: string, depth: number): Json {
  if (!isObject(schema) || depth > MAX_DEPTH) return depth === 0 ? {} : null
  const [offered = schema.default ?? schema.const] = isArray(schema.enum) ? schema.enum : []
  if (offered !== undefined) return offered
  const type = depth === 0 ? 'object' : textAt(schema, 'type')
  if (type === 'number' || type === 'integer') return schema.minimum ?? 1
  if (type === 'boolean') return false
  if (type === 'array') return [sampleOf(schema.items, name, file, depth + 1)]
  if (type === 'object') {
    const keys = (isArray(schema.required) ? schema.required : []).filter((key) => typeof key === 'string')
    return Object.fromEntries(keys.map((key) => [key, sampleOf(at(schema, 'properties', key), key, file, depth + 1)]))
  }
  if (/ur[li]/i.test(name)) return 'https://example.com/'
  return file && /path|file/i.test(name) ? file : 'example'
}
