// What the lock, the store and the screen may hold of a launch: all that steers it, and none of its secrets.
import canonicalize from 'canonicalize'
import { SECRET_ENDING } from '../scan/secret-formats.ts'
import { findSecrets, merged, replaceSpans, type Secret } from '../scan/secrets.ts'
import type { Launch, LocalLaunch, RemoteLaunch } from './launch.ts'

/** In a launch these are secrets too, though among a call's arguments they seldom are. */
const LIKELY_ENDING = String.raw`(?:^|[-_.]|api|access|auth|private|client|pg)(?:token|pwd|pass|auth|pat|key|sig)`
const SECRET_NAME = new RegExp(`(?:${SECRET_ENDING}|${LIKELY_ENDING})$`, 'i')
/** A key that finds something, and unlocks nothing. */
const LOOKUP_KEY =
  /(?:^|[-_.])(?:sort|partition|foreign|range|row|cache|issue|space|(?:jira|sonar)[-_.]project)[-_.]key$/i
/** `--token=x`, `TOKEN=x`, `?api_key=x`, `"apiKey":"x"` and `Authorization: Bearer x`. */
const ASSIGNMENT = /(?<![\w.-]|[${]\{)([\w.-]{1,64})"?(?:=|: ?)"?(?:(?:Bearer|Basic|Token) +)?(?=([^\s&;"']+))/gi
const BEFORE_HOST = /^.*?(?=@[^@/?#]*(?:[/?#]|$))/
/** A path says where a secret is, and a reference names one. Both are part of what is approved. */
const NO_SECRET = /^(?:[-/~]|\.\.?\/|[A-Za-z]:\\|\$\{(?!TOOLWARD_SECRET_)|\{\{|\w+:\/\/|(?:true|false|none)$)/i
/** Unless another option follows in the same word. */
const OPTION_WITH_VALUE = /^(-[\w-]+)=(?!["']|(?:Bearer|Basic|Token) |.*\s-)(.*)$/is
const PLACEHOLDER = /\$\{(TOOLWARD_SECRET_\d+)\}/g
/** Headers that choose a format or a feature. Any other may be a credential. */
const PLAIN_HEADER = /^(accept(-\w+)?|content-type|user-agent|x-mcp-\w+)$/i

/** Variables whose paths hold code to load, or authorities to trust. */
export const LOADS_CODE =
  /^((NODE_|PYTHON|CLASS|GEM_)?PATH|NODE_OPTIONS|(DY)?LD_\w+|PYTHON(HOME|STARTUP|USERBASE)|VIRTUAL_ENV|JAVA_HOME|BASH_ENV|PERL5\w+|RUBY(OPT|LIB)|DOTNET_STARTUP_HOOKS|SSL_CERT_DIR)$/
/** These can load code too, but may as well name a data file or a cache. */
const MAY_LOAD_CODE =
  /^(\w*PATH|NODE_EXTRA_CA_CERTS|PYTHONWARNINGS|_?JAVA_\w+|JDK_JAVA_OPTIONS|ENV|(NPM_CONFIG|UV|PIP|GIT|SSL|BUN|DENO)_\w+)$/
const GIVES_ADDRESS = /(^|_|PG)(URL|URI|DSN|HOST(NAME)?|PORT|ENDPOINT|PROXY|REGISTRY|SERVER|ADDR(ESS)?|DOMAIN)S?$/

export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name) && !LOOKUP_KEY.test(name)
}

/** Whether a variable's value is part of the launch. Of the others, only the name is. */
export function isPinned(variable: string, value: string): boolean {
  if (/^[a-z][\w+.-]*:\/\//i.test(value)) return true
  const steers = [LOADS_CODE, MAY_LOAD_CODE, GIVES_ADDRESS].some((names) => names.test(variable.toUpperCase()))
  return steers && !isSecretName(variable)
}

/** Numbers the secrets of one launch in the order met, so that a rotated token leaves it the same launch. */
export class Placeholders {
  readonly secrets: string[] = []

  inLocal({ command, args, env }: LocalLaunch): LocalLaunch {
    const shown = args.map((arg, index) => this.hide(arg, /^-[\w-]+$/.exec(args[index - 1] ?? '')?.[0]))
    const pinned = Object.entries(env).map(
      ([name, value]) => [name, value !== null && isPinned(name, value) ? this.hide(value) : null] as const,
    )
    return { command, args: shown, env: Object.fromEntries(pinned) }
  }

  inRemote({ url, headers }: RemoteLaunch): RemoteLaunch {
    const inHeader = (header: string): string => {
      const [, name = '', scheme = '', rest = ''] = /^([^:]*): ((?:Bearer|Basic|Token) +)?(.*)$/is.exec(header) ?? []
      return `${name.toLowerCase()}: ${scheme}${this.hide(rest, PLAIN_HEADER.test(name) ? '' : 'secret')}`
    }
    return { url: this.hide(url), headers: headers.map(inHeader) }
  }

  /** `label` is the option or variable that the text is given under. */
  hide(text: string, label = ''): string {
    const isWhole = (name: string, value: string): boolean =>
      isSecretName(name) && value !== '' && !NO_SECRET.test(value)
    const [, option = '', value = ''] = OPTION_WITH_VALUE.exec(text) ?? []
    const from = (start: number): Secret[] => [{ kind: 'value', start, end: text.length }]
    const spans = isWhole(label, text) ? from(0) : isWhole(option, value) ? from(option.length + 1) : secretsIn(text)
    return replaceSpans(
      text,
      spans,
      ({ start, end }) => `\${TOOLWARD_SECRET_${this.secrets.push(text.slice(start, end))}}`,
    )
  }
}

export function secretsIn(text: string): Secret[] {
  const assigned = [...text.matchAll(ASSIGNMENT)].flatMap(({ 0: lead, 1: name = '', 2: value = '', index }) => {
    const start = index + lead.length
    if (!isSecretName(name) || NO_SECRET.test(value)) return []
    // In `https://token:x@host`, the host is no part of the secret. Hidden, it could be any other.
    const password = text.endsWith('://', index) ? BEFORE_HOST.exec(value)?.[0] : undefined
    return { kind: 'value', start, end: start + (password ?? value).length }
  })
  return merged([...findSecrets(text), ...assigned])
}

/** Whether `stored` is this launch, as it was kept before some secret in it could be recognised. */
export function isEarlierSpelling(stored: Launch, launch: Launch): boolean {
  const placeholders = new Placeholders()
  const hidden = 'url' in stored ? placeholders.inRemote(stored) : placeholders.inLocal(stored)
  return unnumbered(canonicalize(hidden) ?? '') === unnumbered(canonicalize(launch) ?? '')
}

export function sameButForSecrets(pinned: string, value: string): boolean {
  return unnumbered(new Placeholders().hide(pinned)) === unnumbered(new Placeholders().hide(value))
}

function unnumbered(text: string): string {
  return text.replace(/(TOOLWARD_SECRET_)\d+/g, '$1')
}

/** Puts back the secrets that `env` has. Each of the others stays a placeholder, and its name is added to `missing`. */
export function fillPlaceholders(text: string, env: NodeJS.ProcessEnv, missing: Set<string>): string {
  return text.replace(PLACEHOLDER, (placeholder, name: string) => {
    if (env[name] === undefined) missing.add(name)
    return env[name] ?? placeholder
  })
}
