// A call's own values are noted once it has been forwarded, when it is too late to refuse it.
import { expect, test, vi } from 'vitest'
import { configSchema } from '../../src/config/schema.ts'
import { learnCall } from '../../src/flow/learn.ts'
import { Context } from '../../src/link/context.ts'
import { tokenize } from '../../src/scan/tokens.ts'
import { openMemory } from '../../src/store/sqlite.ts'

vi.mock('../../src/flow/learn.ts', { spy: true })

test.for([
  ['that was noted is cleared', false, []],
  ['that could not be noted is asked about, and nothing fails', true, ['target']],
] as const)("a user's address %s", async ([, fails, flags]) => {
  const config = configSchema.parse({})
  const context = new Context({ db: openMemory(), config: async () => config }, 'mail', { user: 'me' })
  const call = { tool: { name: 'send' }, risk: 'send', arguments: { to: 'ann@example.com' }, networked: true } as const
  if (fails) vi.mocked(learnCall).mockImplementationOnce(() => JSON.parse('{'))
  await context.check(call, config)
  context.learn()
  const reading = await context.reading()
  const text = 'It went to ann@example.com today'
  reading.add(text, tokenize(text))
  await reading.commit()
  expect((await context.check(call, config)).map(({ kind }) => kind)).toEqual(flags)
})
