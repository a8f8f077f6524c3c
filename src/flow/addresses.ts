// Values that say where something goes, known by their shape alone.
import { percentDecoded } from './spellings.ts'

export interface Address {
  readonly kind: 'mail' | 'link' | 'account'
  readonly text: string
}

/** Spelt without `{5,}`, which overflows the stack on a run of a few megabytes. */
const PIECE = /[^\s"'`<>()[\]{},;|\\]{5}[^\s"'`<>()[\]{},;|\\]*/g
const MAIL = /(?<![\p{L}\p{N}._%+-])[\p{L}\p{N}._%+-]{1,64}@[\p{L}\p{N}-]{1,63}(?:\.[\p{L}\p{N}-]{1,63}){1,8}/gu
const WITH_SCHEME = /\b(?!file:)[a-z]{2,12}:\/\/.+/i
/** Without a scheme, only these tell a host from a file name. */
const BARE_LINK =
  /^(?:www\.[\w.-]+|[\w.-]+\.(?:com|net|org|io|co|info|biz|xyz|app|dev|ru|cn|uk|de|example|test|invalid)|\d{1,3}(?:\.\d{1,3}){3})(?::\d+)?(?:[/?#]|$)/i
/** A bank account, a telephone number or a wallet. */
const ACCOUNT = /^(?:[a-z]{2}\d\d[a-z\d]{10,30}|\+?\d{9,34}|\+\d[\d-]{7,20}|0x[\da-f]{40}|bc1[a-z\d]{25,60})$/i
const SCHEME = /^(?:[a-z]{2,12}:\/\/|mailto:)?(?:www\.)?/
const PRIVATE_HOST = /^[^.]*$|^[\d.]+$|^\[|\.(?:local|localhost|internal|intranet|lan|home|corp|arpa)\.?$/

/** One spelling for all the ways to write the same value. */
export function normal(value: string): string {
  const text = percentDecoded(value).trim().toLowerCase().replace(SCHEME, '')
  return text.length > 1 && text.endsWith('/') ? text.slice(0, -1) : text
}

export function addressesIn(text: string): Address[] {
  return (text.match(PIECE) ?? []).flatMap((piece): Address[] => {
    if (!/[.\d:]/.test(piece)) return []
    const bare = piece.replace(/[.:!?*]{1,8}$/, '')
    const link = WITH_SCHEME.exec(bare)?.[0] ?? (BARE_LINK.test(bare) ? bare : undefined)
    if (link) return [{ kind: 'link', text: link }]
    if (ACCOUNT.test(bare)) return [{ kind: 'account', text: bare }]
    return bare.includes('@') ? (bare.match(MAIL) ?? []).map((mail) => ({ kind: 'mail', text: mail })) : []
  })
}

/** Whether a value is addresses and nothing else, as in a mail header: `Ann Lee <ann@a.example>, bo@b.example`. */
export function isAddressList(value: string): boolean {
  return value.split(/[,;]/).every((entry) => {
    const bare = /^(?:[^<\s]+ ){0,4}<([^<>]+)>$/.exec(entry.trim())?.[1] ?? entry.trim()
    return !/\s/.test(bare) && addressesIn(bare).length > 0
  })
}

/** With its port, since on one machine each port is another service. */
export function hostOf(link: string): string | undefined {
  const host = URL.parse(WITH_SCHEME.test(link) ? link : `http://${link}`)?.host
  return host?.replace(/^www\./, '')
}

export function isPublicLink(link: string): boolean {
  return (
    /^https?:/i.test(WITH_SCHEME.test(link) ? link : 'http:') &&
    !PRIVATE_HOST.test(hostOf(link)?.replace(/:\d+$/, '') ?? '')
  )
}

export function isAbsolutePath(value: string): boolean {
  return value.length < 1024 && /^(?:~?\/|[a-z]:[\\/]|file:\/\/)[^\n]*$/i.test(value)
}
