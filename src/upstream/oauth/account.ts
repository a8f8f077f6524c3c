// One user's standing with one remote server, and what the vault keeps of it.
import { hash } from 'node:crypto'
import type { OAuthSettings } from '../../config/remote.ts'
import { serverConfig } from '../../config/schema.ts'
import { openNetwork } from '../../net/configured.ts'
import { guardedFetch, type Fetch } from '../../net/fetch.ts'
import type { Network } from '../../net/network.ts'
import type { Authority } from '../../pins/authority.ts'
import type { RemoteStart } from '../../pins/launch.ts'
import { Problem } from '../../protocol/problem.ts'
import { openVault, type Vault } from '../../secrets/vault.ts'
import type { Home } from '../../store/home.ts'
import { withLease } from '../../store/lease.ts'
import type { Challenge } from './challenge.ts'
import type { IssuerMetadata } from './discovery.ts'

/** The person at this machine. A gateway names each of its users instead. */
export const LOCAL_USER = ''

/** A user of the gateway, and the place where their tokens are kept. */
export interface Holder {
  readonly user: string
  readonly vault: Pick<Vault, 'get' | 'set' | 'delete'>
}

export interface Client {
  readonly id: string
  /** From a dynamic registration. A configured client's secret stays where the user keeps it. */
  readonly secret?: string
  readonly method?: string
}

/** Tokens, with all that is needed to renew them at the very place that issued them. */
export interface Grant {
  readonly metadata: IssuerMetadata
  readonly resource: string
  readonly client: Client
  readonly scopes: string[]
  readonly accessToken: string
  readonly refreshToken?: string
  readonly renewAt?: number
  readonly expiresAt?: number
}

/** What is remembered of a server between processes. */
export interface Notes {
  /** Which grant the server is sent. */
  readonly signedIn?: { readonly issuer: string; readonly resource: string }
  /** The last one, for a sign-in that cannot provoke it again. */
  readonly challenge?: Challenge
  /** No tab is opened unasked, for these scopes, until then. */
  readonly quiet?: { readonly until: number; readonly scopes: readonly string[] }
}

/** A JSON value in the vault. */
export interface Cell<Value> {
  read(): Promise<Value | undefined>
  write(value: Value | undefined): Promise<void>
  /** Runs `work` in one process at a time. */
  exclusively<Result>(work: () => Promise<Result>): Promise<Result>
}

export function authorityOf({ metadata, scopes }: Pick<Grant, 'metadata' | 'scopes'>): Authority {
  return { issuer: metadata.issuer, scopes }
}

export class Account {
  readonly home: Home
  readonly start: RemoteStart
  readonly user: string
  readonly url: URL
  readonly settings: OAuthSettings
  readonly network: Network
  readonly fetch: Fetch
  readonly #vault: Holder['vault']

  static async open(home: Home, start: RemoteStart, holder?: Holder): Promise<Account> {
    if (!URL.canParse(start.url)) {
      throw new Problem('URL_INVALID', `the address of ${start.name} is not a URL`, 'Begin it with https://.')
    }
    const settings = serverConfig(await home.config(), start.name).oauth
    const network = await openNetwork(home, settings.issuer ? [start.url, settings.issuer] : [start.url])
    const { user, vault } = holder ?? { user: LOCAL_USER, vault: await openVault(home) }
    return new Account({ home, start, user, settings, network }, vault)
  }

  private constructor(
    parts: Pick<Account, 'home' | 'start' | 'user' | 'settings' | 'network'>,
    vault: Holder['vault'],
  ) {
    this.home = parts.home
    this.start = parts.start
    this.user = parts.user
    this.settings = parts.settings
    this.network = parts.network
    this.url = Object.assign(new URL(parts.start.url), { username: '', password: '', hash: '' })
    this.network.parse(this.url.href)
    this.fetch = guardedFetch(this.network)
    this.#vault = vault
  }

  async notes(): Promise<Notes> {
    return (await this.#notes().read()) ?? {}
  }

  note(change: Notes): Promise<void> {
    const cell = this.#notes()
    return cell.exclusively(async () => cell.write({ ...(await cell.read()), ...change }))
  }

  async grant(): Promise<Grant | undefined> {
    const { signedIn } = await this.notes()
    return signedIn && this.grantAt(signedIn.issuer, signedIn.resource).read()
  }

  grantAt(issuer: string, resource: string): Cell<Grant> {
    return this.cell('grant', this.user, issuer, resource)
  }

  /** Makes a new grant the server's. */
  async keep(grant: Grant): Promise<void> {
    const signedIn = { issuer: grant.metadata.issuer, resource: grant.resource }
    const cell = this.grantAt(signedIn.issuer, signedIn.resource)
    await cell.exclusively(() => cell.write(grant))
    await this.note({ signedIn })
  }

  /** Runs `work` in one process at a time, among those that do the same thing for this user and server. */
  exclusively<Result>(what: string, work: () => Promise<Result>, waitMs?: number): Promise<Result> {
    return withLease(this.home.db, `${what} ${digest([this.user, this.url.href])}`, work, waitMs)
  }

  cell<Value>(kind: string, ...key: string[]): Cell<Value> {
    const name = `oauth/${kind}/${digest(key)}`
    return {
      read: async () => {
        const text = await this.#vault.get(name)
        return text === undefined ? undefined : (JSON.parse(text) as Value)
      },
      write: (value) => (value === undefined ? this.#vault.delete(name) : this.#vault.set(name, JSON.stringify(value))),
      exclusively: (work) => withLease(this.home.db, name, work),
    }
  }

  #notes(): Cell<Notes> {
    return this.cell('server', this.user, this.url.href)
  }
}

function digest(key: readonly string[]): string {
  return hash('sha256', JSON.stringify(key)).slice(0, 32)
}
