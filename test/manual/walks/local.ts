// Hosts, local servers and the machine that they run on.
import { mkdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect } from 'vitest'
import { SERVER } from '../../artifacts/support/registry.ts'
import { eventually, rawHost, textOf } from '../../support/host.ts'
import { httpServer } from '../../support/http-server.ts'
import { approvedServer, fakeServer, tool } from '../../support/server.ts'
import { agrees } from '../reader.ts'

const NOTES = { tools: [tool('get_note')] }
const read = (file) => readFileSync(file, 'utf8')

/** Puts a server in Cursor's config, and takes the step `toolward protect`. Gives the config's path and first text. */
export async function protects(reader) {
  reader.needs('bwrap')
  const [, command, ...args] = fakeServer(reader, 'notes', NOTES).launch
  const original = JSON.stringify({ mcpServers: { notes: { command, args } } })
  const config = reader.write('home/.cursor/mcp.json', original)
  const screen = reader.inTerminal('protect')
  await screen.choose('Start 1 server')
  await agrees(screen, 'get_note')
  expect(read(config)).toContain('toolward.mjs')
  return { config, original }
}

export const LOCAL = {
  async 'docs/hosts.md'(reader) {
    const { config, original } = await protects(reader)
    await reader.run('status', /notes.*sandbox/)
    await reader.run('unprotect', /notes/)
    expect(read(config)).toBe(original)
  },

  async 'docs/hosts.md#the-edit'(reader) {
    await reader.packages.publish('notes', '1.0.0')
    reader.standIn({ '/usr/bin/node': process.execPath, '/home/me/.config/toolward': reader.env.TOOLWARD_HOME })
    const shown = JSON.parse(`{${reader.take('jsonc')}}`)
    const { args, env } = shown.notes
    const [command, ...rest] = args.slice(args.indexOf('--') + 1)
    const config = reader.write('home/.cursor/mcp.json', { mcpServers: { notes: { command, args: rest, env } } })
    await reader.shell('NOTES_KEY=fake toolward protect --yes --no-sandbox', /notes/)
    expect(JSON.parse(read(config)).mcpServers).toEqual(shown)
  },

  async 'docs/approving.md#the-launch'(reader) {
    const { script, launch } = fakeServer(reader, 'weather', { ...NOTES, answers: { get_note: { env: true } } })
    reader.standIn({ '/opt/weather/server.js': launch.slice(launch.indexOf(script)).join(', ') })
    reader.settings()
    Object.assign(reader.env, { WEATHER_KEY: 'fake', OTHER_KEY: 'fake' })
    await reader.shell('toolward approve weather --yes --no-sandbox', /get_note/)
    const variables = textOf(await (await rawHost(reader, ['run', 'weather'])).call('get_note'))
    expect(variables.match(/\w+_KEY/g)).toEqual(['WEATHER_KEY'])
  },

  async 'docs/sandbox.md#the-code'(reader) {
    reader.needs('bwrap')
    await reader.packages.publish('shop', '1.0.0')
    await reader.shell('toolward approve shop --yes -- npx -y shop', /1\.0\.0/)
    await reader.packages.publish('shop', '1.1.0')
    await agrees(reader.inTerminal('update'), 'shop changed')
    expect(JSON.stringify(reader.lock())).toContain('1.1.0')
    await reader.packages.publish('shop', '1.2.0')
    await reader.run('--dry-run', /shop changed[^]*stays as it was/, { status: 1 })
  },

  async 'docs/sandbox.md#publishers'(reader) {
    reader.settings()
    await reader.packages.publish('listed', '1.0.0', { by: 'example-releases' })
    await reader.packages.publish('other', '1.0.0')
    const approve = (name) => `toolward approve ${name} --yes --no-sandbox -- npx -y ${name}`
    await reader.shell(approve('listed'), /example-releases/)
    await reader.shell(approve('other'), /matches nothing under "publishers"/, { status: 1 })
  },

  async 'docs/sandbox.md#the-sandbox'(reader) {
    reader.needs('bwrap')
    const { memoryMb } = reader.settings().servers.browser.sandbox
    const script = reader.write(
      'browser/main.mjs',
      `import { readFileSync } from 'node:fs'\n${SERVER}\nserve(readFileSync('/proc/self/limits', 'utf8'))`,
    )
    await reader.shell(`toolward approve browser --yes -- node ${script}`, /get_item/)
    const host = await rawHost(reader, ['run', 'browser', '--', 'node', script])
    expect(textOf(await host.call('get_item'))).toMatch(new RegExp(`Max data size +${(memoryMb + 1024) * 2 ** 20} `))
  },

  async 'docs/sandbox.md#trying-an-unknown-server'(reader) {
    reader.needs('bwrap')
    await reader.packages.publish('some-server', '1.0.0')
    await reader.run('try', /decoy/)
  },

  async 'docs/sandbox.md#credentials'(reader) {
    reader.settings({ rules: [{ action: 'allow' }] })
    reader.env.GITHUB_READ_TOKEN = 'reads'
    await reader.shell('toolward secret set github-write', /github-write/, { input: 'writes' })
    const answers = { 'tools/call': { env: true } }
    const github = await approvedServer(reader, 'github', { tools: [tool('get_issue'), tool('edit_issue')], answers })
    const host = await github.host()
    const tokenOf = async (name) => JSON.parse(textOf(await host.call(name))).GITHUB_TOKEN
    expect([await tokenOf('get_issue'), await tokenOf('edit_issue')]).toEqual(['reads', 'writes'])
  },

  async 'docs/console.md'(reader) {
    const opened = reader.write('opened', '')
    reader.env.BROWSER = reader.program('browser', `printf %s "$1" > '${opened}'`)
    const running = reader.start('console')
    await eventually(() => read(opened)).toMatch(/^http:\/\/127\.0\.0\.1:/)
    await running.sees(/Ctrl-C/)
    expect(await (await fetch(read(opened))).text()).toContain('<title>Toolward')
    expect(await running.stop()).toBe(0)

    reader.write(opened, '')
    reader.settings()
    const host = await (await approvedServer(reader, 'notes', { tools: [tool('edit_note')] })).host()
    expect(textOf(await host.call('edit_note'))).toContain('toolward review')
    expect(read(opened)).toBe('')
  },

  async 'docs/managed.md'(reader) {
    reader.needs('bwrap')
    // This sudo is root only in a namespace of its own, whose /etc is a scratch folder.
    mkdirSync(join(reader.dir, 'etc'))
    const namespace = `--unshare-user --uid 0 --gid 0 --dev-bind / / --bind '${reader.dir}/etc' /etc`
    reader.program('sudo', `exec bwrap ${namespace} --ro-bind-try /etc/passwd /etc/passwd --die-with-parent "$@"`)
    const policy = reader.write('policy.yaml', reader.take('yaml'))

    const [docs, { launch }] = [await httpServer(), fakeServer(reader, 'notes', NOTES)]
    reader.standIn({
      'https://docs.example.com': docs.origin,
      '/opt/notes/server': launch.slice(1).join(' '),
      '/srv/notes': dirname(reader.write('srv/note.txt', '')),
    })
    expect(reader.sets('TOOLWARD_HOME')).toContain(reader.dir)
    await agrees(reader.inTerminal('approve docs'), 'send_note')
    await agrees(reader.inTerminal('approve notes'), 'get_note')
    await reader.run('sudo install', /^$/)
    expect(reader.sets('TOOLWARD_HOME')).toBeUndefined()

    await reader.shell('sudo toolward revoke notes', /administrator/, { status: 1 })
    await reader.shell(`sudo install -m 644 '${policy}' /etc/toolward/toolward.yaml`, /^$/)
    await reader.shell(`sudo toolward approve more --yes --url ${docs.url}`, /policy forbids/, { status: 1 })
  },
}
