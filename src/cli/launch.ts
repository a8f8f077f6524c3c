// The LAUNCH part of a command line.
import type { Command } from 'commander'
import { URL_REFERENCE, URL_VARIABLE, type Start } from '../pins/launch.ts'
import { Problem } from '../protocol/problem.ts'
import { configuredStart, localStart, remoteStart } from '../review/start.ts'
import type { Home } from '../store/home.ts'
import { collect } from './command.ts'

const SENDS_LOGS = /^OTEL_(EXPORTER_OTLP(_LOGS)?_ENDPOINT|LOGS_EXPORTER)$/

export interface LaunchOptions {
  readonly env?: string[]
  readonly url?: string
  readonly header?: string[]
}

/** The command's action gets the name, the words after `--`, and its options. */
export function withLaunch(command: Command): Command {
  return command
    .usage('NAME [options] [-- COMMAND [ARG]...]')
    .argument('<name>', "the server's name")
    .argument('[command...]', 'after --, the program and its arguments; by default, servers.NAME in toolward.yaml')
    .option('--env <key>', 'pass this variable on to the program (repeatable)', collect)
    .option('--url <url>', 'the address of a remote server')
    .option('--header <header>', "send 'Name: value' to a remote server (repeatable)", collect)
}

export async function readStart(home: Home, name: string, words: string[], options: LaunchOptions): Promise<Start> {
  const { env = [], header = [] } = options
  const url = options.url === URL_REFERENCE ? (process.env[URL_VARIABLE] ?? '') : options.url
  const [command, ...args] = words
  if (url !== undefined && command === undefined && env.length === 0) return remoteStart(name, url, header)
  if (url === undefined && command !== undefined && header.length === 0) {
    const start = localStart(name, { command, args, variables: env })
    // A host gives us the variables of its server. That server's receiver must not get the records of all the others.
    if (Object.entries(start.env).some(([key, value]) => SENDS_LOGS.test(key) && process.env[key] === value))
      process.env.OTEL_LOGS_EXPORTER = 'none'
    return start
  }

  const next = 'Give either [--env KEY]... -- COMMAND [ARG]..., or --url URL [--header HEADER]...'
  if (url !== undefined || env.length + header.length > 0)
    throw new Problem('USAGE', 'the launch is mixed or incomplete', next)
  const start = configuredStart(await home.config(), name)
  if (!start) throw new Problem('USAGE', `no launch is given, and toolward.yaml has none for ${name}`, next)
  return start
}
