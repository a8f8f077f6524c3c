// Release 0.1.0 kept some secrets of a launch in the clear. Each command must still know that launch.
import { expect, test } from 'vitest'
import { person, read } from '../hosts/support.ts'
import { guarded, userOf } from '../remote/support.ts'

const SECRET = 'opensesame'
const inTheClear = (user) => user.write(user.lockPath, read(user.lockPath).replace('${TOOLWARD_SECRET_1}', SECRET))

test.for(['as it is kept now', 'as it was kept then'])(
  'verify finds the values of a launch in its host, %s',
  async (how) => {
    const user = person()
    const { entry, script } = user.install('notes')
    user.write(script, `if (!process.env.NOTES_KEY) process.exit(1)\n${read(script)}`)
    user.cursor({ notes: { ...entry, args: [...entry.args, '--botToken', SECRET], env: { NOTES_KEY: 'k3y' } } })
    expect((await user.protect()).status).toBe(0)
    if (how.endsWith('then')) inTheClear(user)
    expect(await user.cli(['verify'])).toMatchObject({ status: 0 })
  },
)

test('login holds a sign-in to the approval of that launch', async () => {
  const { server } = await guarded()
  const user = userOf({ url: `${server.url}?botToken=${SECRET}` })
  expect((await user.login()).status).toBe(0)
  await user.approve()
  inTheClear(user)
  expect((await user.login()).status).toBe(0)
  const wider = await user.login({ words: [...user.launch, '--scope', 'write'] })
  expect(wider).toMatchObject({ status: 1, stderr: expect.stringContaining('not the sign-in that you approved') })
})
