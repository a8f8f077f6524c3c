// Keeps the store's checkpoint current, and never lets a new one bury what an earlier one would have shown.
import { hash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Database, Statement } from '../store/database.ts'
import { readText, writeAtomically } from '../store/files.ts'
import type { Home } from '../store/home.ts'
import { chainsOf, type Chain } from './chains.ts'
import {
  contradictions,
  NO_CLAIMS,
  readCheckpoint,
  signCheckpoint,
  type Checkpoint,
  type Claims,
} from './checkpoint.ts'
import { signerOf, type Signer } from './signer.ts'

const MAX_DAMAGE = 20
/** A writer may be about to continue a chain that retention has just emptied. */
const EMPTY_KEPT_MS = 3_600_000

/** The store, held against its own checkpoint and against the copy outside it. */
export interface Standing {
  readonly signer: Signer
  /** The stored checkpoint, as its line. */
  readonly line: string | undefined
  /** The best checkpoint there is. */
  readonly checkpoint: Checkpoint | undefined
  readonly chains: readonly Chain[]
  readonly faults: readonly string[]
}

export async function storedCheckpoint(db: Database): Promise<string | undefined> {
  return (await db.all<{ body: string }>("SELECT body FROM checkpoints WHERE kind = 'latest'"))[0]?.body
}

/** `kept` are further checkpoints of this store, which someone kept elsewhere. */
export async function standingOf(home: Home, kept: readonly Checkpoint[] = []): Promise<Standing> {
  const { db } = home
  const signer = await signerOf(home)
  // Each is read before what it vouches for, since others are writing.
  const path = await copyPath(home)
  const copy = existsSync(path) ? readText(path).trim() : undefined
  const line = await storedCheckpoint(db)
  const chains = await chainsOf(db)

  const faults: string[] = []
  const open = (text: string | undefined, place: string): Checkpoint | undefined => {
    const checkpoint = text === undefined ? undefined : readCheckpoint(text)
    if (text !== undefined && !checkpoint) faults.push(`${place}: its signature does not match`)
    if (checkpoint && checkpoint.key !== signer.publicKey)
      faults.push(`${place}: it is signed by another key, ${checkpoint.key}`)
    return checkpoint
  }
  const stored = open(line, "the store's checkpoint")
  const copied = copy === line ? undefined : open(copy, `the checkpoint in ${path}`)
  if (line === undefined && copy !== undefined) faults.push(`the store's checkpoint is missing, and ${path} has one`)

  const checkpoint = stored ?? copied
  const heads = new Map(chains.map((chain) => [chain.writer, chain]))
  const hashAt = async (writer: string, seq: number): Promise<string | undefined> => {
    const head = heads.get(writer)
    if (head?.seq === seq) return head.hash
    return (await db.all<Chain>('SELECT hash FROM records WHERE writer = ? AND seq = ?', writer, seq))[0]?.hash
  }
  for (const signed of [stored, copied, ...kept].filter((one) => one !== undefined))
    for (const { fault } of await contradictions(signed, checkpoint ?? NO_CLAIMS, hashAt)) faults.push(fault)
  // Putting an older checkpoint back must not clear what a later one noted.
  if (stored && copied && copied.time > stored.time) faults.push(...copied.damage)
  return { signer, line, checkpoint, chains, faults: [...new Set([...(checkpoint?.damage ?? []), ...faults])] }
}

export interface Amendment {
  readonly claims: Claims
  /** Committed with the checkpoint. Each ends in a WHERE clause, and does nothing if another process signed first. */
  readonly along?: readonly Statement[]
}

/** Signs the store as it is now, unless nothing has changed, and gives the checkpoint's line. */
export async function seal(home: Home, amend = (claims: Claims): Amendment => ({ claims })): Promise<string> {
  for (;;) {
    const standing = await standingOf(home)
    const { line, checkpoint, signer } = standing
    const { claims, along = [] } = amend(claimsOf(standing))
    const next = { ...claims, damage: claims.damage.slice(0, MAX_DAMAGE) }
    const isSound = standing.faults.length === 0
    if (line && isSound && isDeepStrictEqual(checkpoint, { ...checkpoint, ...next })) return line

    const signed = signCheckpoint(next, signer)
    const [swapped] = await home.db.write(
      line === undefined
        ? ["INSERT INTO checkpoints VALUES ('latest', ?) ON CONFLICT DO NOTHING", signed]
        : ["UPDATE checkpoints SET body = ? WHERE kind = 'latest' AND body = ?", signed, line],
      ...along.map(([sql, ...values]): Statement => [
        `${sql} AND EXISTS (SELECT 1 FROM checkpoints WHERE body = ?)`,
        ...values,
        signed,
      ]),
    )
    if (swapped !== 1) continue
    try {
      writeAtomically(await copyPath(home), `${signed}\n`)
    } catch {
      // A replica's folder may be read-only. An older copy still vouches for what it covers.
    }
    return signed
  }
}

function claimsOf({ checkpoint, chains, faults }: Standing): Claims {
  const next = new Map<string, Claims['chains'][number]>()
  for (const { writer, time, start } of checkpoint?.chains ?? []) {
    const isLive = chains.some((chain) => chain.writer === writer)
    if (start && (isLive || Date.now() - start.time < EMPTY_KEPT_MS))
      next.set(writer, { writer, seq: start.seq, hash: start.hash, time, start })
  }
  for (const { writer, seq, hash, time } of chains) next.set(writer, { ...next.get(writer), writer, seq, hash, time })
  return {
    chains: [...next.values()].sort((a, b) => (a.writer < b.writer ? -1 : 1)),
    removedBefore: checkpoint?.removedBefore ?? 0,
    damage: [...faults],
  }
}

/** One folder may be used with several stores. */
async function copyPath(home: Home): Promise<string> {
  const url = URL.parse((await home.config()).serve.database ?? '')
  return join(home.dir, `audit${url ? `-${hash('sha256', url.host + url.pathname).slice(0, 8)}` : ''}.checkpoint`)
}
