// What npm and PyPI have in common.
import type { PackagePin, Tree } from '../../pins/artifact.ts'
import type { LocalStart } from '../../pins/launch.ts'
import type { Home } from '../../store/home.ts'
import type { CommandLine, PackageRequest } from './launchers.ts'

/** One launch, and the folder that its package manager works in. */
export interface Job {
  readonly home: Home
  readonly start: LocalStart
  readonly request: PackageRequest
  readonly dir: string
}

export interface Resolved {
  /** The places in the tree of the packages that the launch names, the server first. */
  readonly roots: readonly string[]
  readonly tree: Tree
}

/** What the registry says of the server's package. All of it is the publisher's text. */
export interface Listing {
  readonly publisher?: string
  readonly deprecated?: string
  /** Where its attestations are, when it claims provenance. */
  readonly attestations?: string
}

export interface Advisory {
  readonly name: string
  readonly summary: string
}

export interface Installed extends CommandLine {
  readonly env: Readonly<Record<string, string>>
  /** The folder of the tree's programs. */
  readonly bin: string
  readonly interpreter: string
}

export interface Registry {
  /** Runs no package's code, unless `scripts` allows a source build. */
  resolve(job: Job, scripts: boolean): Promise<Resolved>
  /** Installs exactly the pinned tree. */
  install(job: Job, pin: PackagePin): Promise<void>
  /** Both follow `resolve`, in the same folder. */
  listing(job: Job, name: string, version: string): Promise<Listing>
  advisories(job: Job, tree: Tree): Promise<Advisory[]>
  program(job: Job, pin: PackagePin): Installed
}
