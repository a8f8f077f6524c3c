// What more than one walk sets up in place of the reader's own world.
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'

/** A certificate that signs itself, also saved as cert.pem and key.pem. */
export function certificate(reader, name) {
  reader.needs('openssl')
  const kind = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test'
  const args = `${kind} -addext subjectAltName=${name} -keyout key.pem -out cert.pem`.split(' ')
  execFileSync('openssl', args, { cwd: reader.dir, stdio: 'ignore' })
  return { key: readFileSync(join(reader.dir, 'key.pem')), cert: readFileSync(join(reader.dir, 'cert.pem')) }
}
