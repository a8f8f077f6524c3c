// Preloaded into the CLI: time stands still at what the file `now` says, and long timers wait for that to move.
import childProcess from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { join } from 'node:path'
import timers from 'node:timers/promises'

/** Shorter timers are polls and grace periods, which run in real time. */
const LONG_MS = 3000
const NEVER_MS = 2 ** 31 - 1
const folder = process.env.TEST_CLOCK
const read = () => Number(readFileSync(join(folder, 'now'), 'utf8'))
const acknowledge = () => writeFileSync(join(folder, `seen-${process.pid}`), String(now))
const began = read()
let now = began

globalThis.Date = new Proxy(Date, {
  construct: (real, given, target) => Reflect.construct(real, given.length > 0 ? given : [now], target),
})
Date.now = () => now
const realElapsed = performance.now.bind(performance)
const lead = realElapsed()
performance.now = () => lead + now - began

const waiting = new Map()
const realTimeout = setTimeout
globalThis.setTimeout = (act, ms, ...given) => {
  if (!(ms >= LONG_MS)) return realTimeout(act, ms, ...given)
  const timer = realTimeout(act, NEVER_MS, ...given)
  waiting.set(timer, { due: now + ms, act: () => act(...given) })
  return timer
}
const realClear = clearTimeout
globalThis.clearTimeout = (timer) => (waiting.delete(timer), realClear(timer))

const realSleep = timers.setTimeout
timers.setTimeout = (ms, value, options) => {
  if (!(ms >= LONG_MS)) return realSleep(ms, value, options)
  const skipped = new Promise((done) => setTimeout(done, ms, value).unref())
  return Promise.race([skipped, realSleep(NEVER_MS, value, { ...options, ref: false })])
}
AbortSignal.timeout = (ms) => {
  const controller = new AbortController()
  setTimeout(() => controller.abort(new DOMException('The time is up.', 'TimeoutError')), ms).unref()
  return controller.signal
}
const realSpawn = childProcess.spawn
childProcess.spawn = (command, words, options) => {
  if (!options?.timeout) return realSpawn(command, words, options)
  const child = realSpawn(command, words, { ...options, timeout: undefined })
  const timer = setTimeout(() => child.kill(), options.timeout)
  return child.once('exit', () => clearTimeout(timer))
}
syncBuiltinESMExports()

acknowledge()
setInterval(() => {
  if (read() === now) return
  now = read()
  for (const [timer, { due, act }] of [...waiting].sort(([, a], [, b]) => a.due - b.due)) {
    if (due > now || !waiting.has(timer)) continue
    clearTimeout(timer)
    act()
  }
  setImmediate(acknowledge)
}, 10).unref()
