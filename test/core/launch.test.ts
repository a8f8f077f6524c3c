import { expect, test } from 'vitest'
import { admit } from '../../src/guard/admit.ts'
import { localStart, remoteStart, revive } from '../../src/review/start.ts'

const secretsOf = (env, args: string[] = []) =>
  localStart('demo', { command: 'node', args, variables: Object.keys(env) }, { env, cwd: '/' }).secrets

test.each([
  ['BUCKET', 'company-data-2024', false],
  ['PROJECT', 'my-project-123456', false],
  ['MODEL', 'text-embedding-3-small', false],
  ['TEAM_ID', '3f9a1c07-b2e4-4a51-9d0c-1234567890ab', false],
  ['JIRA_PROJECT_KEY', 'PLATFORM', false],
  ['SESSION_ID', '3f9a1c07-b2e4-4a51-9d0c-1234567890ab', true],
  ['SERVICE', '3f9a1c07-b2e4-4a51-9d0c-1234567890ab', true],
  ['SERVICE', 'k8Jd93mQz71LpX0vB2nR', true],
  ['API_KEY', 'correct-horse-2024', true],
  ['SSH_PASSPHRASE', 'correct horse', true],
  ['dbPassword', 'correct horse', true],
  ['TOKENIZER', 'correct horse', false],
])('whether %s=%s is masked as a secret: %s', (name, value, isSecret) => {
  expect(secretsOf({ [name]: value })).toEqual(isSecret ? [value] : [])
})

test('a key that only finds something is part of the launch', () => {
  expect(secretsOf({}, ['--sort-key', 'created_at', '--api-key', 'opensesame'])).toEqual(['opensesame'])
})

test('a secret under a name in camel case, or a passphrase, stays out of the launch', () => {
  const args = ['--botToken', 'opensesame', '--passphrase=correct horse', '--maxTokens', '100']
  expect(secretsOf({}, args)).toEqual(['opensesame', 'correct horse'])
  expect(secretsOf({}, ['--password=a&b;c', '--token=abc --mode ro'])).toEqual(['a&b;c', 'abc'])
})

test('a launch that was approved with its secret in the clear still starts, and no other does', () => {
  const address = 'Server = db; Password = s3cr3tx'
  const stored = {
    command: '/bin/demo',
    args: ['--botToken', 'opensesame', '--api-key', '${TOOLWARD_SECRET_1}', '--pwd=${TOOLWARD_SECRET_2}&b', 'one'],
    env: { DB_URL: address, GIT_PASSPHRASE: 'correct horse' },
  }
  const remote = { url: 'https://example.com/mcp?botToken=opensesame', headers: ['x-key: ${TOOLWARD_SECRET_1}'] }
  const lock = { servers: { demo: [{ launch: stored }, { launch: remote }] } }
  const local = (last, DB_URL = address) => {
    const args = ['--botToken', 'opensesame', '--api-key', 'k3y', '--pwd=a&b', last]
    const env = { ...stored.env, DB_URL }
    return localStart('demo', { command: '/bin/demo', args, variables: Object.keys(env) }, { env, cwd: '/' })
  }
  expect(JSON.stringify(local('one').launch)).not.toMatch(/opensesame|s3cr3tx|horse/)
  expect(admit(lock, local('one'))?.start.launch).toBe(stored)
  expect(admit(lock, local('two'))).toBeUndefined()
  expect(admit(lock, local('one', address.replace('db', 'other')))).toBeUndefined()
  expect(admit(lock, remoteStart('demo', remote.url, ['X-Key: k3y']))?.start.launch).toBe(remote)
  expect(admit(lock, remoteStart('demo', remote.url.replace('.com', '.net'), ['X-Key: k3y']))).toBeUndefined()
  const secrets = { TOOLWARD_SECRET_1: 'k3y', TOOLWARD_SECRET_2: 'a' }
  expect(revive('demo', stored, { ...secrets, DB_URL: address }).missing).toEqual([])
})

test.each(['token', 'x-access-token', 'botToken', 'alice'])(
  'the host after the user %s is part of the launch',
  (user) => {
    const address = (password, host) => `https://${user}:${password}@${host}/mcp`
    const remote = (...parts) => remoteStart('demo', address(...parts))
    const local = (...parts) =>
      localStart('demo', { command: '/bin/demo', args: [`git+${address(...parts)}`], variables: [] })
    for (const start of [remote, local]) {
      const { launch, secrets } = start('opensesame', 'example.com')
      const lock = { servers: { demo: [{ launch }] } }
      expect(admit(lock, start('opensesame', 'example.net'))).toBeUndefined()
      expect(admit(lock, start('opensesame@example.net/x', 'example.com'))).toBeUndefined()
      expect(admit(lock, start('rotated', 'example.com'))).toBeDefined()
      expect(secrets).toEqual(['opensesame'])
    }
  },
)
