// The reasons to ask a person, and what a lasting yes to each of them covers.
import { hash } from 'node:crypto'
import { eachText } from '../protocol/json.ts'
import { classScope, toolScope, type Call, type Concern, type Scope } from './call.ts'
import { looksAtValues, type LoadedRule, type Ruling } from './rules.ts'
import { secretKinds } from './secrets.ts'

export function policyConcerns(call: Call, rulings: readonly Ruling[], digest: () => string): Concern[] {
  if (rulings.length === 0 && call.risk !== 'read') {
    return [{ kind: 'risk', reason: `the tool's risk class is ${call.risk}`, grant: toolScope(call.name) }]
  }
  return rulings
    .filter(({ action }) => action === 'ask')
    .map(({ rule }) => ({ kind: 'rule', reason: `${rule.title} asks about it`, grant: ruleScope(rule, call, digest) }))
}

export function secretConcerns(call: Call, digest: () => string): Concern[] {
  const kinds = new Set<string>()
  eachText([call.name, call.arguments], (text) => secretKinds(text).forEach((kind) => kinds.add(kind)))
  if (kinds.size === 0) return []
  const grant = { key: `secret:${digest()}`, label: `${exactly(call)}, with its secret` }
  return [{ kind: 'secret', reason: `the arguments hold a secret (${[...kinds].join(', ')})`, grant }]
}

/** The grants that would settle a concern. One by class settles the routine question, and no other. */
export function grantsFor({ kind, grant }: Concern, call: Call): string[] {
  if (!grant) return []
  return kind === 'risk' ? [grant.key, classScope(call.risk).key] : [grant.key]
}

/** For the model. A dataflow concern may quote a server, so only its kind is told. */
export function summarise(concerns: readonly Concern[]): string {
  const told = concerns.map(({ kind, reason }) =>
    ['risk', 'rule', 'secret'].includes(kind) ? reason : `the dataflow check flagged it (${kind})`,
  )
  return [...new Set(told)].join(', and ')
}

/** A yes settles only the rule that asked, as it is worded now, and only these values if it looked at them. */
function ruleScope(rule: LoadedRule, call: Call, digest: () => string): Scope | undefined {
  if (rule.managed) return undefined
  const wording = JSON.stringify({ ...rule, title: undefined, condition: undefined })
  const isExact = looksAtValues(rule) || call.kind === 'resource'
  const id = hash('sha256', `${wording}\n${isExact ? digest() : `${call.kind} ${call.name}`}`)
  const label = isExact ? exactly(call) : `calls of ${call.name}`
  return { key: `rule:${id}`, label: `${label}, under ${rule.title}` }
}

/** A resource's URI may hold a secret, so a label leaves it out. */
function exactly({ kind, name }: Call): string {
  return kind === 'resource' ? 'reading this one resource' : `${name} with exactly these arguments`
}
