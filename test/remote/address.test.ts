import fc from 'fast-check'
import { expect, test } from 'vitest'
import { basicLogin } from '../../src/net/dial.ts'
import { addressKind } from '../../src/net/address.ts'

const TABLE = {
  loopback: '127.0.0.1 127.255.255.254 127.1 0x7f.1 017700000001 2130706433 [::1] ::ffff:7f00:1 LOCALHOST. a.localhost',
  private: '10.0.0.0 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.0 fc00::1 ::ffff:10.0.0.1 64:ff9b::a00:1',
  'link-local': '169.254.0.1 fe80::1 fe80::1%eth0',
  metadata: '169.254.169.254 0xa9fea9fe [::ffff:a9fe:a9fe] 168.63.129.16 100.100.100.200 fd00:ec2:0::254',
  reserved: '0.0.0.0 0 :: ::7f00:1 224.0.0.1 255.255.255.255 198.18.0.1 2002:7f00:1:: 2001::1 fec0::1 ff02::1',
  public: '9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 100.128.0.0 169.255.0.0 2606:4700::1 64:ff9b::b00:1',
}

test.for(Object.entries(TABLE))('%s addresses are known in each spelling', ([kind, hosts]) => {
  for (const host of hosts.split(' ')) expect(addressKind(host), host).toBe(kind)
})

test('a name says nothing until it is resolved', () => {
  for (const host of ['example.com', 'localhost.example.com', '10.0.0.1.example.com', 'notlocalhost']) {
    expect(addressKind(host), host).toBeUndefined()
  }
})

test('every spelling of an IPv4 address has the same kind', () => {
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 10, 100, 127, 168, 169, 172, 192, 254))
  const sameKind = fc.property(fc.tuple(byte, byte, byte, byte), (bytes) => {
    const number = Buffer.from(bytes).readUInt32BE()
    const dotted = bytes.join('.')
    const octal = bytes.map((part) => `0${part.toString(8)}`).join('.')
    for (const host of [`${number}`, `0x${number.toString(16)}`, octal, `[::ffff:${dotted}]`, `64:ff9b::${dotted}`]) {
      expect(addressKind(host), host).toBe(addressKind(dotted))
    }
  })
  fc.assert(sameKind, { seed: 1, numRuns: 300 })
})

test.each([
  ['p%40ss', 'p@ss'],
  ['100%sure', '100%sure'],
])('the password %s in a URL is sent as %s', (written, sent) => {
  expect(basicLogin(new URL(`https://me:${written}@example.com`))).toBe(`Basic ${btoa(`me:${sent}`)}`)
})
