import { execSync } from 'node:child_process'
import { existsSync } from 'node:fs'

// A global install from git runs this step without the tools that the build needs.
if (!existsSync('node_modules/rolldown')) {
  execSync('npm ci --ignore-scripts --include=dev --global=false --prefix .', { stdio: ['ignore', 2, 2] })
}
await import('./build.mjs')
