// Lets a person correct risk classes, and settle routine questions once.
import { RISKS } from '../config/risk.ts'
import { findApproval } from '../pins/approvals.ts'
import type { Launch } from '../pins/launch.ts'
import { atTerminal } from '../review/decider.ts'
import { classesThatAsk, grantStanding } from '../review/grants.ts'
import type { Choice } from '../review/reviewer.ts'
import { setRisk } from '../review/risk.ts'
import type { Home } from '../store/home.ts'
import { choose, chooseAny } from './prompts.ts'

export const ADJUST: Choice = { id: 'adjust', label: 'Approve, then choose which tools ask first' }

const MEANINGS = {
  read: 'only looks, and never asks',
  write: 'changes something',
  send: 'can carry data to someone else',
  execute: 'runs code or commands',
  privilege: 'changes who may do what',
}

export async function adjust(home: Home, server: string, launch: Launch): Promise<void> {
  const pins = findApproval(await home.lock.read(), server, launch)?.pins ?? []
  const tools = new Map(
    pins.flatMap(({ name, risk }) => (risk ? [[name, { id: name, label: `${name} (${risk})` }]] : [])),
  )
  for (const tool of await chooseAny('Is any tool in the wrong class? Space marks one.', [...tools.values()])) {
    const classes = RISKS.map((risk) => ({ id: risk, label: `${risk}: ${MEANINGS[risk]}` }))
    const chosen = await choose(`The class of ${tool}`, classes)
    const risk = RISKS.find((each) => each === chosen)
    if (risk) await setRisk(home, server, launch, { tool, risk }, atTerminal())
  }

  const approval = findApproval(await home.lock.read(), server, launch)
  if (!approval) return
  const classes = classesThatAsk(approval)
  const offered = classes.map(({ risk, tools: names }) => ({ id: risk, label: `${risk}: ${names.join(', ')}` }))
  const granted = await chooseAny('Which classes may run without asking? A suspicious call still asks.', offered)
  for (const { risk } of classes)
    if (granted.includes(risk)) await grantStanding(home, server, approval, { risk }, atTerminal())
}
