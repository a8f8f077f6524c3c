import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { jsonSchema } from '../../src/config/json-schema.ts'
import { parseConfig } from '../../src/config/parse.ts'
import { unmatchedNames } from '../../src/policy/misspelt.ts'
import { textOf } from '../support/host.ts'
import { ROOT, scratch } from '../support/scratch.ts'
import { approvedServer, tool } from '../support/server.ts'

const rule = (line) => `# mine\nrules:\n  - server: mail\n    ${line}\n    action: ask\n`

test.each([
  [rule('tol: send_*'), /line 4: rules.0.tol: there is no such setting/],
  [rule('when: args.to.endsWith('), /line 4: .*not a valid condition/],
  [rule('when: arg.to == 1'), /line 4: .*no variable "arg"/],
  [rule("when: args.to.endswith('x')"), /line 4: .*no function "endswith"/],
  [rule('when: !has(args.cc) && true'), /line 4: /],
  [rule('when: ! has(args.cc)'), /line 4: /],
  [rule('tool: *_file'), /line 4: /],
  [rule('tool: "[a-z]*"'), /line 4: .*not \[ \]/],
  [rule('path: secrets'), /line 4: .*a path starts with/],
  [rule('destination: https://example.com'), /line 4: .*without a scheme/],
  [rule('server: files'), /line 4: .*unique/],
  [rule('tool: “send_*”'), /line 4: .*curly quotes/],
  [rule('tool: send_mail, send_fax'), /line 4: .*in brackets/],
  [rule('destination: a.example, b.example'), /line 4: .*in brackets/],
  [rule('path: ~/.ssh, ~/.aws'), /line 4: .*in brackets/],
  ['rules:\n  - tool:\u00a0x\n    action: ask\n', /line 2: it has a no-break space/],
  [rule('tool:'), /line 4: rules.0.tool/],
  ['\nrules:\n  - action: allow\n  - tool: x\n', /line 4: rules.1.action/],
  ['rules:\r\n  - tool: x\r\n    action: alow\r\n', /line 3: rules.0.action/],
  ['\n\nrule:\n  - action: deny\n', /line 3: rule: there is no such setting/],
  ['limits:\n  callsPerMinute: many\n', /line 2: limits.callsPerMinute/],
])('a mistake is reported with its line: %j', async (text, message) => {
  await expect(parseConfig(text, 'toolward.yaml')).rejects.toThrow(message)
})

test.each([
  '',
  '# nothing yet\n',
  'rules:\n#  - action: allow\nservers:\n  mail:\n',
  rule("tool: '{get,list}_{a,b}'"),
  rule('group: CN=ops,OU=teams'),
  rule('path: ~/Taxes, 2025'),
  rule('args: { force: true, count: [1, 2] }'),
  rule(`when: "!args.to.endsWith('@example.com')"`),
  rule(`when: "args.to.exists(a, a.lowerAscii().matches('^x')) ? type(args.n) == double : size(paths) > 0"`),
])('a sound file is read: %j', async (text) => {
  expect((await parseConfig(text, 'toolward.yaml')).limits.callsPerMinute).toBe(6000)
})

test('a file saved as UTF-16 is read, and its rule holds on a plain value and in any case', async () => {
  const user = scratch()
  const server = await approvedServer(user, 'demo', { tools: [tool('get_it')] })
  user.configure(Buffer.from('\ufeffrules:\r\n  - { tool: GET_*, args: { force: true }, action: deny }\r\n', 'utf16le'))
  const host = await server.host()
  expect(textOf(await host.call('get_it', { force: true }))).toContain('rule 1')
  expect(textOf(await host.call('get_it', { force: false }))).toBe('done')
})

const approved = (eras, ...pins) => [{ eras, pins: pins.map(([kind, name]) => ({ kind, name })) }]
const servers = {
  mail: approved(['legacy'], ['tool', 'send_email'], ['prompt', 'draft']),
  files: approved(['legacy'], ['tool', 'delete_file']),
  unstarted: approved([]),
}

test.each([
  [{ server: 'mial', tool: 'send_email' }, 'the server "mial"'],
  [{ server: 'mail', tool: 'send_mail' }, 'the tool "send_mail"'],
  [{ server: 'mail', tool: 'delete_file' }, 'the tool "delete_file"'],
  [{ server: 'mail', tool: 'draft' }, 'the tool "draft"'],
  [{ server: ['mail', 'files'], tool: '{send,delte}_*' }, 'the tool "delte_*"'],
  [{ server: 'mail', prompt: 'drat' }, 'the prompt "drat"'],
  [{ server: 'Mail', tool: 'SEND_*' }, undefined],
  [{ server: 'unstarted', tool: 'anything' }, undefined],
  [{ server: 'mial', managed: true }, undefined],
  [{ server: 'mial', action: 'allow' }, undefined],
  [{ path: '~/.ssh' }, undefined],
])('what the deny rule %j names in vain: %s', (keys, what) => {
  expect(unmatchedNames({ rules: [{ action: 'deny', ...keys }] }, { servers })).toEqual(
    what ? [expect.stringContaining(`rule 1 names ${what},`)] : [],
  )
})

test('the published schema is current (npx tsx scripts/config-schema.ts writes it)', () => {
  expect(JSON.parse(readFileSync(join(ROOT, 'schema/toolward.schema.json'), 'utf8'))).toEqual(jsonSchema())
})
