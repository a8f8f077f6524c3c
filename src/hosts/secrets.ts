import { isSecretName, secretsIn } from '../pins/placeholders.ts'
import { at, type Path } from '../protocol/json.ts'
import { findSecrets } from '../scan/secrets.ts'
import type { Server } from './servers.ts'
import { withoutReferences } from './variables.ts'

export interface WrittenSecret {
  readonly path: Path
  readonly kind: string
  readonly value: string
}

const NO_SECRET = /^(bearer|basic|token)?\s*(.{0,7}|<.*>|\{\{.*\}\}|\$.*|[~.]?\/.*|op:\/\/.*|your[-_ ].*)$/i

/** The secrets that are written out in an entry, known by their format or by what they are called. They may overlap. */
export function secretsOf({ value: entry, file }: Server): WrittenSecret[] {
  const visit = (path: Path, label: string): WrittenSecret[] => {
    const value = at(entry, ...path)
    if (Array.isArray(value))
      return value.flatMap((_, index) =>
        visit([...path, index], /^--[\w-]+$/.exec(String(value[index - 1]))?.[0] ?? ''),
      )
    if (typeof value !== 'string')
      return Object.keys(value ?? {}).flatMap((key) =>
        visit([...path, key], path.at(-1) === 'env_http_headers' ? '' : key),
      )

    const written = withoutReferences(value, file.dialect.variables)
    const [, inlineLabel = label, inline = written] = /^([\w-]+)(?:=|: )(.*)/s.exec(written) ?? []
    const isNamed = [label, inlineLabel].some((name) => isSecretName(name)) && !NO_SECRET.test(inline)
    const named = [...(isNamed ? [isSecretName(label) ? written : inline] : []), ...secretsWithin(written)]
    return [
      ...findSecrets(written).map(({ kind, start, end }) => ({ path, kind, value: written.slice(start, end) })),
      ...named.map((secret) => ({ path, kind: 'a secret', value: secret })),
    ]
  }
  return visit([], '')
}

/** In a URL's query, in JSON, or in a command that holds its own arguments. */
function secretsWithin(text: string): string[] {
  const assigned = text.replace(/(?<=\s--[\w-]{1,64}) (?=[^\s-])/g, '=')
  return secretsIn(assigned)
    .map(({ start, end }) => assigned.slice(start, end))
    .filter((value) => !NO_SECRET.test(value))
}
