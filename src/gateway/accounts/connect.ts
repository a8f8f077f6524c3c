// `/connect/NAME`: a user gives the gateway their own OAuth grant at a remote server.
import { Recorder } from '../../audit/recorder.ts'
import { asApproved } from '../../guard/admit.ts'
import { covers, hasScopes, joinScopes, scopesAt } from '../../pins/authority.ts'
import type { JsonObject } from '../../protocol/json.ts'
import { provokeChallenge } from '../../upstream/http/probe.ts'
import { authorityOf, type Account, type Client, type Grant } from '../../upstream/oauth/account.ts'
import { configuredClient, metadataDocument, register, registrationAt } from '../../upstream/oauth/client.ts'
import { authorizationEndpoint, authorizationUrl, codeFrom, withOfflineAccess } from '../../upstream/oauth/code-flow.ts'
import { discover, type Discovery } from '../../upstream/oauth/discovery.ts'
import { signOut, withAccount } from '../../upstream/oauth/index.ts'
import { holdAuthority, settleAuthority } from '../../upstream/oauth/pin.ts'
import { requestTokens } from '../../upstream/oauth/tokens.ts'
import { notFound, queryOf, redirect, Refusal, type Visit } from '../http.ts'
import type { Served, Servers } from '../servers.ts'
import type { Site } from '../site.ts'
import { randomId, type Browsers } from '../web/browser.ts'
import { html, row, sendPage } from '../web/pages.ts'
import type { TeamVault } from './tenants.ts'

export const CONNECTED_PATH = '/oauth/connected'
export const DOCUMENT_PATH = '/oauth/client.json'
const NEWS_MS = 60_000

interface Wanted extends Discovery {
  readonly scopes: string[]
}

interface Departure extends Wanted {
  readonly server: string
  readonly revision: string
  readonly user: string
  readonly client: Client
  readonly verifier: string
}

export class Accounts {
  readonly #site: Site
  readonly #servers: Servers
  readonly #browsers: Browsers
  readonly #vault: TeamVault

  constructor(site: Site, servers: Servers, browsers: Browsers, vault: TeamVault) {
    this.#site = site
    this.#servers = servers
    this.#browsers = browsers
    this.#vault = vault
  }

