// A link for a host that started us and speaks on our standard streams.
import { setTimeout as sleep } from 'node:timers/promises'
import { keepUp } from '../audit/upkeep.ts'
import { tooLarge } from '../protocol/message.ts'
import { explain } from '../protocol/problem.ts'
import { fault, readLine } from '../protocol/read.ts'
import { readLines } from '../upstream/lines.ts'
import { batchOutlet } from './exchange.ts'
import { Link } from './link.ts'
import type { Scope } from './scope.ts'

const POLL_MS = 500
/** A host needs milliseconds to take in a message this long. */
const LONG_READ = 256 * 1024
/** How long open requests may still take once the host has closed our input: longer if the server is still starting. */
const LINGER_MS = { running: 1000, starting: 5000 }

/** Runs until the host or the server has gone. Gives the cause if the server could not be used. */
export async function linkStdio(scope: Scope, maxBytes: number): Promise<unknown> {
  const { stdin, stdout } = process
  let finish: (mayLinger: boolean) => void = () => {}
  const finished = new Promise<boolean>((resolve) => (finish = resolve))

  // Each side is read only as fast as the other takes it.
  let isServerSlow = false
  const throttle = (): void => {
    link.setPaused(stdout.writableNeedDrain)
    if (isServerSlow || stdout.writableLength > maxBytes) stdin.pause()
    else stdin.resume()
  }
  const send = (text: string | undefined): void => {
    if (text === undefined) return
    if (!stdout.write(`${text}\n`, text.length > LONG_READ ? () => link.catchUp() : undefined)) throttle()
  }
  const link = new Link(
    scope,
    { send, answer: send },
    {
      congested: (isCongested) => {
        isServerSlow = isCongested
        throttle()
      },
      ended: (error) => {
        scope.log(explain(error))
        finish(true)
      },
    },
  )

  const stopUpkeep = keepUp(scope.home, scope.log)
  void link.warm()
  readLines(stdin, maxBytes, {
    message: (text) => {
      const { messages, isBatch } = readLine(text)
      const outlet = isBatch ? batchOutlet(messages, { send, answer: send }) : undefined
      for (const message of messages) link.receive(message, outlet)
    },
    oversized: (ends) => link.receive(fault(ends, tooLarge(maxBytes))),
  })
  stdout.on('drain', throttle).on('error', () => finish(false))
  stdin.on('end', () => finish(true)).on('error', () => finish(false))
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => finish(false))

  // Our input may outlive the host, if it shared the pipe with another child.
  const parent = process.ppid
  const poll = setInterval(() => (process.ppid === parent ? void link.poll() : finish(false)), POLL_MS)

  const mayLinger = await finished
  const since = Date.now()
  while (mayLinger && link.isBusy && Date.now() - since < LINGER_MS[link.hasAnswered ? 'running' : 'starting'])
    await sleep(10)
  clearInterval(poll)
  await link.close()
  await stopUpkeep()
  await Promise.race([new Promise((resolve) => stdout.write('', resolve)), sleep(LINGER_MS.starting)])
  return link.failure
}
