// Possession is not authentication: a handle or a task belongs to the user that its server first gave it to.
import { serverConfig } from '../../config/schema.ts'
import type { Inbound } from '../../link/inspector.ts'
import type { Custody, Terms } from '../../link/scope.ts'
import type { Edit } from '../../protocol/edit.ts'
import { at, eachText, isArray, textAt, type Json } from '../../protocol/json.ts'
import type { Request } from '../../protocol/message.ts'
import { CALLS } from '../../protocol/methods.ts'
import { Problem } from '../../protocol/problem.ts'
import type { Database } from '../../store/database.ts'
import { bindHandles, handleId, heldHandles } from '../../store/handles.ts'
import { handlesIn, presentedIn, type Found } from './handles.ts'

const TASK = 'taskId'
/** A shorter value may be a counter, and cart 7 is not order 7. A longer one is the same under any field. */
const UNIQUE_LENGTH = 16
const MAX_HANDLES = 10_000

export class UserCustody implements Custody {
  readonly #db: Database
  readonly #server: string
  readonly #user: string

  constructor(db: Database, server: string, user: string) {
    this.#db = db
    this.#server = server
    this.#user = user
  }

  async check(request: Request, terms: Terms): Promise<void> {
    const presented = [...presentedIn(inputsOf(request), this.#fields(terms)), ...tasksIn(request)]
    if (presented.length === 0) return
    const ids = presented.map((found) => this.#id(found, terms))
    const held = await heldHandles(this.#db, this.#user, bounded(ids))
    const stray = presented.find(({ isExact }, index) => !isExact || !held.has(ids[index]!))
    if (!stray) return
    // One answer for every case, so that it does not tell whether the handle exists.
    const message = `the handle in ${stray.field} was not issued to you, or has expired`
    throw new Problem('HANDLE_REFUSED', message, `Get a new one from ${this.#server}.`)
  }

  async learn({ route, method, payload, cause, terms }: Inbound): Promise<Edit[]> {
    if (route === 'result' && method === 'tasks/list') return this.#othersTasks(payload.tasks, terms)
    const isCall = route === 'result' && CALLS.has(method)
    const isOutcome = isCall || method.startsWith(route === 'result' ? 'tasks/' : 'notifications/tasks')
    if (!isOutcome || payload.isError === true) return []

    const fields = this.#fields(terms)
    const issued = withoutEchoes(handlesIn(payload, fields), cause, fields)
    const task = isCall ? (textAt(payload, 'task', TASK) ?? textAt(payload, TASK)) : undefined
    if (task !== undefined) issued.push({ field: TASK, value: task, isExact: true })
    if (issued.length === 0) return []
    const ids = bounded(issued.map((found) => this.#id(found, terms)))
    await bindHandles(this.#db, this.#user, ids, terms.config.serve.handleMinutes * 60_000)
    return []
  }

  async #othersTasks(tasks: Json | undefined, terms: Terms): Promise<Edit[]> {
    const ids = (isArray(tasks) ? tasks : []).map((task) =>
      this.#id({ field: TASK, value: textAt(task, TASK) ?? '' }, terms),
    )
    const held = await heldHandles(this.#db, this.#user, bounded(ids))
    return ids.flatMap((id, index): Edit[] => (held.has(id) ? [] : [{ path: ['tasks', index], remove: true }]))
  }

  #fields({ config }: Terms): readonly string[] {
    return serverConfig(config, this.#server).handles
  }

  #id({ field, value }: Omit<Found, 'isExact'>, { approval: { sandbox } }: Terms): string {
    // Sandboxes that share nothing cannot hold each other's state, and may well count from 1 alike.
    const isApart = sandbox && sandbox.write.length === 0 && sandbox.hosts.length === 0
    const kind = field === TASK || value.length < UNIQUE_LENGTH ? field : ''
    return handleId(this.#server, isApart ? this.#user : '', kind, value)
  }
}

/** Without the protocol's own fields, whose names a handle may share. */
function inputsOf({ params }: Request): Json {
  return [params.arguments ?? null, params.inputResponses ?? null, params.context ?? null]
}

function tasksIn({ method, params }: Request): Found[] {
  const named = method.startsWith('tasks/') && method !== 'tasks/list' ? (params.taskId ?? 'none') : undefined
  const followed = method === 'subscriptions/listen' ? at(params, 'notifications', 'taskIds') : undefined
  const related = at(params, '_meta', 'io.modelcontextprotocol/related-task', TASK)
  return (named ?? followed ?? related) === undefined
    ? []
    : handlesIn({ [TASK]: [named ?? null, followed ?? null, related ?? null] }, [TASK])
}

/** A value that the caller slipped in under another name, and got back, was not issued to them. */
function withoutEchoes(found: Found[], cause: Request | undefined, fields: readonly string[]): Found[] {
  if (found.length === 0 || !cause) return found
  const checked = new Set(handlesIn(inputsOf(cause), fields).map(({ value }) => value))
  const said = new Set<string>()
  eachText([inputsOf(cause), cause.params.uri ?? null], (text, _path, isKey) => {
    if (isKey) return
    said.add(text)
    for (const word of text.match(/[\w-]{8}[\w-]*/g) ?? []) said.add(word)
  })
  return found.filter(({ value }) => checked.has(value) || !said.has(value))
}

function bounded(ids: readonly string[]): string[] {
  const distinct = [...new Set(ids)]
  if (distinct.length <= MAX_HANDLES) return distinct
  throw new Problem('TOO_MANY', `one message holds more than ${MAX_HANDLES} handles`, 'Ask for less at a time.')
}
