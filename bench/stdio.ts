// What Toolward adds to a direct connection, beside what a bare relay adds.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { connect, median, residentMb, SCRATCH, type Host } from './support/host.ts'
import { armsFor, HEADING, row, sizedText, timeSizes } from './support/turns.ts'

const STARTS = 15

const file = join(SCRATCH, 'text.txt')
writeFileSync(file, sizedText())
const arms = armsFor(file)

console.log(HEADING)
const starts = arms.map((): number[] => [])
for (let round = 0; round < STARTS; round++) {
  for (const [index, arm] of arms.entries()) {
    const host = await connect(arm)
    starts[index]!.push(host.startMs)
    await host.close()
  }
}
row('Start-up to first list', starts.map(median), 'ms')

const hosts: Host[] = []
for (const arm of arms) hosts.push(await connect(arm))
await sleep(4000)
row('Idle memory', [0, ...hosts.slice(1).map(({ pid }) => residentMb(pid))], 'MB')

await timeSizes(hosts)
await Promise.all(hosts.map((host) => host.close()))
