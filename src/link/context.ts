import { randomUUID } from 'node:crypto'
import { serverConfig, type Config } from '../config/schema.ts'
import { checkFlow, type Call } from '../flow/check.ts'
import type { Flag } from '../flow/flag.ts'
import { echoesOf, learnCall, Lesson } from '../flow/learn.ts'
import { Origins } from '../flow/origins.ts'
import { Source } from '../flow/source.ts'
import { valuesOf } from '../flow/values.ts'
import type { Json } from '../protocol/json.ts'
import type { Tokens } from '../scan/tokens.ts'
import { append, create, expire, renewDefinitions, warn } from '../store/contexts.ts'
import type { Home } from '../store/home.ts'
import type { Caller } from './scope.ts'
import { SharedMemory, type Copy } from './shared-memory.ts'

const FROM_HOST = process.env.TOOLWARD_CONTEXT || 'default'

export interface Delivery {
  /** For a tool's result: the call that it answers, and the result. Anything else is all prose. */
  readonly call?: { readonly tool?: string; readonly arguments?: Json | undefined } | undefined
  readonly result?: Json | undefined
  /** What the scanner found, if a suspected injection is being delivered. It is stored, so it quotes nothing. */
  readonly suspicion?: string | undefined
}

/** One message on its way to the model. */
export interface Reading {
  add(text: string, tokens: Tokens): void
  /** The message may be delivered once this has resolved. */
  commit(delivery?: Delivery): Promise<void>
}

interface Warning {
  readonly id: string
  readonly server: string
  readonly suspicion: string
}

/** One link's view of its context: what it tells the other links, and what it asks before a call. */
export class Context {
  readonly #home: Pick<Home, 'db' | 'config'>
  readonly #server: string
  readonly #caller: Caller
  #shared: SharedMemory | undefined
  #definitions: readonly Json[] | undefined
  #id = ''
  #unlearned: (() => void)[] = []

  constructor(home: Pick<Home, 'db' | 'config'>, server: string, caller: Caller) {
    this.#home = home
    this.#server = server
    this.#caller = caller
  }

  /** Names the context as of the last check. It changes when the context expires. */
  get id(): string {
    return this.#id
  }

  /** Tells this context from the user's others. */
  label(config: Config): string {
    const client = this.#caller.context
    const own = serverConfig(config, this.#server).context
    if (client !== undefined) return own === undefined ? client : `${client} ${own}`
    return own ?? FROM_HOST
  }

  /** Counts all that the server says about itself as its prose. */
  async describe(definitions: readonly Json[], config: Config): Promise<void> {
    this.#definitions = definitions
    await this.#storeDefinitions(this.#sharedUnder(config), config)
  }

  async check(call: Call, config: Config): Promise<readonly Flag[]> {
    this.learn()
    const { memory, state } = await this.#current(config)
    const origins = new Origins(memory, this.#server, config)
    const values = valuesOf(call.arguments, call.tool.inputSchema)
    const flags = checkFlow(origins, call, values)
    this.#unlearned.push(() => {
      if (flags.length === 0) learnCall(origins, values)
      echoesOf(call.arguments, values)
    })
    return state.warning === null || call.risk === 'read' ? flags : [injectionFlag(state.warning), ...flags]
  }

  /** Notes the user's own values in the calls checked so far. That is best done while the server works. */
  learn(): void {
    for (const note of this.#unlearned.splice(0)) {
      try {
        note()
      } catch {
        // The call is on its way already. A value left unnoted only adds a question, and delivery finds echoes itself.
      }
    }
  }

  /** Does now what would otherwise wait for a quiet moment. */
  index(): void {
    this.#shared?.index()
  }

  async reading(): Promise<Reading> {
    this.learn()
    const copy = this.#shared?.recent() ?? (await this.#current(await this.#home.config()))
    const shared = this.#shared!
    const server = this.#server
    const source = copy.memory.source(server, 'results')
    const lesson = new Lesson(copy.memory.printer, source)
    return {
      add: (text, tokens) => lesson.add(text, tokens),
      commit: ({ call, result, suspicion } = {}) => {
        if (call && result !== undefined) lesson.addFields(call.arguments, result)
        lesson.finish()
        if (suspicion === undefined) return shared.save(copy, source)
        const warning: Warning = { id: randomUUID(), server, suspicion }
        return shared.save(copy, source, warn(shared.name, JSON.stringify(warning)))
      },
    }
  }

  async #current(config: Config): Promise<Copy> {
    const shared = this.#sharedUnder(config)
    const copy = await shared.current(idleMs(config))
    const id = `${shared.name} ${copy.state.life}`
    if (id === this.#id) return copy
    // The context is new to this link: it expired, or the config moved the server to another.
    await this.#storeDefinitions(shared, config)
    this.#id = id
    return shared.current(idleMs(config))
  }

  #sharedUnder(config: Config): SharedMemory {
    const name = JSON.stringify([this.#caller.user, this.label(config)])
    if (this.#shared?.name !== name) this.#shared = SharedMemory.of(this.#home.db, name)
    return this.#shared
  }

  async #storeDefinitions(shared: SharedMemory, config: Config): Promise<void> {
    if (!this.#definitions) return
    const { db } = this.#home
    const server = this.#server
    const printer = await shared.printer()
    const definitions = printer.name(JSON.stringify([server, this.#definitions]))
    const now = Date.now()
    // Idle contexts are emptied first, since adding to one would count as using it.
    const [renewed] = await db.write(
      renewDefinitions(shared.name, definitions, now),
      ...expire(now - idleMs(config), now),
      create(shared.name, now),
    )
    if (renewed) return
    const source = new Source(server, 'definitions')
    const lesson = new Lesson(printer, source)
    lesson.addAll(this.#definitions)
    lesson.finish()
    await db.write(...append(shared.name, 'definitions', { server, definitions, change: source.whole() }, now))
  }
}

function idleMs({ dataflow }: Config): number {
  return dataflow.idleMinutes * 60_000
}

function injectionFlag(warning: string): Flag {
  const { server, suspicion } = JSON.parse(warning) as Warning
  return { kind: 'injection', source: server, reason: `${server} sent a suspected injection: ${suspicion}`, warning }
}
