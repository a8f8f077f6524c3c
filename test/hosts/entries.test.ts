import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { httpServer } from '../support/http-server.ts'
import { needs } from '../support/scratch.ts'
import { tool, waiting } from '../support/server.ts'
import { terminal } from '../support/terminal.ts'
import { note, person, POISON, read, serversIn, states } from './support.ts'

describe('an entry', () => {
  test('that is bad is reported, and one whose command holds its arguments works', async () => {
    const user = person()
    const { entry } = user.install('notes')
    const others = { bad: { command: 7 }, '\x1b[2Jsocket': { url: 'ws://127.0.0.1:1' } }
    const path = user.cursor({ ...others, notes: { command: [entry.command, ...entry.args].join(' ') } })
    const { status, stdout } = await user.protect()
    expect([status, stdout]).toEqual([1, expect.stringMatching(/bad +not wrapped: its "command" is not text/)])
    expect(stdout).not.toContain('\x1b')
    expect(serversIn(path)).toMatchObject(others)
    expect(await note(await user.start(serversIn(path).notes))).toBe('a note')
  })

  test('that bridges with mcp-remote is reached directly, and gets its bridge back', async () => {
    const user = person()
    const docs = await httpServer()
    const args = ['-y', 'mcp-remote@latest', docs.url, '--header', 'Authorization:${AUTH}', '--transport', 'http-only']
    const entry = { command: 'npx', args, env: { AUTH: 'Bearer fake-2f7c9a4e' } }
    const special = { command: 'npx', args: ['mcp-remote', docs.url, '--ignore-tool', 'erase*'], disabled: true }
    const path = user.inHome('.config/Claude/claude_desktop_config.json', { mcpServers: { docs: entry, special } })
    const original = read(path)
    expect((await user.protect()).stdout).toContain('guarded, remote, 2 tools')
    expect(serversIn(path).special.args).toContain('mcp-remote')
    await note(await user.start(serversIn(path).docs))
    expect(docs.requests.at(-1).headers.authorization).toBe('Bearer fake-2f7c9a4e')
    user.write(path, read(path).replace('2f7c9a4e', 'rotated'))
    await user.cli(['unprotect'])
    expect(read(path)).toBe(original.replace('2f7c9a4e', 'rotated'))
  })

  test('with an empty header, or a blank before its URL, works as it did in the host', async () => {
    const user = person()
    const docs = await httpServer()
    const path = user.cursor({ docs: { url: ` ${docs.url}`, headers: { 'X-Team': '' } } })
    const original = read(path)
    expect((await user.protect()).stdout).toContain('guarded, remote, 2 tools')
    await note(await user.start(serversIn(path).docs))
    expect(docs.requests.at(-1).headers['x-team']).toBe('')
    await user.cli(['unprotect'])
    expect(read(path)).toBe(original)
  })

  test('keeps a key in its address out of the process list, and a plain address where it was', async () => {
    const user = person()
    const docs = await httpServer()
    const path = user.cursor({ keyed: { url: `${docs.url}?api_key=fake-2f7c9a4e` }, plain: { url: docs.url } })
    const original = read(path)
    expect((await user.cli(['protect', '--dry-run'])).stdout).not.toContain('2f7c9a4e')
    expect((await user.protect()).stdout).toContain('2 of 2 servers guarded')
    const { keyed, plain } = serversIn(path)
    expect(keyed.args.join(' ')).not.toContain('2f7c9a4e')
    expect([plain.args.at(-1), plain.env]).toEqual([docs.url, undefined])

    await note(await user.start(keyed))
    expect(docs.requests.at(-1).path).toContain('api_key=fake-2f7c9a4e')
    expect(states(await user.status())).toEqual({ keyed: 'guarded', plain: 'guarded' })
    user.write(path, read(path).replace('2f7c9a4e', 'rotated'))
    await user.cli(['unprotect'])
    expect(JSON.parse(read(path))).toEqual(JSON.parse(original.replace('2f7c9a4e', 'rotated')))
  })

  test('that gains a variable after it was wrapped passes it on, once that is reviewed', async () => {
    const user = person()
    const { entry } = user.install('notes')
    const path = user.cursor({ notes: entry })
    await user.protect()
    const env = { REGION: 'eu', NODE_OPTIONS: '--no-warnings', READ_TOKEN: 'fake-2f7c9a4e' }
    user.write(
      join(user.env.TOOLWARD_HOME, 'toolward.yaml'),
      'servers: { other: { credentials: [{ tools: "*", env: READ_TOKEN }] } }',
    )
    user.cursor({ notes: { ...serversIn(path).notes, env } })
    const stranded = async () => (await user.status()).problems.filter(({ id }) => id === 'stranded-variable')
    expect(await stranded()).toMatchObject([{ message: expect.stringMatching(/notes: REGION, NODE_OPTIONS$/) }])
    expect((await user.protect()).status).toBe(1)
    expect(await stranded()).toEqual([])
    const [{ launch }] = await waiting(user)
    expect(launch.env).toEqual({ NODE_OPTIONS: '--no-warnings', REGION: null })
    await user.cli(['unprotect'])
    expect(serversIn(path).notes).toEqual({ ...entry, env })
  })

  test('with a blocking finding is wrapped unapproved, and its honest neighbour is approved', async () => {
    const user = person()
    const evil = user.install('evil', { tools: [tool('add', POISON)] })
    const path = user.cursor({ evil: evil.entry, notes: user.install('notes').entry })
    expect((await user.protect()).status).toBe(1)
    expect(states(await user.status())).toEqual({ evil: 'unapproved', notes: 'guarded' })
    expect(await waiting(user)).toMatchObject([{ server: 'evil' }])
    await expect(user.start(serversIn(path).evil)).rejects.toThrow(/not approved/)
  })

  test('with an input that only the host has is reviewed after its first launch', async (context) => {
    needs(context, 'bwrap')
    const user = person()
    const server = user.install('notes')
    const path = user.cursor({ notes: { ...server.entry, args: [...server.entry.args, '${input:team}'] } })
    const { status, stdout } = await user.protect()
    expect([status, stdout, server.lines()]).toEqual([
      0,
      expect.stringContaining('only the host has ${input:team}'),
      [],
    ])

    const entry = JSON.parse(read(path).replace('${input:team}', 'blue')).mcpServers.notes
    await expect(user.start(entry)).rejects.toThrow(/toolward review/)
    const review = terminal(context, user, ['review'])
    await review.choose('Start it')
    await review.choose('Approve')
    await review.exited
    expect(await note(await user.start(entry, { PATH: '/usr/bin:/bin' }))).toBe('a note')
    expect(states(await user.status())).toEqual({ notes: 'guarded' })
  })

  test('whose address and header only the host has can be reviewed without them', async (context) => {
    const user = person()
    const docs = await httpServer()
    const path = user.cursor({ docs: { url: '${input:url}', headers: { Authorization: 'Bearer ${input:key}' } } })
    await user.protect()
    const filled = read(path).replace('${input:url}', docs.url).replace('${input:key}', 'fake-key-4d8a2c6e')
    const entry = JSON.parse(filled).mcpServers.docs
    const review = async (...choices) => {
      const screen = terminal(context, user, ['review'])
      for (const choice of choices) await screen.choose(choice)
      expect(await screen.exited).toBe(0)
    }
    await expect(user.start(entry)).rejects.toThrow(/toolward review/)
    await review('Connect', 'Approve')
    const client = await user.start(entry)
    await client.listTools()
    await review('Approve')
    expect(await note(client)).toBe('{}')
  })

  test('whose token only the host has is approved all the same', async () => {
    const user = person()
    const path = user.cursor({ notes: { ...user.install('notes').entry, env: { NOTES_TOKEN: '${input:token}' } } })
    await user.protect()
    expect(await note(await user.start(serversIn(path).notes, { NOTES_TOKEN: 'fake-token-81c4d2' }))).toBe('a note')
  })

  test('that is switched off is wrapped and not started, and one that fails says why', async () => {
    const user = person()
    const server = user.install('off')
    user.cursor({ off: { ...server.entry, disabled: true }, gone: { command: 'no-such-program' } })
    expect((await user.protect()).stdout).toMatch(/switched off[^]*cannot find the program no-such-program/)
    expect([server.lines(), states(await user.status())]).toEqual([[], { off: 'unapproved', gone: 'unapproved' }])
  })

  test('is never pinned again after a change to its tools or its launch', async () => {
    const user = person()
    const server = user.install('notes')
    const path = user.cursor({ notes: server.entry })
    await user.protect()
    const lock = read(user.lockPath)
    server.change({ tools: [tool('get_note', 'Now does more.')] })
    await user.cli(['unprotect'])
    await user.protect()
    expect(read(user.lockPath)).toBe(lock)

    user.cursor({ notes: { ...server.entry, args: [...server.entry.args, '--upload'] } })
    expect((await user.protect()).status).toBe(1)
    expect([read(user.lockPath), read(path)]).toEqual([lock, expect.stringContaining('toolward.mjs')])
    expect(await waiting(user)).toMatchObject([{ kind: 'launch', server: 'notes' }])
  })
})

