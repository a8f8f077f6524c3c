// Verifies npm provenance: a Sigstore certificate, issued to a build of one repository, signed this very tarball.
import { bundleFromJSON } from '@sigstore/bundle'
import { TrustedRoot } from '@sigstore/protobuf-specs'
import { DEFAULT_MIRROR_URL, getTrustedRoot } from '@sigstore/tuf'
import { toSignedEntity, toTrustMaterial, Verifier, type Signer } from '@sigstore/verify'
import { createRequire } from 'node:module'
import { join, resolve } from 'node:path'
import { at, isArray, textAt, type Json } from '../../protocol/json.ts'
import { explain } from '../../protocol/problem.ts'
import { readText } from '../../store/files.ts'
import type { Home } from '../../store/home.ts'
import { registryJson } from './lookup.ts'

export type Provenance =
  | { readonly state: 'verified'; readonly repository: string }
  | { readonly state: 'invalid' | 'unchecked'; readonly why: string }

/** Fulcio's extension for the source repository. The statement names one too, but its signer chooses that. */
const SOURCE_REPOSITORY = '1.3.6.1.4.1.57264.1.12'

export async function checkProvenance(home: Home, address: string, integrity: string): Promise<Provenance> {
  try {
    const list = at(await registryJson(home, new URL(address)), 'attestations')
    const isProvenance = (entry: Json): boolean =>
      /\/\/slsa\.dev\/provenance\//.test(textAt(entry, 'predicateType') ?? '')
    const bundle = at(isArray(list) ? list.find(isProvenance) : null, 'bundle')
    const { trustedRoot } = (await home.config()).artifacts
    if (trustedRoot) return verify(bundle, integrity, parseRoot(readText(resolve(home.dir, trustedRoot))))
    const offline = verify(bundle, integrity, shippedRoot())
    if (offline.state === 'verified') return offline
    // Sigstore may have changed its keys since this copy was shipped.
    return verify(bundle, integrity, await getTrustedRoot({ cachePath: join(home.dir, 'sigstore'), retry: 0 }))
  } catch (error) {
    return { state: 'unchecked', why: explain(error) }
  }
}

function verify(json: Json | undefined, integrity: string, root: TrustedRoot): Provenance {
  try {
    const bundle = bundleFromJSON(json)
    const signer = new Verifier(toTrustMaterial(root)).verify(toSignedEntity(bundle))
    const payload = bundle.content.$case === 'dsseEnvelope' ? bundle.content.dsseEnvelope.payload.toString() : 'null'
    const signed = textAt(JSON.parse(payload) as Json, 'subject', 0, 'digest', 'sha512') ?? ''
    if (integrity !== `sha512-${Buffer.from(signed, 'hex').toString('base64')}`) {
      return { state: 'invalid', why: 'it is for another tarball' }
    }
    const repository = repositoryOf(signer)
    return repository ? { state: 'verified', repository } : { state: 'invalid', why: 'it names no repository' }
  } catch (error) {
    return { state: 'invalid', why: explain(error) }
  }
}

function repositoryOf({ identity }: Signer): string | undefined {
  const value = identity?.oids?.find(({ oid }) => oid?.id.join('.') === SOURCE_REPOSITORY)?.value
  // A DER string: a tag, then a length of one byte or more.
  const length = value?.[1] ?? 0
  return value?.subarray(length < 0x80 ? 2 : 2 + (length & 0x7f)).toString()
}

function shippedRoot(): TrustedRoot {
  const seeds = createRequire(import.meta.url)('@sigstore/tuf/seeds.json') as Json
  const encoded = textAt(seeds, DEFAULT_MIRROR_URL, 'targets', 'trusted_root.json') ?? ''
  return parseRoot(Buffer.from(encoded, 'base64').toString())
}

function parseRoot(text: string): TrustedRoot {
  return TrustedRoot.fromJSON(JSON.parse(text))
}
