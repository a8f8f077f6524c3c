// Standing grants that a person gives ahead of any call.
import { Recorder } from '../audit/recorder.ts'
import { RISKS, type Risk } from '../config/risk.ts'
import { launchId } from '../pins/approvals.ts'
import type { Approval } from '../pins/lock.ts'
import { classScope, toolScope, type Scope } from '../policy/call.ts'
import { ceilingOf } from '../policy/ceiling.ts'
import { addGrants, ANY } from '../store/grants.ts'
import type { Home } from '../store/home.ts'
import type { Decider } from './decider.ts'

/** The classes of an approval's tools that ask by default, each with its tools: what there is to offer. */
export function classesThatAsk({ pins }: Approval): { risk: Risk; tools: string[] }[] {
  const toolsOf = (risk: Risk): string[] => pins.filter((pin) => pin.risk === risk).map(({ name }) => name)
  return RISKS.filter((risk) => risk !== 'read')
    .map((risk) => ({ risk, tools: [...new Set(toolsOf(risk))] }))
    .filter(({ tools }) => tools.length > 0)
}

/** Stops routine questions about a whole class or, given a tool, about that tool while it stays in the class. */
export async function grantStanding(
  home: Home,
  server: string,
  approval: Approval,
  { risk, tool, user = ANY }: { readonly risk: Risk; readonly tool?: string; readonly user?: string },
  decider: Decider,
): Promise<Scope> {
  const scope = tool === undefined ? classScope(risk) : toolScope(tool)
  const holder = { server, launch: launchId(approval.launch), user, context: ANY, ceiling: ceilingOf(risk, approval) }
  const entry = { event: 'grant', server, tool, decision: 'always', reason: scope.label, ...decider }
  await Recorder.of(home.db).record(entry, ...addGrants(holder, [scope]))
  return scope
}
