// Secrets in a call's arguments. An order to send one often says to encode it first.
import { respellings, spellings } from '../flow/spellings.ts'
import { SECRET_ENDING } from '../scan/secret-formats.ts'
import { findSecrets, formattedSecrets, maskSecrets } from '../scan/secrets.ts'
import { tokenize } from '../scan/tokens.ts'

/** Base64, wrapped or not, or URL encoding. */
const ENCODED_RUN = /(?:[\w+/-]{64}(?:[\w+/-]{12})?\r?\n){1,4096}[\w+/=-]*|[\w+/%=-]{16,}/g
const SECRET_KEY = new RegExp(`${SECRET_ENDING}$`, 'i')
const SECRET_MEMBER = new RegExp(String.raw`(${SECRET_ENDING}":)"[^"\\]*(?:\\.[^"\\]*)*"`, 'gi')
const SECRET_PARAMETER =
  /([?&#][\w-]{0,32}(?:token|secret|password|api[_-]?key|signature|sig)=)(?!\[masked)[^\s&#"'\\]+/gi
const BEARER = /\b(Bearer )(?=[\w.~+/-]*\d)[\w.~+/-]{16,}=*/g

export function secretKinds(text: string): string[] {
  const tokens = tokenize(text)
  const plain = formattedSecrets(text, tokens)
  const inner = respellings(text, tokens).flatMap((decoded) => spellings(decoded, 2))
  return [...plain, ...inner.flatMap((decoded) => findSecrets(decoded))].map(({ kind }) => kind)
}

/** `known` are values to mask whatever their format. */
export function maskArgument(text: string, known?: readonly string[]): string {
  const masked = maskSecrets(text, known)
  const [kind] = secretKinds(masked)
  if (kind === undefined) return masked
  const narrowly = masked.replace(ENCODED_RUN, (run) => maskWhole(run))
  // An encoded connection string has dots in it, so only its whole word shows the secret.
  return secretKinds(narrowly).length === 0 ? narrowly : narrowly.replace(/\S*%\S*/g, (word) => maskWhole(word))
}

/** For the store: JSON without spacing, less the values that only their keys show to be secret. */
export function withoutPasswords(json: string): string {
  return withoutTokens(json.replace(SECRET_MEMBER, '$1"[masked:credential]"'))
}

/** For the store: text less the values that only a parameter's name, or "Bearer", shows to be secret. */
export function withoutTokens(text: string): string {
  return text.replace(SECRET_PARAMETER, '$1[masked:credential]').replace(BEARER, '$1[masked:credential]')
}

export function isSecretKey(key: string): boolean {
  return SECRET_KEY.test(key.slice(-64))
}

function maskWhole(text: string): string {
  const [kind] = secretKinds(text)
  return kind === undefined ? text : `[masked:encoded-${kind}]`
}
