import * as z from 'zod'
import { Problem } from '../protocol/problem.ts'

const FORBIDDABLE = ['waivers', 'report-only', 'yes', 'unsandboxed'] as const
export type Forbidden = (typeof FORBIDDABLE)[number]

const WORDS: Readonly<Record<Forbidden, readonly [what: string, next: string]>> = {
  waivers: ['waiving a finding', 'Ask your administrator to approve the server.'],
  'report-only': ['report-only mode', 'Remove reportOnly from toolward.yaml.'],
  yes: ['approving with --yes or with no terminal', 'Run the command in a terminal, without --yes.'],
  unsandboxed: ['running a server without the sandbox', 'Leave out --no-sandbox, or ask your administrator.'],
}

export const forbidSettings = {
  forbid: z.array(z.enum(FORBIDDABLE)).default([]).describe("What nobody may do here. For an administrator's file."),
}

export function assertAllowed({ forbid }: { readonly forbid: readonly Forbidden[] }, act: Forbidden): void {
  const [what, next] = WORDS[act]
  if (forbid.includes(act)) throw new Problem('FORBIDDEN', `this machine's policy forbids ${what}`, next)
}
