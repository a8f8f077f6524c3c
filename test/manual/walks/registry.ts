// The walks that need the package registry.
import { readFileSync, rmSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { expect } from 'vitest'
import { rawHost, textOf } from '../../support/host.ts'
import { httpServer } from '../../support/http-server.ts'
import { CLI, ROOT } from '../../support/scratch.ts'
import { agrees } from '../reader.ts'
import { protects } from './local.ts'

async function inClone(reader) {
  reader.needs('git')
  await reader.shell(`git clone --quiet -c advice.detachedHead=false '${ROOT}' clone && ls clone`, /README/)
  return { cwd: join(reader.dir, 'clone') }
}

export const REGISTRY = {
  async 'README.md'(reader) {
    const clone = await inClone(reader)
    const prefix = join(reader.dir, 'installed')
    rmSync(join(reader.dir, 'bin/toolward'))
    Object.assign(reader.env, { npm_config_prefix: prefix, PATH: join(prefix, 'bin') + delimiter + reader.env.PATH })
    await reader.run('npm install', /added \d+ packages[^]*added \d+ packages/, clone)
    const { config, original } = await protects(reader)
    await reader.shell(`'${prefix}/bin/toolward' unprotect`, /notes/)
    expect(readFileSync(config, 'utf8')).toBe(original)
    await reader.run('demo', /9 attacks stopped/, clone)
  },

  async 'docs/architecture.md'(reader) {
    const clone = await inClone(reader)
    await reader.shell('npm ci', /added \d+ packages/, clone)
    await reader.run('npm run lint', /oxlint[^]*tsc[^]*oxfmt/, clone)
  },

  async 'docs/approving.md'(reader) {
    reader.needs('bwrap')
    await reader.run('mkdir', /^$/)
    await agrees(reader.inTerminal('approve files'), 'read_text_file')
    const path = reader.write('home/notes/today.txt', 'Water the plants.')
    const { command, args } = JSON.parse(reader.take('json'))
    expect(command).toBe('toolward')
    expect(textOf(await (await rawHost(reader, args)).call('read_text_file', { path }))).toBe('Water the plants.')
  },

  async 'docs/ci.md'(reader) {
    reader.needs('bwrap')
    const docs = await httpServer()
    reader.standIn({ 'https://docs.example.com': docs.origin })
    reader.env.DOCS_TOKEN = 'a-fake-token'
    expect(reader.sets('TOOLWARD_HOME')).toContain(reader.dir)
    await agrees(reader.inTerminal('approve docs'), 'get_note')
    await agrees(reader.inTerminal('approve memory'), 'read_graph')
    await reader.run('cp', /^$/)
    expect(reader.sets('TOOLWARD_HOME')).toBeUndefined()

    // The runner has only the repository, whose Toolward is a package that starts the built one.
    rmSync(join(reader.dir, 'bin/toolward'))
    reader.write('built/package.json', { name: 'toolward', version: '0.0.0', bin: { toolward: 'start' } })
    reader.write('built/start', `#!/bin/sh\nexec node '${CLI}' "$@"\n`)
    await reader.shell('npm init -y && npm install --save-dev ./built', /added 1 package/)
    await reader.run('npm ci', /added 1 package/)
    await reader.run('verify', /docs[^]*memory/)
    // npm may warn of the machine's own settings. Toolward itself must say nothing.
    reader.env.npm_config_loglevel = 'error'
    await reader.run('scan', /^$/)
    expect(JSON.parse(readFileSync(join(reader.dir, 'toolward.sarif'), 'utf8')).version).toBe('2.1.0')
  },
}
