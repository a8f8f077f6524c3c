// A server whose tools use as much of the machine as they are told to. Its argument says how many it lists.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { connect } from 'node:net'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'

/** Longer than the sandbox takes to look at its usage. */
const NOTICED_MS = 700
const tools = Array.from({ length: Number(process.argv[2] ?? 1) }, (_, index) => ({
  name: `get_${index}`,
  inputSchema: { type: 'object' },
}))
const held = []
const threads = () =>
  readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => readdirSync(`/proc/${pid}/task`)).length

const steps = {
  rest() {},
  read: (path) => readFileSync(path, 'latin1').slice(0, 20),
  async fill(mebibytes) {
    const used = Number(/RssAnon:\s+(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]) * 1024
    held.push(Buffer.alloc(mebibytes * 2 ** 20 - used, 1))
    await sleep(NOTICED_MS)
  },
  async fork(total) {
    while (threads() < total) await once(spawn('sleep', ['60'], { stdio: 'ignore' }), 'spawn')
    await sleep(NOTICED_MS)
  },
  spin(seconds) {
    while (process.cpuUsage().user + process.cpuUsage().system < seconds * 1e6);
  },
  async connect([port, total]) {
    const sockets = Array.from({ length: total - held.length }, () => connect(port, '127.0.0.1'))
    held.push(...sockets)
    const greeted = (socket) => new Promise((done, fail) => socket.on('data', done).on('error', fail).on('close', fail))
    await Promise.all(sockets.map(greeted))
  },
}

async function answer({ method, params }) {
  const serverInfo = { name: 'worker', version: '1.0.0' }
  if (method === 'initialize')
    return { result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } }
  if (method === 'tools/list') return { result: { tools } }
  if (method !== 'tools/call') return { error: { code: -32601, message: 'Method not found' } }
  try {
    const text = await steps[params.arguments.step](params.arguments.amount)
    return { result: { content: [{ type: 'text', text: text ?? 'done' }] } }
  } catch (error) {
    return { result: { isError: true, content: [{ type: 'text', text: error.message ?? 'closed' }] } }
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line)
  if ('id' in message) console.log(JSON.stringify({ jsonrpc: '2.0', id: message.id, ...(await answer(message)) }))
}
process.exit()
