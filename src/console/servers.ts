// The approved servers, and what each may do.
import type { Risk } from '../config/risk.ts'
import { approvalsOf, areSandboxed, launchId } from '../pins/approvals.ts'
import { commandLine } from '../pins/launch.ts'
import type { Approval, Pin } from '../pins/lock.ts'
import { classScope, toolScope } from '../policy/call.ts'
import { ceilingOf, isWithin } from '../policy/ceiling.ts'
import { covers, loadRules, looksAtValues, type LoadedRule } from '../policy/rules.ts'
import { textAt } from '../protocol/json.ts'
import { count } from '../protocol/words.ts'
import { ANY, listGrants, type Grant } from '../store/grants.ts'
import type { Home } from '../store/home.ts'
import { EVERY_SERVER, listPauses } from '../store/pauses.ts'
import type { ServerDetail, ServerSummary, Tone, Viewer } from './views.ts'

const DESCRIPTION_CHARACTERS = 240

export async function listServers(home: Home): Promise<ServerSummary[]> {
  const paused = (await listPauses(home.db)).map(({ server }) => server)
  return Object.entries((await home.lock.read()).servers).map(([name, approvals]) => {
    const risks: Record<string, number> = {}
    for (const { risk = 'write' } of toolsOf(approvals)) risks[risk] = (risks[risk] ?? 0) + 1
    const sandboxed = areSandboxed(approvals)
    const kind = sandboxed === null ? 'remote' : sandboxed ? 'sandboxed' : 'unconfined'
    return { name, kind, isPaused: paused.includes(name) || paused.includes(EVERY_SERVER), risks }
  })
}

export async function describeServer(home: Home, server: string, { name: user }: Viewer): Promise<ServerDetail> {
  const rules = (await loadRules(await home.config())).filter(({ enforced }) => enforced)
  const grants = (await listGrants(home.db)).filter((grant) => grant.server === server)
  const launches = approvalsOf(await home.lock.read(), server).map((approval) => {
    const launch = launchId(approval.launch)
    const standing = grants.filter(
      (one) => one.launch === launch && one.context === ANY && [ANY, user].includes(one.user),
    )
    const tools = toolsOf([approval]).map(({ name, definition, risk = 'write' }) => {
      const applying = rules.filter((rule) => covers(rule, { kind: 'tool', server, user, name, risk }))
      const description = textAt(definition, 'description') ?? ''
      return {
        name,
        risk,
        description:
          description.length > DESCRIPTION_CHARACTERS
            ? `${description.slice(0, DESCRIPTION_CHARACTERS)}…`
            : description,
        ...treatmentOf(risk, applying, isGranted(standing, approval, name, risk)),
      }
    })
    return { facts: factsOf(approval), tools }
  })
  return { launches, grants: grants.map((grant) => ({ id: grant.id, label: grant.label, term: termOf(grant) })) }
}

function toolsOf(approvals: readonly Approval[]): Pin[] {
  const tools = approvals.flatMap(({ pins }) => pins.filter(({ kind }) => kind === 'tool'))
  return [...new Map(tools.map((pin) => [pin.name, pin])).values()]
}

function isGranted(grants: readonly Grant[], approval: Approval, name: string, risk: Risk): boolean {
  const keys = [toolScope(name).key, classScope(risk).key]
  return grants.some(({ key, ceiling }) => keys.includes(key) && isWithin(ceilingOf(risk, approval), ceiling))
}

/** How a routine call by the viewer would fare. */
function treatmentOf(risk: Risk, rules: readonly LoadedRule[], hasGrant: boolean): { treatment: string; tone: Tone } {
  const always = (...actions: string[]): LoadedRule | undefined =>
    rules.find((rule) => !looksAtValues(rule) && actions.includes(rule.action))
  const [denying, asking, allowing] = [always('deny', 'hide'), always('ask'), always('allow')]
  if (denying) return { treatment: `Denied by ${denying.title}`, tone: 'refused' }
  if (rules.some(looksAtValues)) return { treatment: 'Depends on arguments', tone: 'asked' }
  if (asking) return { treatment: `Asks, by ${asking.title}`, tone: 'asked' }
  if (allowing) return { treatment: `Allowed by ${allowing.title}`, tone: 'fine' }
  if (risk === 'read') return { treatment: 'Allowed', tone: 'fine' }
  return hasGrant ? { treatment: 'Allowed by a grant', tone: 'fine' } : { treatment: 'Asks first', tone: 'asked' }
}

function factsOf({ launch, sandbox, artifact, authority }: Approval): ServerDetail['launches'][number]['facts'] {
  const { package: packaged, container, code } = artifact ?? {}
  const or = (values: readonly string[], otherwise: string): readonly string[] =>
    values.length > 0 ? values : [otherwise]
  const facts = {
    ['url' in launch ? 'Address' : 'Command']: [commandLine(launch)],
    'Pinned code': [
      packaged && `${packaged.name} ${packaged.version} (${packaged.registry})`,
      container && `${container.image} ${container.digest}`,
      code && count(Object.keys(code.files).length, 'local file'),
    ].filter((value) => value !== undefined),
    Variables: 'env' in launch ? Object.keys(launch.env) : [],
    Sandbox: 'command' in launch && !sandbox ? ['None: it can reach all that you can'] : [],
    ...(sandbox && {
      'May read': or([...sandbox.read, ...sandbox.write], 'None of your files'),
      'May write': or(sandbox.write, 'None of your files'),
      'May connect to': or(sandbox.hosts, 'Nothing'),
    }),
    'Signs in at': authority ? [authority.issuer] : [],
    Scopes: authority?.scopes ?? [],
  }
  return Object.entries(facts).flatMap(([label, values]) => (values.length > 0 ? { label, values } : []))
}

function termOf({ expires, user }: Grant): string {
  return `${expires === null ? 'Until revoked' : 'In one context'}${user === ANY ? '' : `, for ${user}`}`
}
