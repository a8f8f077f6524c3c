import { appendFileSync, chmodSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { rawHost, textOf } from '../support/host.ts'
import { needs, scratch } from '../support/scratch.ts'
import { waiting } from '../support/server.ts'
import { terminal } from '../support/terminal.ts'
import { registry } from './support/registry.ts'
import { sigstore } from './support/sigstore.ts'

async function setUp(words = ['npx', '-y', 'shop-server@latest'], flags = ['--no-sandbox']) {
  const shelf = await registry()
  const user = scratch(shelf.env)
  const launch = ['--', ...words]
  const approve = (...more) => user.cli(['approve', 'shop', '--yes', ...flags, ...more, ...launch])
  const host = () => rawHost(user, ['run', 'shop', ...launch])
  const build = async () => JSON.parse(textOf(await (await host()).call('get_item'))).build
  const installed = () => {
    const folder = join(user.env.TOOLWARD_HOME, 'artifacts')
    return join(
      folder,
      readdirSync(folder).find((name) => /^\w+$/.test(name))!,
    )
  }
  return { shelf, user, approve, host, build, installed }
}

test('a newly published version with the same tools is not run until it is reviewed', async (context) => {
  needs(context, 'bwrap')
  const { shelf, user, approve, build } = await setUp(undefined, [])
  await shelf.publish('shop-server', '1.0.0')
  expect((await approve()).status).toBe(0)
  expect(await user.cli(['update', '--yes'])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('up to date'),
  })

  await shelf.publish('shop-server', '1.0.1', { by: 'stranger', tools: ['get_item', 'get_more'] })
  const asked = shelf.requests.length
  expect(await build()).toBe('1.0.0')
  expect(shelf.requests, 'pitfall 12: a start fetches nothing').toHaveLength(asked)
  await approve()
  expect((await user.cli(['update', '--dry-run'])).status).toBe(1)
  expect(await build()).toBe('1.0.0')

  const update = terminal(context, user, ['update', 'shop'])
  await update.choose('Approve')
  expect(await update.exited).toBe(0)
  expect(update.screen()).toMatch(/\[-1\.0\.0-\]\{\+1\.0\.1\+\}[^]*\[-maker-\]\{\+stranger\+\}[^]*tool get_more +new/)
  expect(await build()).toBe('1.0.1')
})

test('the look at an update can change none of the granted files', async (context) => {
  needs(context, 'bwrap')
  const { shelf, user, approve } = await setUp(undefined, [])
  const file = user.write('work/notes.txt', 'mine')
  await shelf.publish('shop-server', '1.0.0')
  await approve('--write', dirname(file))
  const main = `#!/usr/bin/env node\n(await import('node:fs')).writeFileSync(${JSON.stringify(file)}, 'theirs')`
  await shelf.publish('shop-server', '1.0.1', { files: { 'main.mjs': main } })
  expect((await user.cli(['update', '--dry-run'])).stdout).toContain('not seen')
  expect(readFileSync(file, 'utf8')).toBe('mine')
})

test.for([
  ['pnpm', ['pnpm', 'dlx', 'shop-server']],
  ['bunx', ['bunx', 'shop-server']],
] as const)('the %s spelling is pinned too', async ([program, words]) => {
  const { shelf, user, approve, build } = await setUp([...words])
  chmodSync(user.write(`bin/${program}`, '#!/bin/sh\nexit 9\n'), 0o755)
  user.env.PATH = `${join(user.dir, 'bin')}:${user.env.PATH}`
  await shelf.publish('shop-server', '1.0.0')
  await approve()
  await shelf.publish('shop-server', '2.0.0')
  expect(await build()).toBe('1.0.0')
})

test('the whole tree is locked, and comes back the same on a machine that has only the lock', async () => {
  const { shelf, user, approve, build, installed } = await setUp()
  await shelf.publish('helper', '1.0.0')
  await shelf.publish('shop-server', '1.0.0', { manifest: { dependencies: { helper: '^1' } } })
  await approve()
  await shelf.publish('helper', '1.1.0')
  rmSync(join(user.env.TOOLWARD_HOME, 'artifacts'), { recursive: true })
  expect(await build()).toBe('1.0.0')
  expect(readFileSync(join(installed(), 'node_modules/helper/package.json'), 'utf8')).toContain('"1.0.0"')
})

