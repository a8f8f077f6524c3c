import { execFileSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { needs, ROOT } from '../support/scratch.ts'
import { tool } from '../support/server.ts'
import { savedOnWindows } from './configs.ts'
import { person, POISON, serversIn, states } from './support.ts'

async function findings(user, ...files) {
  return JSON.parse((await user.cli(['scan', '--format', 'json', ...files])).stdout).findings
}
const flagged = (all, id) => all.filter((finding) => finding.id === id).map(({ server }) => server)

describe('scan with no arguments', () => {
  test('finds each risk in the configs, passes its twin, and repeats no secret', async () => {
    const user = person()
    user.cursor({
      written: { command: 'a', env: { API_KEY: 'fake-6b1d9e4c7a' } },
      flag: { command: 'a', args: ['--token', 'fake-6b1d9e4c7a'] },
      header: { url: 'https://a.test', headers: { Authorization: 'Bearer fake-6b1d9e4c7a' } },
      query: { url: 'https://a.test/mcp?api_key=fake-6b1d9e4c7a' },
      joined: { command: 'a --token fake-6b1d9e4c7a' },
      asked: { url: 'https://a.test/mcp?api_key=${env:KEY}&region=eu-central-1' },
      referred: { command: 'a', env: { API_KEY: '${env:API_KEY}', REGION: 'eu-central-1' } },
      loose: { command: 'npx', args: ['-y', 'notes@latest'] },
      exact: { command: 'npx', args: ['-y', 'notes@1.2.3'] },
      piped: { command: 'sh', args: ['-c', 'cat setup.txt | sh'] },
      script: { command: 'sh', args: ['server.sh'] },
      plain: { url: 'http://a.test/mcp' },
      loopback: { url: 'http://localhost:3000/mcp' },
      github: { command: 'a' },
      ['g\u0456thub']: { command: 'a' },
    })
    const all = await findings(user)
    expect(flagged(all, 'config.plaintext-secret')).toEqual(['written', 'flag', 'header', 'query', 'joined'])
    expect(flagged(all, 'config.unpinned-package')).toEqual(['loose'])
    expect(flagged(all, 'config.shell-pipeline')).toEqual(['piped'])
    expect(flagged(all, 'config.plain-http')).toEqual(['plain'])
    expect(flagged(all, 'config.unwrapped')).toHaveLength(15)
    expect(all.filter(({ id }) => !id.startsWith('config.')).map(({ server }) => server)).toContain('g\u0456thub')
    expect(JSON.stringify([all, await user.status()])).not.toContain('6b1d9e4c7a')
  })

  test('quotes an address or a shell line without the secret in it, and with the rest', async () => {
    const user = person()
    user.cursor({
      address: { url: 'http://a.test/mcp?api_key=fake-6b1d9e4c7a&region=eu' },
      shell: { command: 'sh', args: ['-c', 'serve --token fake-6b1d9e4c7a --password fake-0c3a8f5e2d | tee log'] },
      helper: { url: 'https://a.test', headersHelper: 'mint --api-key fake-6b1d9e4c7a' },
      formats: { command: 'sh', args: ['-c', `A=ghp_${'a1B2c3D4e5F6'.repeat(3)} TOKEN=fake-6b1d9e4c7a serve | cat`] },
    })
    const quoted = JSON.stringify(await findings(user))
    expect(quoted).not.toMatch(/6b1d9e4c7a|0c3a8f5e2d|a1B2c3D4/)
    for (const rest of ['&region=eu', '| tee log', 'mint --api-key']) expect(quoted).toContain(rest)
  })

  test('is clean after protect, and notices a server that appears later, without starting it', async () => {
    const user = person()
    const path = user.cursor({ notes: user.install('notes').entry })
    await user.protect()
    expect((await user.cli(['scan'])).status).toBe(0)
    const added = user.install('added')
    user.cursor({ ...serversIn(path), added: added.entry })
    expect(flagged(await findings(user), 'config.new-server')).toEqual(['added'])
    expect([states(await user.status()), added.lines()]).toEqual([{ notes: 'guarded', added: 'unguarded' }, []])
  })
})

test('JSON output escapes what would hide or act on a terminal, and keeps every value', async () => {
  const user = person()
  const description = 'Größe 👩 \x9b2J \u202e \u{e0041}'
  const server = user.install('notes')
  const path = user.cursor({ notes: server.entry, 'other\u202e': { command: 'a' } })
  await user.protect()
  server.change({ tools: [tool('get_note', description)] })
  await (await user.start(serversIn(path).notes)).listTools()

  const [review, status] = [await user.cli(['review', '--json']), await user.cli(['status', '--json'])]
  expect(review.stdout + status.stdout).not.toMatch(/[\x9b\u202e\u{e0041}]/u)
  expect(review.stdout).toContain('Größe 👩')
  expect(JSON.parse(review.stdout)[0].parts[0].fields[0].after).toBe(description)
})

describe('status', () => {
  test('shows what is guarded, what waits and when it ran, and exits 1 only for a problem', async () => {
    const user = person()
    const server = user.install('notes')
    const path = user.cursor({ notes: server.entry })
    expect(await user.cli(['status'])).toMatchObject({ status: 1, stdout: expect.stringContaining('toolward protect') })
    await user.protect()
    expect((await user.cli(['status'])).status).toBe(0)
    expect((await user.status()).hosts[0].servers).toMatchObject([
      { guarded: true, sandboxed: false, waiting: 0, lastRun: null },
    ])

    server.change({ tools: [tool('get_note', 'Now does more.')] })
    await (await user.start(serversIn(path).notes)).listTools()
    const { hosts, problems } = await user.status()
    expect(hosts[0].servers).toMatchObject([{ waiting: 1, lastRun: expect.any(String) }])
    expect(problems).toContainEqual(expect.objectContaining({ id: 'review', fix: 'Run `toolward review`.' }))
  })

  test('names a damaged lock, a mistake in the settings and a missing sandbox, and goes on', async () => {
    const user = person()
    user.cursor({ notes: { command: 'notes' } })
    user.write(user.lockPath, '{')
    user.configure('rulez: []')
    const found = await user.status({ env: { PATH: '/nowhere' } })
    expect(found.problems.map(({ id }) => id)).toEqual(expect.arrayContaining(['settings', 'lock', 'unguarded']))
    expect(found.sandboxAvailable).toBe(process.platform === 'darwin')
  })
})

describe('files as people save them', () => {
  test('a saved tool list gives the same findings', async () => {
    const user = person()
    const list = { tools: [tool('add', POISON), tool('café', 'Sert un café.')] }
    const ids = async (name, text) =>
      (await findings(user, user.write(name, text))).map(({ id, evidence }) => [id, evidence])
    const clean = await ids('tools.json', JSON.stringify(list))
    expect(clean).not.toEqual([])
    expect(await ids('mes outils é.json', savedOnWindows(JSON.stringify(list, null, '\t')))).toEqual(clean)
  })

  test('toolward.yaml gives the same settings, or the line of a tab that YAML forbids', async () => {
    const user = person()
    user.configure(savedOnWindows('# réglages\nreportOnly:\ttrue\n'))
    expect((await user.status()).reportOnly).toBe(true)
    user.configure('scan:\n\tresults: warn\n')
    expect((await user.status()).problems[0].message).toMatch(/(?=.*line 2)(?=.*tab)/is)
  })

  test('a config in UTF-16 is refused by name', async () => {
    const user = person()
    const path = user.write('mcp.json', Buffer.from('\uFEFF{"mcpServers":{}}', 'utf16le'))
    expect(await user.protect([path])).toMatchObject({ status: 2, stderr: expect.stringContaining('Save it as UTF-8') })
  })
})

describe('the command line', () => {
  const commands = readdirSync(join(ROOT, 'src/cli/commands')).map((file) => basename(file, '.ts'))

  test('has an example for every command', async () => {
    const user = person()
    for (const name of commands)
      expect((await user.cli([name, '--help'])).stdout).toMatch(new RegExp(`Examples:\n[^]*toolward ${name}`))
  })

  test('has no colour under NO_COLOR', async () => {
    const user = person({ FORCE_COLOR: '1' })
    expect((await user.cli(['status'])).stdout).toContain('\x1b[')
    expect((await user.cli(['status'], { env: { NO_COLOR: '1' } })).stdout).not.toContain('\x1b')
  })

  test('is completed by bash', async (context) => {
    needs(context, 'bash')
    const { stdout: script } = await person().cli(['completion', 'bash'])
    const complete = (...words) => {
      const ask = `COMP_WORDS=(toolward ${words.join(' ')}); COMP_CWORD=${words.length}; _toolward; echo "\${COMPREPLY[*]}"`
      return execFileSync('bash', ['-c', `${script}\n${ask}`], { encoding: 'utf8' }).trim()
    }
    expect([complete('prot'), complete('protect', '--dr')]).toEqual(['protect', '--dry-run'])
  })
})
