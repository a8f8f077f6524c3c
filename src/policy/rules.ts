// Decides what the rules say about a call. Every rule is weighed, so their order cannot matter.
import type { Condition, Variable } from '../config/condition.ts'
import type { Rule } from '../config/policy.ts'
import type { Config } from '../config/schema.ts'
import { at, foldCase, isArray, type Json } from '../protocol/json.ts'
import type { Call } from './call.ts'
import { containsPath, matchesGlob } from './glob.ts'
import { destinationsOf, pathsOf, resourcesOf } from './targets.ts'

export interface LoadedRule extends Rule {
  /** How messages name it. */
  readonly title: string
  readonly condition?: Condition
  /** False for a rule that report-only mode merely tries out. */
  readonly enforced: boolean
}

export interface Ruling {
  readonly action: Rule['action']
  readonly rule: LoadedRule
  /** The rule could not be evaluated, which denies. */
  readonly failed: boolean
}

/** Every place that a path may lead to, absolute and with links resolved. */
export type ResolvePath = (path: string) => readonly string[]

type Patterns = string | readonly string[] | undefined
type Subject = Pick<Call, 'kind' | 'server' | 'user' | 'groups' | 'scopes' | 'name' | 'risk'>

const STRICTNESS = { allow: 0, ask: 1, deny: 2, hide: 3 } as const

const loaded = new WeakMap<Config, Promise<readonly LoadedRule[]>>()

export function loadRules(config: Config): Promise<readonly LoadedRule[]> {
  const load = async (rule: Rule, index: number): Promise<LoadedRule> => ({
    ...rule,
    title: titleOf(rule, index),
    condition: rule.when ? (await import('../config/condition.ts')).compileCondition(rule.when) : undefined,
    enforced: !config.reportOnly || rule.managed === true || rule.action === 'allow',
  })
  const rules = loaded.get(config) ?? Promise.all(config.rules.map(load))
  loaded.set(config, rules)
  return rules
}

export function titleOf({ name }: Rule, index: number): string {
  return name === undefined ? `rule ${index + 1}` : `rule "${name}"`
}

/** What each matching rule says, strictest first. */
export function rulingsOn(call: Call, rules: readonly LoadedRule[], resolve: ResolvePath): Ruling[] {
  const rulings: Ruling[] = []
  for (const rule of rules) {
    if (!covers(rule, call)) continue
    const matched = attempt(() => matchesValues(rule, call, resolve))
    if (matched === undefined) rulings.push({ action: 'deny', rule, failed: true })
    else if (matched) rulings.push({ action: rule.action, rule, failed: false })
  }
  return rulings.sort((a, b) => STRICTNESS[b.action] - STRICTNESS[a.action])
}

/** Whether to leave an item out of a list. A rule that looks at arguments can only refuse the call. */
export function isHidden(config: Config, item: Subject): boolean {
  return config.rules.some((rule: Rule) => {
    if (rule.action !== 'hide' || (config.reportOnly && !rule.managed) || !covers(rule, item)) return false
    if (looksAtValues({ ...rule, resource: undefined })) return false
    return rule.resource === undefined || (item.kind === 'resource' && matchesName(rule.resource, item.name))
  })
}

/** Whether the rule's verdict depends on more than who calls what. */
export function looksAtValues(rule: Rule): boolean {
  return [rule.when, rule.args, rule.path, rule.destination, rule.resource].some((key) => key !== undefined)
}

/** The keys of the arguments that rules on this call read. */
export function keysRead(call: Call, rules: readonly LoadedRule[]): string[] {
  return rules
    .filter((rule) => rule.enforced && covers(rule, call))
    .flatMap((rule) => [...Object.keys(rule.args ?? {}), ...(rule.condition?.keys ?? [])])
}

export function covers(rule: Rule, call: Subject): boolean {
  const matchesOwn = rule.action === 'allow' ? matchesName : matchesInAnyCase
  return (
    matchesOwn(rule.server, call.server) &&
    matchesName(rule.user, call.user) &&
    matchesAny(rule.group, call.groups) &&
    matchesAny(rule.scope, call.scopes) &&
    matchesName(rule.risk, call.risk) &&
    (rule.tool === undefined || (call.kind === 'tool' && matchesOwn(rule.tool, call.name))) &&
    (rule.prompt === undefined || (call.kind === 'prompt' && matchesOwn(rule.prompt, call.name)))
  )
}

function matchesName(patterns: Patterns, name: string): boolean {
  return patterns === undefined || [patterns].flat().some((pattern) => matchesGlob(pattern, name))
}

export function matchesInAnyCase(patterns: Patterns, name: string): boolean {
  return matchesName(patterns && [patterns].flat().map((pattern) => pattern.toLowerCase()), name.toLowerCase())
}

function matchesAny(patterns: Patterns, names: readonly string[] = []): boolean {
  return patterns === undefined || names.some((name) => matchesName(patterns, name))
}

function matchesValues(rule: LoadedRule, call: Call, resolve: ResolvePath): boolean | undefined {
  // Doubt never favours the call: `allow` needs every value to match, the others any one, in any case.
  const matches = (patterns: Patterns, values: () => readonly string[], test = matchesGlob): boolean => {
    if (patterns === undefined) return true
    const [wanted, found] = [[patterns].flat(), values()]
    if (rule.action !== 'allow') return found.some((value) => wanted.some((one) => test(fold(one), fold(value))))
    return found.length > 0 && found.every((value) => wanted.some((one) => test(one, value)))
  }
  const paths = (): string[] => pathsOf(call).flatMap(resolve)
  const folders = rule.path && [rule.path].flat().flatMap((path) => (path.startsWith('**') ? path : resolve(path)))
  const variables: Record<Variable, () => Json> = {
    args: () => call.arguments,
    server: () => call.server,
    tool: () => (call.kind === 'tool' ? call.name : ''),
    prompt: () => (call.kind === 'prompt' ? call.name : ''),
    user: () => call.user,
    groups: () => call.groups ?? [],
    scopes: () => call.scopes ?? [],
    risk: () => call.risk,
    resources: () => resourcesOf(call),
    destinations: () => destinationsOf(call),
    paths,
  }
  return (
    Object.entries(rule.args ?? {}).every(([key, wanted]) =>
      matches([wanted].flat().map(String), () => valuesOf(at(call.arguments, key))),
    ) &&
    matches(rule.resource, () => resourcesOf(call)) &&
    matches(rule.destination, () => destinationsOf(call), matchesDestination) &&
    matches(folders, paths, containsPath) &&
    (rule.condition ? rule.condition.test((name) => variables[name]()) : true)
  )
}

/** A pattern with no `@` names a host, and so also the mail addresses at it. */
function matchesDestination(pattern: string, destination: string): boolean {
  return matchesGlob(pattern.toLowerCase(), pattern.includes('@') ? destination : destination.replace(/^.*@/, ''))
}

function valuesOf(argument: Json | undefined): string[] {
  if (argument === undefined) return []
  return (isArray(argument) ? argument : [argument]).map((one) => (typeof one === 'string' ? one : JSON.stringify(one)))
}

function fold(text: string): string {
  return foldCase(text.normalize())
}

function attempt(test: () => boolean | undefined): boolean | undefined {
  try {
    return test()
  } catch {
    return undefined
  }
}