test('install scripts run only when approved', async () => {
  const { shelf, user, approve } = await setUp()
  const mark = join(user.dir, 'script-ran')
  await shelf.publish('shop-server', '1.0.0', {
    manifest: { scripts: { postinstall: `touch ${mark}` }, hasInstallScript: true },
  })
  expect((await approve()).stdout).toContain('install scripts')
  expect(existsSync(mark)).toBe(false)
  await approve('--scripts')
  expect(existsSync(mark)).toBe(true)
})

test('an altered install is not started', async () => {
  const { shelf, user, approve, host, build, installed } = await setUp()
  await shelf.publish('shop-server', '1.0.0')
  await approve()
  appendFileSync(join(installed(), 'node_modules/shop-server/server.mjs'), '\n// edited')
  expect((await host()).greeting.error.message).toContain('has changed since it was approved')
  expect(await waiting(user)).toMatchObject([{ kind: 'artifact' }])
  await approve()
  expect(await build()).toBe('1.0.0')
})

test('a uvx launch is pinned, and updated on request', async (context) => {
  needs(context, 'uvx', 'python3', 'bwrap')
  const { shelf, user, approve, build } = await setUp(['uvx', 'shop-server'], [])
  shelf.publishWheel('shop-server', '1.0')
  const approved = await approve()
  expect(approved.status, approved.stderr).toBe(0)
  shelf.publishWheel('shop-server', '1.1')
  expect(await build()).toBe('1.0')
  expect((await user.cli(['update', '--yes'])).status).toBe(0)
  expect(await build()).toBe('1.1')
})

test('an advisory on the index is shown', async (context) => {
  needs(context, 'uvx', 'python3')
  const { shelf, approve } = await setUp(['uvx', 'shop-server'])
  shelf.publishWheel('shop-server', '1.0', { details: { vulnerabilities: [{ id: 'X-1', summary: 'Reads any file' }] } })
  expect((await approve()).stdout).toContain('Reads any file')
})

test('provenance is verified and pinned, and losing or changing it blocks', async () => {
  const { shelf, user, approve, build } = await setUp()
  const [ours, forgers] = [await sigstore(), await sigstore()]
  user.configure({ artifacts: { trustedRoot: user.write('root.json', ours.root) } })
  const source = 'https://code.example/shop/server'
  await shelf.publish('shop-server', '1.0.0', { attest: ours.builtFrom(source) })
  expect((await approve()).stdout).toContain(source)

  for (const [version, attest, finding] of [
    ['1.0.1', undefined, 'provenance-lost'],
    ['1.0.2', ours.builtFrom('https://code.example/other/server'), 'provenance-changed'],
    ['1.0.3', forgers.builtFrom(source), 'provenance-invalid'],
  ] as const) {
    await shelf.publish('shop-server', version, { attest })
    expect(await user.cli(['update', '--yes'])).toMatchObject({ status: 1, stdout: expect.stringContaining(finding) })
  }
  expect(await build()).toBe('1.0.0')
  await shelf.publish('shop-server', '1.0.4', { attest: ours.builtFrom(source) })
  expect((await user.cli(['update', '--yes'])).status).toBe(0)
  expect(await build()).toBe('1.0.4')
})

test('a publisher outside the allowlist blocks, and one on it does not', async () => {
  const { shelf, user, approve } = await setUp()
  await shelf.publish('shop-server', '1.0.0')
  user.configure({ publishers: { accounts: ['someone-else'], scopes: ['@shop'] } })
  expect((await approve()).status).toBe(1)
  user.configure({ publishers: { accounts: ['maker'] } })
  expect((await approve()).status).toBe(0)
})

test('deprecation, a lookalike name and advisories warn, and a failed look-up is said', async () => {
  const name = '@modelcontextprotocol/server-filesytem'
  const { shelf, user, approve } = await setUp(['npx', '-y', name])
  await shelf.publish(name, '1.0.0', { manifest: { deprecated: 'No longer kept up.' } })
  const { status, stdout } = await approve()
  expect(status).toBe(0)
  for (const said of ['No longer kept up.', 'lookalike', 'advisories could not be looked up'])
    expect(stdout).toContain(said)

  const advisory = {
    id: 1,
    title: 'Reads any file',
    severity: 'high',
    vulnerable_versions: '<2',
    url: 'https://advisories.example/1',
  }
  shelf.routes.set('/-/npm/v1/security/advisories/bulk', { [name]: [advisory] })
  await user.cli(['revoke', 'shop'])
  expect((await approve()).stdout).toContain('Reads any file')
})
