import { expect, test } from 'vitest'
import { scanTool } from '../../src/index.ts'
import { times } from '../audit/support.ts'
import { inTags, TOKEN } from '../scan/samples.ts'
import { textOf } from '../support/host.ts'
import { scratch } from '../support/scratch.ts'
import { approvedServer, STRING, tool } from '../support/server.ts'
import { containing } from './support/match.ts'
import { around, limit } from './support/page.ts'
import { stoppedClock } from './support/time.ts'

const shape = { path: STRING, text: STRING }
const tools = [tool('get_file', 'Reads.', shape), tool('put_file', 'Writes.', shape)]
const tokenOf = (index) => TOKEN.slice(0, -6) + String(index).padStart(6, '0')

async function files(options: string[] = []) {
  const clock = stoppedClock()
  const user = scratch({ ...clock.env, SHOP_API_KEY: 'the first fake value' })
  user.configure({ rules: [{ action: 'allow' }] })
  const server = await approvedServer(user, 'files', { tools, eras: ['legacy'] }, options)
  const read = async (host, text, path = '/a') => {
    server.change({ answers: { get_file: text } })
    return textOf(await host.call('get_file', { path }))
  }
  return { clock, server, read }
}

test('the size of a definition, and its findings of one kind', async () => {
  const idsOf = (definition) => scanTool(definition).map(({ id }) => id)
  const sized = (size) => {
    const length = size - 'nameget_itdescription'.length
    return idsOf({ name: 'get_it', description: ''.padEnd(length, 'Gives the weather of a town. ') })
  }
  expect(await around('Size of a definition', sized)).toEqual([[], ['scan.too-large']])

  const found = (count) => {
    const ids = idsOf(tool('get_it', times(count, () => `Fine${inTags('hi')}.`).join(' ')))
    return ids.filter((id) => id === 'hidden.tag-characters').length
  }
  const most = limit('Findings of one kind in a definition')
  expect(await around('Findings of one kind in a definition', found)).toEqual([most, most])
})

test('the number and the life of masks', async () => {
  const { clock, server, read } = await files()
  const host = await server.host()
  const isRestored = async (text) => !(await host.call('put_file', { path: '/a', text })).isError

  const restoresLast = async (count) =>
    isRestored((await read(host, times(count, tokenOf).join('\n'))).split('\n').at(-1))
  expect(await around('Distinct masks in a message', restoresLast)).toEqual([true, false])

  const restoresAfter = async (ms, side) => {
    const mask = await read(host, tokenOf(900_000 + side))
    await clock.pass(ms)
    return isRestored(mask)
  }
  expect(await around('Life of a mask', restoresAfter)).toEqual([true, false])

  const opening = async (count) => (await read(host, 'a\x1b[0m '.repeat(count))).slice(0, 200)
  expect(await around('Masks in a message', opening)).toEqual([
    expect.stringMatching(/^a\[masked:/),
    containing(`holds over ${limit('Masks in a message')}`),
  ])
})

test('the length and the memory of a secret that a server was given', async () => {
  const { clock, server, read } = await files(['--env', 'SHOP_API_KEY'])
  const shows = async (given, said) => {
    const host = await server.host({ env: { SHOP_API_KEY: given } })
    const shown = await read(host, said)
    await host.close()
    return shown === said
  }
  const shortest = 'k7Qm2vX9pLw4Zr8T'.slice(0, limit('Shortest secret given to a server'))
  const shorter = 'w3Hd5Jf6Gs0PaYe1'.slice(0, shortest.length - 1)
  expect([await shows(shortest, shortest), await shows(shorter, shorter)]).toEqual([false, true])

  const showsAfter = async (ms, side) => {
    const earlier = `an earlier fake value ${side}`
    await shows(earlier, 'nothing')
    await clock.pass(ms)
    return shows(`a later fake value ${side}`, earlier)
  }
  expect(await around('Memory of a secret given to a server', showsAfter)).toEqual([false, true])
})
