// A rule that restricts, and whose name is misspelt, restricts nothing and raises no error.
import type { Rule } from '../config/policy.ts'
import type { Config } from '../config/schema.ts'
import type { Lock } from '../pins/lock.ts'
import { alternatives } from './glob.ts'
import { matchesInAnyCase, titleOf } from './rules.ts'

/** A line for each name in the user's own `ask`, `deny` and `hide` rules that matches nothing approved. */
export function unmatchedNames({ rules }: Config, lock: Lock): string[] {
  // An administrator writes rules for servers that this user may never have.
  const isOwnRestriction = (rule: Rule): boolean => rule.action !== 'allow' && !rule.managed
  return rules.flatMap((rule, index) =>
    isOwnRestriction(rule) ? unmatchedIn(rule, lock).map((what) => `${titleOf(rule, index)} names ${what}`) : [],
  )
}

function unmatchedIn(rule: Rule, { servers }: Lock): string[] {
  const unmatched = (kind: 'server' | 'tool' | 'prompt', names: readonly string[]): string[] =>
    [rule[kind] ?? []]
      .flat()
      .flatMap(alternatives)
      .filter((pattern) => !names.some((name) => matchesInAnyCase(pattern, name)))
      .map((pattern) => `the ${kind} "${pattern}", and no approved ${kind} matches`)
  const covered = Object.keys(servers).filter((name) => matchesInAnyCase(rule.server, name))
  const approvals = covered.flatMap((name) => servers[name] ?? [])
  // What a server offers is unknown until it has been started.
  const isKnown = approvals.length > 0 && approvals.every(({ eras }) => eras.length > 0)
  const pins = approvals.flatMap((approval) => approval.pins)
  const items = (['tool', 'prompt'] as const).flatMap((kind) =>
    unmatched(
      kind,
      pins.flatMap((pin) => (pin.kind === kind ? pin.name : [])),
    ),
  )
  return [...unmatched('server', covered), ...(isKnown ? items : [])]
}
