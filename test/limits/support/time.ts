// Lets a test decide when time passes for the built CLI, and when a mock answers.
import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { eventually } from '../../support/host.ts'
import { scratch } from '../../support/scratch.ts'

function isRunning(pid) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

/** Every process that is started with `env` goes by this clock. */
export function stoppedClock() {
  const { dir } = scratch()
  let now = Math.ceil(Date.now() / 1000) * 1000
  const publish = () => {
    writeFileSync(join(dir, 'next'), String(now))
    renameSync(join(dir, 'next'), join(dir, 'now'))
  }
  const behind = () =>
    readdirSync(dir).filter(
      (name) =>
        name.startsWith('seen-') &&
        isRunning(Number(name.slice(5))) &&
        readFileSync(join(dir, name), 'utf8') !== String(now),
    )
  publish()
  return {
    env: { NODE_OPTIONS: `--import=${new URL('clock.mjs', import.meta.url).href}`, TEST_CLOCK: dir },
    now: () => now,
    /** Resolves once every process has run the timers that this made due. */
    async pass(ms) {
      now += ms
      publish()
      await eventually(behind).toEqual([])
    },
  }
}

/** Holds up whoever awaits `wait`, until it is opened. */
export function gate() {
  const held = []
  const reached = (count = 1) => eventually(() => held.length).toBeGreaterThanOrEqual(count)
  const open = (value?, count = Infinity) => held.splice(0, count).forEach((release) => release(value))
  return {
    wait: () => new Promise((release) => held.push(release)),
    reached,
    open,
    /** The outcome of `work`, which comes to the gate and is kept there for `ms`. */
    async delaying(work, clock, ms, value?) {
      await reached()
      await clock.pass(ms)
      open(value)
      return work
    },
  }
}
