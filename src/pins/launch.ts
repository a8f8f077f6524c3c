import * as z from 'zod'

const localSchema = z.strictObject({
  command: z.string(),
  args: z.array(z.string()),
  /** Each variable passed on. A value is pinned when it loads code or gives an address, and is otherwise null. */
  env: z.record(z.string(), z.string().nullable()),
})

const remoteSchema = z.strictObject({
  url: z.string(),
  /** Each `Name: value`. */
  headers: z.array(z.string()),
})

export const launchSchema = z.union([localSchema, remoteSchema])

/** How a server is reached, safe to store: paths are resolved, and secrets are placeholders. */
export type Launch = z.infer<typeof launchSchema>
export type LocalLaunch = z.infer<typeof localSchema>
export type RemoteLaunch = z.infer<typeof remoteSchema>

/** A launch with its real values. It lives in memory only. */
export type Start = LocalStart | RemoteStart

export interface LocalStart {
  readonly name: string
  readonly launch: LocalLaunch
  readonly command: string
  /** The program was given by name alone, to be found on PATH. */
  readonly byName?: boolean
  readonly args: readonly string[]
  /** The same as a shell would have given it, when an argument starts with `~/`. */
  readonly expanded?: Pick<LocalStart, 'launch' | 'args'>
  readonly env: Readonly<Record<string, string>>
  /** The values in it that are secret, to be masked wherever they come back. */
  readonly secrets?: readonly string[]
  /** Starts that differ in this, such as those of two users, do not share a private home. */
  readonly compartment?: string
}

export interface RemoteStart {
  readonly name: string
  readonly launch: RemoteLaunch
  readonly url: string
  /** Each `Name: value` as given, with any reference to a variable or a stored secret still in it. */
  readonly headers: readonly string[]
  /** What the references mean, when that is not our own environment. */
  readonly variables?: Readonly<Record<string, string | undefined>>
  readonly secrets?: readonly string[]
}

/** An address that may hold a secret is given to `run` in this variable, since any user can read a process's arguments. */
export const URL_VARIABLE = 'TOOLWARD_URL'
export const URL_REFERENCE = `{{${URL_VARIABLE}}}`

/** A launch as a person would type it. */
export function commandLine(launch: Launch): string {
  const words = 'url' in launch ? [launch.url, ...launch.headers] : [launch.command, ...launch.args]
  return words.map((word) => (/^[^\s'"]+$/.test(word) ? word : JSON.stringify(word))).join(' ')
}
