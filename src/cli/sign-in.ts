// Signing in from a terminal.
import { approvalsOf } from '../pins/approvals.ts'
import type { RemoteStart, Start } from '../pins/launch.ts'
import type { Part } from '../pins/part.ts'
import { explain, Problem } from '../protocol/problem.ts'
import { visible, visibleLine } from '../protocol/visible.ts'
import { configuredStart, revive } from '../review/start.ts'
import type { Home } from '../store/home.ts'
import { listPending } from '../store/pending.ts'
import { hasBrowser, openBrowser } from '../upstream/oauth/browser.ts'
import { signIn, type SignedIn } from '../upstream/oauth/index.ts'
import { drawSheet } from './draw.ts'
import { readStart, type LaunchOptions } from './launch.ts'
import { choose, hasTerminal } from './prompts.ts'

/** The remote server that a command line names. A name alone will do once Toolward has met the server. */
export async function readRemote(
  home: Home,
  name: string,
  words: string[],
  options: LaunchOptions,
): Promise<RemoteStart> {
  const isGiven = words.length > 0 || Boolean(options.url ?? options.header ?? options.env)
  const start = isGiven
    ? await readStart(home, name, words, options)
    : (configuredStart(await home.config(), name) ?? (await knownStart(home, name)))
  if ('url' in start) return start
  throw new Problem('USAGE', `${name} is a local server, and only a remote one has a sign-in`, 'Give it --url URL.')
}

export function signInHere(
  home: Home,
  start: RemoteStart,
  browser: boolean,
  scopes?: readonly string[],
): Promise<SignedIn> {
  const log = (line: string): void => console.error(visible(line))
  const show = async (url: URL): Promise<void> => {
    const opens = browser && hasBrowser()
    const asked = url.searchParams.get('scope')
    log(`Sign in to ${start.name} at ${url.origin}${asked ? `, for: ${visibleLine(asked, 1000)}` : ''}.`)
    log(opens ? 'If no browser opens, go to:' : 'Open this address in a browser on this machine:')
    console.log(url.href)
    if (opens) await openBrowser(url).catch((error: unknown) => log(explain(error)))
  }
  const confirm = async (change: Part[]): Promise<boolean> => {
    if (!hasTerminal()) return false
    console.log(drawSheet(`The sign-in of ${start.name} is not the one that you approved`, change))
    const choices = [
      { id: 'later', label: 'Leave it for review' },
      { id: 'approve', label: 'Approve this sign-in' },
    ]
    return (await choose('Your decision', choices)) === 'approve'
  }
  return signIn(home, start, { show, log, confirm, scopes })
}

/** False when the person would rather not. */
export async function offerSignIn(home: Home, start: RemoteStart, scopes?: readonly string[]): Promise<boolean> {
  const choices = [
    { id: 'now', label: 'Sign in now, in a browser' },
    { id: 'later', label: 'Not now' },
  ]
  if ((await choose(`${start.name} needs a sign-in.`, choices)) !== 'now') return false
  await signInHere(home, start, true, scopes)
  return true
}

async function knownStart(home: Home, name: string): Promise<Start> {
  const approved = approvalsOf(await home.lock.read(), name)
  const waiting = (await listPending(home.db)).filter(({ server }) => server === name)
  const launches = (approved.length > 0 ? approved : waiting).map(({ launch }) => launch)
  const remote = launches.filter((launch) => 'url' in launch)
  const launch = remote[0] ?? launches[0]
  const next = 'Give its address with --url.'
  if (!launch) throw new Problem('USAGE', `no server named ${name} is known`, next)
  if (new Set(remote.map(({ url }) => url)).size > 1) throw new Problem('USAGE', `${name} has several addresses`, next)

  const { startsInHosts } = await import('../hosts/start.ts')
  const found = startsInHosts(await home.config())(name, launch)
  if (found) return found
  // Signing in needs the address alone, and a header may refer to a variable that only the host has.
  const { start, missing } = revive(name, 'url' in launch ? { ...launch, headers: [] } : launch)
  if (!('url' in start && 'url' in launch)) return start
  if (missing.length > 0) throw new Problem('USAGE', `the address of ${name} holds a secret, which is not stored`, next)
  return { ...start, launch }
}
