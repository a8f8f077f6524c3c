import { truncateSync } from 'node:fs'
import { expect, test } from 'vitest'
import { scratch } from '../support/scratch.ts'
import { containing, failing } from './support/match.ts'
import { around } from './support/page.ts'

/** A sparse file, which is no sooner read than found to be no JSON. */
function fileOf(user, size) {
  const file = user.write('large.json', Buffer.from('?'))
  truncateSync(file, size)
  return file
}

test("the size of a host's config", async () => {
  const user = scratch()
  const said = async (size) => {
    const { stdout, stderr } = await user.cli(['protect', '--dry-run', fileOf(user, size)])
    return stdout + stderr
  }
  expect(await around("Size of a host's config", said)).toEqual([containing('not valid'), containing('larger than')])
})

test('the size of a file to scan', async () => {
  const user = scratch()
  const scan = (size) => user.cli(['scan', '--jsonl', fileOf(user, size)])
  expect(await around('Size of a file for `scan`', scan)).toMatchObject([
    { stdout: containing('"error"') },
    failing('larger than 256 MiB. Scan it in parts'),
  ])
  const piped = (size) => user.cli(['scan', '--jsonl', '-'], { input: Buffer.alloc(size, '?') })
  expect(await around('Size of a file for `scan`', piped)).toMatchObject([
    { stdout: containing('"error"') },
    failing('standard input: it is larger than'),
  ])
})

test("the length of a secret's name", async () => {
  const user = scratch()
  user.configure({ secrets: { store: 'file' } })
  const set = (length) => user.cli(['secret', 'set', 'n'.repeat(length)], { input: 'fake' })
  expect(await around("Length of a secret's name", set)).toMatchObject([{ status: 0 }, failing('1 to 100')])
})

test('the size of the self-test', async () => {
  // The next mistake is reported only once the size has passed, so nothing runs.
  const run = (size) => scratch().cli(['eval', '--size', String(size), '--setup', 'nothing'])
  expect(await around('`eval --size`', run)).toMatchObject([failing('belongs to a wrapper'), failing('from 0 to 1000')])
})
