import { enact } from '../audit/enact.ts'
import type { Risk } from '../config/risk.ts'
import type { Launch } from '../pins/launch.ts'
import type { Pin } from '../pins/lock.ts'
import { Problem } from '../protocol/problem.ts'
import type { Home } from '../store/home.ts'
import { amend, type Decider } from './decider.ts'

/** Pins the class that a person chose for an approved tool. */
export function setRisk(
  home: Home,
  server: string,
  launch: Launch,
  { tool, risk }: { readonly tool: string; readonly risk: Risk },
  decider: Decider,
): Promise<void> {
  const isTool = ({ kind, name }: Pin): boolean => kind === 'tool' && name === tool
  return enact(home, { event: 'approval', server, tool, decision: 'classify', reason: risk, ...decider }, () =>
    amend(home, { server, launch }, (approval) => {
      if (!approval.pins.some(isTool))
        throw new Problem('NOT_APPROVED', `${server} has no approved tool named ${tool}`, 'Check the name.')
      return { ...approval, pins: approval.pins.map((pin) => (isTool(pin) ? { ...pin, risk } : pin)) }
    }),
  )
}
