import { hash } from 'node:crypto'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { LocalStart } from '../../pins/launch.ts'
import { real } from '../paths.ts'

/** The folder that a server has for its HOME. It lasts from one start to the next. */
export function makePrivateHome(stateDir: string, { name, compartment }: LocalStart): string {
  // The hash keeps apart names that differ only in case or in characters that a path cannot hold.
  const id = hash('sha256', JSON.stringify([name, compartment])).slice(0, 20)
  const folder = join(real(stateDir), 'homes', `${name.replace(/[^\w-]/g, '_').slice(0, 40)}-${id}`)
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  return folder
}