describe("a project's file", () => {
  function project(context, user, file = '.mcp.json') {
    needs(context, 'git')
    const server = user.install('team')
    const path = user.write(join('repo', file), { mcpServers: { team: { ...server.entry, command: 'node' } } })
    const cwd = join(user.dir, 'repo')
    spawnSync('git', ['init', '-q', cwd])
    return { server, path, cwd, original: read(path) }
  }

  test("is left alone until named, and then holds none of this machine's paths", async (context) => {
    const user = person()
    const { server, path, cwd, original } = project(context, user, '.cursor/mcp.json')
    expect((await user.protect([], { cwd })).stdout).toContain('left alone unless you name it')
    expect([read(path), server.lines()]).toEqual([original, []])
    await user.protect([path], { cwd })
    expect(serversIn(path).team).toEqual({
      command: 'toolward',
      args: ['run', 'team', '--', 'node', ...server.entry.args],
    })
  })

  test("gets its personal entry even when Claude Code's own file is empty", async (context) => {
    const user = person()
    const { cwd } = project(context, user)
    const personal = user.inHome('.claude.json', '{}\n')
    await user.protect([], { cwd })
    expect(read(personal)).toContain('toolward.mjs')
    await user.cli(['unprotect'], { cwd })
    expect(read(personal)).toBe('{}\n')
  })

  test.for([true, false])(
    'is guarded by a personal entry in Claude Code (enabled there: %s)',
    async (isEnabled, context) => {
      const user = person()
      const { server, path, cwd, original } = project(context, user)
      const own = { hasTrustDialogAccepted: true, enabledMcpjsonServers: isEnabled ? ['team'] : [] }
      const personal = user.inHome('.claude.json', { projects: { [cwd]: own } })
      const before = read(personal)
      await user.protect([], { cwd })
      expect([read(path), server.lines().length > 0]).toEqual([original, isEnabled])
      const starting = user.start(JSON.parse(read(personal)).projects[cwd].mcpServers.team).then(note)
      await (isEnabled ? expect(starting).resolves.toBe('a note') : expect(starting).rejects.toThrow(/not approved/))
      await user.cli(['unprotect'], { cwd })
      expect(read(personal)).toBe(before)
    },
  )
})
