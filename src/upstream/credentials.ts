// Gives each credential a connection of its own, so that a call to one tool family cannot spend another's token.
import type { Credential } from '../config/credentials.ts'
import { serverConfig } from '../config/schema.ts'
import type { Start } from '../pins/launch.ts'
import { credentialFor, familyId, openingCredential } from '../policy/families.ts'
import { textAt } from '../protocol/json.ts'
import { Problem } from '../protocol/problem.ts'
import { readSecret, sourceName } from '../secrets/source.ts'
import { noteGiven } from '../store/given.ts'
import type { Home } from '../store/home.ts'
import { Family } from './family.ts'
import type { TokenExchange } from './tenant.ts'
import type { Connect, Listener, Outgoing, Upstream } from './upstream.ts'

/** Reaches a server with one credential: a local one finds it in `start.env`, and a remote one is sent `bearer`. */
export type Open = (start: Start, bearer?: string, exchange?: TokenExchange) => Connect

export function withCredentials(home: Home, start: Start, open: Open, canExchange = false): Connect {
  return async (listener) => {
    await noteGiven(home.db, start.secrets ?? [])
    const { credentials } = serverConfig(await home.config(), start.name)
    if (credentials.length === 0) return open(start)(listener)
    const opening = openingCredential(credentials) ?? (canExchange ? credentials[0] : undefined)

    const connectWith =
      (credential: Credential | undefined): Connect =>
      async (own) => {
        if (canExchange && credential?.exchange) return open(start, undefined, credential.exchange)(own)
        const value = credential && (await valueOf(home, start, credential))
        if (value) await noteGiven(home.db, [value])
        if ('url' in start) return open(start, value)(own)
        const reserved = credentials.flatMap(({ env, as }) => [env, as])
        const env = Object.fromEntries(Object.entries(start.env).filter(([name]) => !reserved.includes(name)))
        if (credential && value) env[variableOf(credential)] = value
        // A token that one process caches in its home must not be found by another.
        const isOpening = familyId(credential) === familyId(opening)
        const compartment = isOpening ? start.compartment : JSON.stringify([start.compartment, familyId(credential)])
        return open({ ...start, env, compartment })(own)
      }
    return route(credentials, opening, connectWith, listener)
  }
}

async function route(
  credentials: readonly Credential[],
  opening: Credential | undefined,
  connectWith: (credential: Credential | undefined) => Connect,
  link: Listener,
): Promise<Upstream> {
  const families = new Map<string, Family>()
  const greeting = new Map<string, Outgoing>()
  const closeFamilies = (): Promise<void>[] => [...families.values()].map((family) => family.close())
  let isPaused = false

  const first = await connectWith(opening)({
    ...link,
    closed: (error) => {
      void Promise.allSettled(closeFamilies())
      link.closed(error)
    },
  })

  const forTool = (tool: string): Upstream => {
    const credential = credentialFor(credentials, tool)
    const id = familyId(credential)
    if (id === familyId(opening)) return first
    const family =
      families.get(id) ?? new Family(connectWith(credential), [...greeting.values()], link, () => families.delete(id))
    families.set(id, family)
    if (isPaused) family.pause()
    return family
  }

  const send = (message: Outgoing): boolean => {
    const { method, params } = message
    if (method === 'tools/call') return forTool(textAt(params, 'name') ?? '').send(message)
    const isSetting = method === 'logging/setLevel' && greeting.has('initialize')
    if (isSetting || method === 'initialize') greeting.set(method, message)
    if (isSetting || method === 'notifications/roots/list_changed') {
      for (const family of families.values()) family.replay(message)
    }
    return ([...families.values()].find((family) => family.owns(message)) ?? first).send(message)
  }

  const setPaused = (paused: boolean): void => {
    isPaused = paused
    for (const upstream of [first, ...families.values()]) upstream[paused ? 'pause' : 'resume']()
  }
  return {
    send,
    pause: () => setPaused(true),
    resume: () => setPaused(false),
    close: async () => {
      await Promise.all([first.close(), ...closeFamilies()])
    },
  }
}

async function valueOf(home: Home, start: Start, credential: Credential): Promise<string> {
  if (credential.exchange) {
    const message = 'this tool gets its credential by token exchange, which needs the team gateway'
    throw new Problem('EXCHANGE_UNAVAILABLE', message, 'Give it an env, file or secret in toolward.yaml.')
  }
  // While a host config is being protected, the value is in that config and not in our own environment.
  const given = 'env' in start && credential.env ? start.env[credential.env] : undefined
  return given || readSecret(home, credential)
}

function variableOf(credential: Credential): string {
  const name = credential.as ?? credential.env
  if (name) return name
  const message = `nothing says which variable the server reads ${sourceName(credential)} from`
  throw new Problem('CONFIG_INVALID', message, 'Add "as: VARIABLE" to that credential in toolward.yaml.')
}
