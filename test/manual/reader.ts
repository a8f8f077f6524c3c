// Someone who follows the manual in a scratch home, one step after another, exactly as it is written.
import { execFileSync, spawn } from 'node:child_process'
import { chmodSync } from 'node:fs'
import { delimiter, dirname } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { parse } from 'yaml'
import { eventually, rawHost } from '../support/host.ts'
import { CLI, needs } from '../support/scratch.ts'
import { terminal } from '../support/terminal.ts'

const ELSEWHERE = /\w:\/\/(?!127\.0\.0\.1[:/])[\w-]+\.\S+|\b(?!127\.)\d+(\.\d+){3}/
const isMap = (value) => value?.constructor === Object
const merge = (base, more) =>
  isMap(base) && isMap(more)
    ? { ...base, ...Object.fromEntries(Object.entries(more).map(([key, value]) => [key, merge(base[key], value)])) }
    : more

/** Takes `steps` from the front. A `hint` is part of the command that the walk expects next. */
export function readerOf(context, user, steps) {
  const standIns = new Map()
  const program = (name, script) => {
    const file = user.write(`bin/${name}`, `#!/bin/sh\n${script}\n`)
    chmodSync(file, 0o755)
    return file
  }
  const bin = dirname(program('toolward', `exec '${process.execPath}' '${CLI}' "$@"`))
  user.env.PATH = bin + delimiter + user.env.PATH

  const take = (language, hint = '') => {
    const step = steps.shift()
    expect(step, 'the next step').toMatchObject({ language, text: expect.stringContaining(hint) })
    let { text } = step
    for (const [shown, real] of standIns) text = text.replaceAll(shown, real)
    expect(text, 'an address with no stand-in').not.toMatch(ELSEWHERE)
    return text
  }
  const printed = (script) => execFileSync('sh', ['-c', script], { env: user.env, cwd: user.dir, encoding: 'utf8' })
  /** The arguments that the shell gives Toolward in the next command. */
  const words = (hint) =>
    printed(`toolward() { printf '%s\\0' "$@"; }\n${take('sh', hint)}`)
      .split('\0')
      .slice(0, -1)

  const begin = (command, args, { input = '', cwd = user.dir } = {}) => {
    const child = spawn(command, args, { env: user.env, cwd })
    const output = { stdout: '', stderr: '' }
    for (const name of Object.keys(output)) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text))
    child.stdin.on('error', () => {}).end(input)
    const exited = new Promise((done) => child.on('close', done))
    const stop = () => (child.kill(), exited)
    onTestFinished(stop)
    const said = () => output.stdout + output.stderr
    const sees = async (pattern) => (await eventually(said).toMatch(pattern), pattern.exec(said())[0])
    return { output, exited, stop, said, sees }
  }
  /** Runs a line of shell, and holds it to a status and to what it says. Gives its stdout. */
  const shell = async (line, says, { status = 0, ...how } = {}) => {
    const { output, exited, said } = begin('sh', ['-c', line], how)
    expect(await exited, `${line}\n${said()}`).toBe(status)
    expect(said(), line).toMatch(says)
    return output.stdout
  }

  return {
    ...user,
    context,
    take,
    shell,
    begin,
    program,
    needs: (...programs) => needs(context, ...programs),
    /** From here on, what the page shows as each key is its value. */
    standIn: (pairs) => Object.entries(pairs).forEach(([shown, real]) => standIns.set(shown, real)),
    /** `adding` goes after the command's own arguments. */
    run: (hint, says, { adding = '', ...how } = {}) => shell(take('sh', hint).replace(/ +#.*|$/, adding), says, how),
    /** For a command that goes on running. */
    start: (hint) => begin(process.execPath, [CLI, ...words(hint)]),
    /** For a command that asks questions. */
    inTerminal: (hint) => terminal(context, user, words(hint)),
    /** For a command that a host starts. */
    asHost: (hint) => rawHost(user, words(hint)),
    /** For `export NAME=…` and `unset NAME`, which outlive their shell. Gives the new value. */
    sets(name) {
      user.env.TMPDIR = user.dir
      return (user.env[name] = printed(`${take('sh', name)}\nprintf %s "$${name}"`) || undefined)
    },
    /** Saves the next block as toolward.yaml, on top of the settings that the page takes for granted. */
    settings(given?) {
      const text = take('yaml')
      const settings = merge(given, parse(text))
      user.configure(given ? settings : text)
      return settings
    },
  }
}

/** Says yes to a first approval, having seen `shown`. */
export async function agrees(screen, shown) {
  await screen.sees('● Approve')
  expect(screen.screen()).toContain(shown)
  await screen.press('\r')
  expect(await screen.exited, screen.screen()).toBe(0)
}
