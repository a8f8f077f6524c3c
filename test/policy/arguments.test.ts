import { createHash } from 'node:crypto'
import { expect, test } from 'vitest'
import { schemaFault } from '../../src/policy/schema.ts'
import { pathsOf } from '../../src/policy/targets.ts'

const text = { type: 'string' }

test.each([
  [{ properties: { a: text }, required: null }, { a: 'x' }, { a: 1 }],
  [{ properties: { a: { ...text, enum: null, pattern: null }, b: { properties: null } } }, { a: 'x', b: {} }, { a: 1 }],
  [{ properties: { a: { ...text, nullable: true } } }, { a: null }, { a: 1 }],
  [{ properties: { a: { const: null } } }, { a: null }, { a: 1 }],
  [{ properties: { id: text, $id: text, $ref: text, a: { properties: { id: text } } } }, { id: 'x' }, { $ref: 1 }],
])('a schema as generators write it passes what fits, and no more: %j', (schema, fitting, other) => {
  expect(schemaFault(schema, fitting)).toBeUndefined()
  expect(schemaFault(schema, other)).toBeDefined()
})

test.each([
  ['// A comment.', false],
  ['/* A comment. */ let a', false],
  ['/etc/hosts', true],
  ['//etc/hosts', true],
  ['// /../etc/hosts', true],
])('whether %j is a path: %s', (content, isPath) => {
  expect(pathsOf({ kind: 'tool', arguments: { content } })).toEqual(isPath ? [content] : [])
})

const NOISE = createHash('shake256', { outputLength: 30_000 }).update('a picture').digest('base64')
const detours = Array.from({ length: 2000 }, (_, index) => `/${index}/..`).join('')

test.each([
  ['slashes', `${'/'.repeat(4088)}etc/hosts`, true],
  ['dots', `${'/.'.repeat(3000)}/etc/hosts`, true],
  ['detours', `${detours}/etc/hosts`, true],
  ['backslashes', `C:${detours.replaceAll('/', '\\')}\\hosts`, true],
  ['a link that leads back', `${'/loop'.repeat(1000)}/etc/hosts`, true],
  ['a fragment', `file:///etc/hosts#${NOISE}`, true],
  ['a line break that it climbs out of', '/a\nb/../etc/hosts', true],
  ['a picture', `/9j/${NOISE}`, false],
  ['code', `// Adds.\nimport { a } from '../../a.ts'\n${'a()\n'.repeat(2000)}`, false],
  ['more lines', '/dist\n/coverage\n', false],
])('text that starts like a path, with %s', (_, what, isPath) => {
  expect(pathsOf({ kind: 'tool', arguments: { what } })).toEqual(isPath ? [what] : [])
})