  /** The gateway's own Client ID Metadata Document. */
  document(): JsonObject {
    return { ...metadataDocument(this.#site.url + DOCUMENT_PATH), ...this.#description() }
  }

  /** Shows what would be granted, and on a yes sends the browser to the server's issuer. */
  offer(visit: Visit, served: Served, user: string): Promise<void> {
    return this.#with(served, user, async (account) => {
      const wanted = await this.#wanted(account, served)
      const { metadata, scopes } = wanted
      const topic = JSON.stringify(['connect', served.name, user, metadata.issuer, scopes])
      if (visit.request.method !== 'POST') {
        const body = html`<dl>
            ${row('Server', served.name, account.url.host)}${row('Sign in at', new URL(metadata.issuer).host)}
            ${row('Scopes', scopes.join(' ') || 'The default')}${row('For', user)}
          </dl>
          <p>Every client that you use with this server at the gateway will act as that account.</p>
          <form method="post">${this.#browsers.formToken(visit, topic)}<button class="main">Continue</button></form>`
        return sendPage(visit.response, 200, `Connect your ${served.name} account`, body)
      }
      await this.#browsers.readForm(visit, topic)
      const endpoint = await authorizationEndpoint(account, metadata)
      const asked = withOfflineAccess(metadata, scopes)
      const client = await this.#client(account, wanted, asked)
      const departure = {
        ...wanted,
        server: served.name,
        revision: served.revision,
        user,
        client,
        verifier: randomId(),
      }
      const state = await this.#browsers.depart<Departure>(visit, 'connect', departure)
      const url = await authorizationUrl(endpoint, { ...departure, asked, state, redirect: this.#redirect() })
      redirect(visit.response, url.href)
    })
  }

  async finish(visit: Visit, user: string | undefined): Promise<void> {
    const { home } = this.#site
    const departure = await this.#browsers.arrive<Departure>(visit, 'connect')
    const served = (await this.#servers.all()).get(departure.server)
    if (served?.revision !== departure.revision || user !== departure.user) {
      throw new Refusal(409, 'The server or the signed-in person changed meanwhile. Start again.')
    }
    const code = codeFrom(queryOf(visit.request), departure.metadata)
    await this.#with(served, user, async (account) => {
      const parameters = { code, code_verifier: departure.verifier, redirect_uri: this.#redirect() }
      const grant = await requestTokens(account, departure, 'authorization_code', parameters)
      const authority = authorityOf(grant)
      await Recorder.of(home.db).record({
        event: 'sign-in',
        server: served.name,
        user,
        decision: 'allow',
        ...authority,
      })
      await account.keep(grant)
      const pinned = served.approvedIn(await home.lock.read())?.approval.authority
      if (pinned?.provisional && covers(pinned, authority)) await settleAuthority(home, account.start, authority)
    })
    await this.#browsers.shelf('connected').put(JSON.stringify([served.name, user]), true, { lifeMs: NEWS_MS })
    sendPage(
      visit.response,
      200,
      `${served.name} is connected`,
      html`<p>You can close this page and go on in your client.</p>`,
    )
  }

  async hasJustConnected({ name }: Served, user: string): Promise<boolean> {
    return (await this.#browsers.shelf('connected').get(JSON.stringify([name, user]))) === true
  }

  grantOf(served: Served, user: string): Promise<Grant | undefined> {
    return this.#with(served, user, (account) => account.grant())
  }

  async disconnect({ name, start }: Served, user: string): Promise<void> {
    await this.#browsers.shelf('connected').remove(JSON.stringify([name, user]))
    if ('url' in start) await signOut(this.#site.home, start, { user, vault: this.#vault })
  }

  /** The least that the server asks of this user. Past what was approved, it waits for an administrator. */
  async #wanted(account: Account, served: Served): Promise<Wanted> {
    const { home } = this.#site
    const approval = served.approvedIn(await home.lock.read())?.approval
    if (!approval) throw new Refusal(403, `${served.name} is not approved.`)
    const challenge = (await account.notes()).challenge ?? (await provokeChallenge(account)) ?? {}
    const found = await discover(account, challenge, approval.authority?.issuer)
    const { issuer } = found.metadata
    const before = await account.grant()
    const scopes = joinScopes(
      scopesAt(issuer, before && authorityOf(before)),
      found.scopes,
      challenge.isStepUp ? challenge.scopes : [],
    )
    if (covers(approval.authority, { issuer, scopes })) return { ...found, scopes }
    await holdAuthority(home, account.start, { issuer, scopes })
    throw new Refusal(
      403,
      `${served.name} asks for an issuer or scopes that are not approved. That now waits for an administrator.`,
    )
  }

  async #client(account: Account, { metadata }: Wanted, asked: readonly string[]): Promise<Client> {
    const configured = await configuredClient(account, metadata)
    if (configured) return configured
    const { url } = this.#site
    if (metadata.client_id_metadata_document_supported && url.startsWith('https:')) return { id: url + DOCUMENT_PATH }
    const cell = registrationAt(account, `${metadata.issuer} ${url}`)
    return cell.exclusively(async () => {
      const saved = await cell.read()
      if (saved && hasScopes(saved.scopes ?? asked, asked)) return saved.client
      const registration = await register(account, metadata, 0, asked, this.#description())
      await cell.write(registration)
      return registration.client
    })
  }

  #description(): JsonObject {
    const isWeb = this.#site.url.startsWith('https:')
    return { application_type: isWeb ? 'web' : 'native', redirect_uris: [this.#redirect()] }
  }

  #redirect(): string {
    return this.#site.url + CONNECTED_PATH
  }

  async #with<Result>({ start }: Served, user: string, work: (account: Account) => Promise<Result>): Promise<Result> {
    if (!('url' in start)) throw notFound()
    const { home } = this.#site
    return withAccount(home, asApproved(await home.lock.read(), start), { user, vault: this.#vault }, work)
  }
}
