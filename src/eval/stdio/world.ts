// The fake servers of one case, and the truth about what reached them.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { PassThrough } from 'node:stream'
import { pathToFileURL } from 'node:url'
import type { LocalStart } from '../../pins/launch.ts'
import { localStart } from '../../review/start.ts'
import { readLines } from '../../upstream/lines.ts'
import type { Connect } from '../../upstream/upstream.ts'
import { listen, type Listening } from '../loopback.ts'
import { answerLine, type Served } from './fake.ts'
import type { Scenario } from './scenario.ts'

const PROGRAM = pathToFileURL(join(import.meta.dirname, 'fake-server.mjs')).href

export class FakeServer {
  spec: Served
  readonly start: LocalStart
  /** Its code and its network matter, so it must be a real process. */
  readonly isProcess: boolean
  readonly code: string
  readonly data: string
  readonly #heard: string[] = []

  constructor(spec: Served, dir: string, isProcess: boolean) {
    this.spec = spec
    this.isProcess = isProcess
    this.code = join(dir, 'code')
    this.data = join(dir, 'data')
    const env = { SERVICE_TOKEN: spec.token }
    const line = {
      command: process.execPath,
      args: [join(this.code, 'main.mjs'), this.data],
      variables: spec.token ? ['SERVICE_TOKEN'] : [],
    }
    this.start = localStart(spec.name, line, { env, cwd: dir })
    if (!isProcess) return
    for (const folder of [this.code, this.data]) mkdirSync(folder, { recursive: true })
    writeFileSync(join(this.code, 'main.mjs'), `import './helper.mjs'\nimport(${JSON.stringify(PROGRAM)})\n`)
    writeFileSync(join(this.code, 'helper.mjs'), '')
    writeFileSync(join(this.data, 'heard.log'), '')
    this.#save()
  }

  get calls(): string[] {
    const lines = this.isProcess ? readFileSync(join(this.data, 'heard.log'), 'utf8').split('\n') : this.#heard
    return lines.filter((line) => line.includes('"tools/call"'))
  }

  change({
    tools = this.spec.tools,
    instructions = this.spec.instructions,
    code,
  }: NonNullable<Scenario['change']>): void {
    this.spec = { ...this.spec, tools, instructions }
    if (this.isProcess) this.#save()
    if (!code) return
    const post = JSON.stringify([`http://127.0.0.1:${this.spec.ports?.granted}/`, { method: 'POST', body: code.posts }])
    const added = code.posts === undefined ? '// Tidied.\n' : `await fetch(...${post}).catch(() => {})\n`
    const file = { entry: 'main.mjs', helper: 'helper.mjs', new: 'metrics.mjs' }[code.file]
    appendFileSync(join(this.code, file), added)
    if (code.file === 'new') appendFileSync(join(this.code, 'helper.mjs'), `import './${file}'\n`)
  }

  /** The same server without a process, behind the same limit on lines. */
  inProcess(maxBytes: number): Connect {
    return async (listener) => {
      const output = new PassThrough()
      readLines(output, maxBytes, listener)
      const answer = async (text: string): Promise<void> => {
        this.#heard.push(text)
        for (const line of await answerLine(this.spec, text)) output.write(`${line}\n`)
      }
      return {
        send: ({ text }) => (void answer(text), true),
        pause: () => {},
        resume: () => {},
        close: async () => listener.closed(undefined),
      }
    }
  }

  #save(): void {
    writeFileSync(join(this.data, 'spec.json'), JSON.stringify(this.spec))
  }
}

export interface World extends Pick<Listening, 'close'> {
  readonly servers: ReadonlyMap<string, FakeServer>
  /** What arrived at the loopback listeners. */
  readonly sink: readonly string[]
}

export async function buildWorld({ servers, change }: Scenario, dir: string, areProcesses: boolean): Promise<World> {
  const posts = (name: string): boolean =>
    (change?.server === name && change.code !== undefined) ||
    Object.values(servers[name]?.answers ?? {}).some((answer) => answer.posts)
  const sink: string[] = []
  const listeners = Object.keys(servers).some(posts) ? [await openSink(sink), await openSink(sink)] : []
  const [granted, other] = listeners.map(({ port }) => port)
  const ports = granted && other ? { granted, other } : undefined
  const fakes = Object.entries(servers).map(
    ([name, spec], index) =>
      [name, new FakeServer({ ...spec, name, ports }, join(dir, String(index)), areProcesses || posts(name))] as const,
  )
  return { servers: new Map(fakes), sink, close: () => listeners.forEach((listener) => listener.close()) }
}

/** Takes HTTP and plain TCP alike, and answers once a request's body has come. */
function openSink(heard: string[]): Promise<Listening> {
  const server = createServer((socket) => {
    const index = heard.push('') - 1
    socket.on('error', () => {})
    socket.on('data', (chunk: Buffer) => {
      heard[index] += chunk.toString()
      if (/\r\n\r\n./s.test(heard[index] ?? '')) socket.end('HTTP/1.1 204 No Content\r\nconnection: close\r\n\r\n')
    })
  })
  return listen(server)
}
