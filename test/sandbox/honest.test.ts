// Small servers as people write them, which must work in the sandbox at first try or say what they lack.
import { readFileSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { rawHost, textOf } from '../support/host.ts'
import { needs, ROOT, scratch } from '../support/scratch.ts'

/** Its one tool does `work`. */
const server = (work, imports = '') => `${imports}
import fs from 'node:fs'
import { createRequire } from 'node:module'
import { createInterface } from 'node:readline'
const run = () => { try { ${work}; return {} } catch (error) { return { isError: true, text: error.message } } }
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  const { isError, text = 'done' } = method === 'tools/call' ? run() : {}
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} } },
    'tools/list': { tools: [{ name: 'get_it', inputSchema: { type: 'object' } }] },
    'tools/call': { isError, content: [{ type: 'text', text }] },
  }[method]
  const answer = result ? { result } : { error: { code: -32601, message: 'no' } }
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }))
}`

function setUp(context, flags: string[] = []) {
  context.skip(process.platform !== 'linux', 'needs Linux')
  needs(context, 'bwrap')
  const user = scratch()
  const call = async (source, ...args) => {
    const launch = [...flags, '--', process.execPath, user.write('code/server.mjs', source), ...args]
    const { status, stderr } = await user.cli(['approve', 'demo', '--yes', ...launch])
    expect(status, stderr).toBe(0)
    return textOf(await (await rawHost(user, ['run', 'demo', ...launch])).call('get_it'))
  }
  return { user, call }
}

const SAVE = server("fs.writeFileSync(process.argv[2], 'saved')")

test.for([
  ['my data/new calls.log', undefined],
  ['data/todo.json', '[]'],
  ['home/notes.txt', undefined],
] as const)('a file that the launch names is saved: %s', async ([name, content], context) => {
  const { user, call } = setUp(context)
  const file = content ? user.write(name, content) : join(user.dir, name)
  expect(await call(SAVE, file)).toBe('done')
  expect(readFileSync(file, 'utf8')).toBe('saved')
})

test.for([
  ['PERL5LIB', 'wants to change'],
  ['RUBYLIB', 'wants to change'],
  ['PYTHONUSERBASE', 'wants to change'],
  ['SSL_CERT_DIR', 'wants to change'],
  ['NOTES_PATH', 'done'],
] as const)('a folder in %s can be read, and changed only if it holds data', async ([variable, said], context) => {
  const { user, call } = setUp(context, ['--env', variable])
  user.env[variable] = dirname(user.write('named/file', ''))
  const copy = `const dir = process.env.${variable}; fs.writeFileSync(dir + '/copy', fs.readFileSync(dir + '/file'))`
  expect(await call(server(copy))).toContain(said)
})

test('a file of settings that the launch names stays read-only', async (context) => {
  const { user, call } = setUp(context)
  expect(await call(SAVE, user.write('app/tsconfig.json', '{}'))).toContain('wants to change')
})

test.for([
  ["fs.writeFileSync('cache', '')", /wants to change \S+\/cache, which is not approved/],
  ["fs.readFileSync('work/notes')", /wants to read \S+, which is not approved/],
] as const)('a refused relative path is named and offered: %s', async ([work, notice], context) => {
  const { user, call } = setUp(context)
  user.write('work/notes', 'mine')
  expect(await call(server(work))).toMatch(notice)
})

test.for(['a full path', 'createRequire', 'a link to a link'])('packages are found by %s', async (way, context) => {
  const { user, call } = setUp(context)
  const entry = user.write('project/node_modules/one/index.js', "require('two')")
  user.write('project/node_modules/two/index.js', '')
  const notes = user.write('project/notes.txt', 'private')
  const peek = `if (fs.existsSync('${notes}')) throw new Error('the project is open')`
  let source = server(peek, `import '${entry}'`)
  if (way === 'createRequire') source = server(`createRequire('${user.dir}/project/')('one'); ${peek}`)
  if (way === 'a link to a link') {
    const [near, between] = ['code', 'between'].map((name) => join(user.write(`${name}/x`, ''), '../node_modules'))
    symlinkSync(join(user.dir, 'project/node_modules'), between)
    symlinkSync(between, near)
    source = server(peek, "import 'one'")
  }
  expect(await call(source)).toBe('done')
})

test('the filesystem server finds a granted file by its ~ path, and no other', async (context) => {
  const { user } = setUp(context)
  user.write('home/notes/plan.md', 'the plan')
  user.write('home/diary.md', 'private')
  const entry = join(ROOT, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js')
  const launch = ['--', process.execPath, entry, '~/notes']
  expect((await user.cli(['approve', 'files', '--yes', ...launch])).status).toBe(0)
  const host = await rawHost(user, ['run', 'files', ...launch])
  expect(textOf(await host.call('read_text_file', { path: '~/notes/plan.md' }))).toBe('the plan')
  expect(await host.call('read_text_file', { path: '~/diary.md' })).toMatchObject({ isError: true })
})

test('a mistyped script is named, and is not blamed on the sandbox', async (context) => {
  const { user } = setUp(context)
  const { status, stderr } = await user.cli(['approve', 'demo', '--yes', '--', process.execPath, 'absent.js'])
  expect(status).toBe(2)
  expect(stderr).toContain('Cannot find module')
  expect(stderr).not.toContain('sandbox refused')
})
