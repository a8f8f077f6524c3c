// The same turns as stdio.ts, on other kinds of result. Each call names a path, which dataflow must look up.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { connect, SCRATCH, type Host } from './support/host.ts'
import { prose } from './support/prose.ts'
import { apiReply, listing, respelled } from './support/shapes.ts'
import { armsFor, byTurns, HEADING, row } from './support/turns.ts'

const SIZE = 64_000
const CALLS = 150
const SHAPES = { Prose: prose, 'An API reply': apiReply, 'A listing of files': listing, Han: respelled(0x4e00) }

const file = join(SCRATCH, 'text.txt')
const made = Object.entries(SHAPES).map(
  ([name, shape]) => [name, Array.from({ length: CALLS }, (_, seed) => shape(SIZE, seed + 1))] as const,
)
writeFileSync(file, made.flatMap(([, texts]) => texts).join(''))
const hosts: Host[] = []
for (const arm of armsFor(file)) hosts.push(await connect(arm))

console.log(HEADING)
const pathOf = (index: number): string => `/srv/team/report/week-${index}.txt`
let end = 0
for (const [name, texts] of made) {
  const calls = texts.map((text, index) => {
    const size = Buffer.byteLength(text)
    return { from: (end += size) - size, size, path: pathOf(index) }
  })
  row(`${name}, ${Math.round(calls[0]!.size / 1000)} kB`, await byTurns(hosts, calls), 'µs')
}
const writes = made[0]![1].map((content, index) => ({ from: index, size: 200, path: pathOf(index), content }))
row('An argument of 64 kB', await byTurns(hosts, writes), 'µs')
await Promise.all(hosts.map((host) => host.close()))
