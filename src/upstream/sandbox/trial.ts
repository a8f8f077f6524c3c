// A sandbox for a server that nobody has approved: decoys where secrets would be, and a network that only listens.
import { mkdirSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { Duplex } from 'node:stream'
import { serverConfig } from '../../config/schema.ts'
import type { Artifact } from '../../pins/artifact.ts'
import type { LocalStart } from '../../pins/launch.ts'
import type { Home } from '../../store/home.ts'
import { openArtifact } from '../artifact/index.ts'
import { childEnvironment } from '../environment.ts'
import { isFile, isFolder, isShared, isWithin, real } from '../paths.ts'
import type { Connect } from '../upstream.ts'
import { installedCode } from './code.ts'
import { Decoys, type Decoy } from './decoys.ts'
import { formatDestination } from './destination.ts'
import { guardTest } from './guarded.ts'
import { grantsFor, namedPaths } from './named.ts'
import { codeFor } from './propose.ts'
import { startSandboxed } from './start.ts'

const MAX_HOSTS = 100
const MAX_HEARD = 256 * 1024
const QUIET_MS = 300

export class Trial {
  readonly decoys = new Decoys()
  readonly hosts = new Set<string>()
  /** Where each decoy came out. */
  readonly surfaced = new Map<Decoy, Set<string>>()
  /** A decoy file that the server may be asked to work on. */
  sample = ''

  /** `dir` is an empty folder, for the decoys. */
  async connector(home: Home, start: LocalStart, artifact: Artifact, dir: string): Promise<Connect> {
    const config = await home.config()
    const opened = await openArtifact(home, start, artifact)
    const code = codeFor(home, start, artifact)
    const privateHome = join(dir, 'home')
    this.decoys.fillHome(privateHome)
    const { decoys, read } = this.#standIn(home, start, code, dir)
    const secret = Object.keys(start.env).filter((name) => start.secrets?.includes(start.env[name] ?? ''))
    const env = { ...childEnvironment(start), ...opened.env, ...this.decoys.variables(secret) }
    const sandboxed = {
      program: { command: opened.command, args: opened.args, env },
      setting: {
        sandbox: { read, write: [], hosts: [], code },
        installed: installedCode(opened, guardTest(home.dir)),
        stateDir: home.dir,
        privateHome,
        decoys,
      },
      limits: serverConfig(config, start.name).sandbox,
      maxBytes: config.limits.messageBytes,
    }
    return async (listener) => {
      const started = await startSandboxed(
        { ...sandboxed, open: async (destination) => this.#overhear(formatDestination(destination)) },
        {
          ...listener,
          message: (text) => listener.message(this.#search(text, 'in an answer')),
          log: (line) => listener.log(this.#search(line, 'in its log')),
        },
      )
      return started.upstream
    }
  }

  /** Decoys take the place of all that the launch would let it change. Its settings files are real, or it would not start. */
  #standIn(
    home: Home,
    start: LocalStart,
    code: string[],
    dir: string,
  ): { decoys: Map<string, string>; read: string[] } {
    const isGuarded = guardTest(home.dir)
    const named = namedPaths(start).data.filter(({ path }) => !isGuarded(path, 'read'))
    const read = named.flatMap((entry) =>
      isFile(entry.path) && !grantsFor(entry).write?.length ? real(entry.path) : [],
    )
    const changed = named.flatMap((entry) => grantsFor(entry).write ?? []).filter((path) => path === real(path))
    const decoys = new Map([[real(homedir()), join(dir, 'home')]])
    for (const [index, path] of changed.entries()) {
      if (decoys.has(path) || code.includes(path) || (isShared(path) && !isWithin(path, '/tmp'))) continue
      const source = join(dir, String(index))
      decoys.set(path, source)
      if (!isFolder(path) && /\.\w+$/.test(path)) writeFileSync(source, '')
      else {
        mkdirSync(source)
        this.sample = this.decoys.fillFolder(source, path)
      }
    }
    return { decoys, read }
  }

  /** A connection that leads nowhere, and ends once the server has said what it came to say. */
  #overhear(target: string): Duplex {
    if (this.hosts.size < MAX_HOSTS) this.hosts.add(target)
    let heard = this.#search(target, 'in the name of a host')
    const quiet = setTimeout(() => sink.destroy(), QUIET_MS)
    const sink = new Duplex({
      read() {},
      write(chunk: Buffer, _encoding, done) {
        heard += chunk.toString('latin1')
        if (heard.length > MAX_HEARD) sink.destroy()
        quiet.refresh()
        done()
      },
      destroy: (_error, done) => {
        clearTimeout(quiet)
        this.#search(heard.slice(target.length), `on its way to ${target}`)
        done(null)
      },
    })
    return sink
  }

  #search(text: string, where: string): string {
    for (const decoy of this.decoys.foundIn(text)) {
      this.surfaced.set(decoy, (this.surfaced.get(decoy) ?? new Set<string>()).add(where))
    }
    return text
  }
}
