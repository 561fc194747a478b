/**
 * Lays certificates out as RFC 5280 says, and leaves keys and signatures to node:crypto. A library for this would make
 * up a third of the hub's first start, and keep 20 MB.
 */
import { createHash, createPrivateKey, generateKeyPairSync, randomBytes, sign, X509Certificate } from 'node:crypto'
import { isIP } from 'node:net'
import { bits, contentOf, element, integer, membersOf, NULL, octets, oid, sequence, set } from './der.js'
import { time, TRUE, utf8 } from './der.js'
import { DAY_MS, withoutBrackets, type KeyPair, type Subject } from './key-pair.js'

const ECDSA_WITH_SHA256 = sequence(oid('1.2.840.10045.4.3.2'))
const RSA_WITH_SHA256 = sequence(oid('1.2.840.113549.1.1.11'), NULL)
const ids = {
  commonName: oid('2.5.4.3'),
  organization: oid('2.5.4.10'),
  subjectKey: oid('2.5.29.14'),
  keyUsage: oid('2.5.29.15'),
  alternativeNames: oid('2.5.29.17'),
  constraints: oid('2.5.29.19'),
  authorityKey: oid('2.5.29.35'),
  purposes: oid('2.5.29.37'),
  server: oid('1.3.6.1.5.5.7.3.1'),
  client: oid('1.3.6.1.5.5.7.3.2'),
}
const tags = { version: 0xa0, extensions: 0xa3, keyId: 0x80, dnsName: 0x82, address: 0x87 }
const VERSION_3 = element(tags.version, integer(2))
const SIGNS_CERTIFICATES_AND_CRLS = bits(Buffer.of(0b0000_0110), 1)
const SIGNS_DATA = bits(Buffer.of(0b1000_0000), 7)

const AUTHORITY_DAYS = 20 * 365
/** macOS refuses a serving certificate that lasts more than 825 days. */
const LEAF_DAYS = 2 * 365
/** Lets a peer whose clock is behind accept a new certificate. */
const BACKDATE_MS = DAY_MS

interface Request {
  subject: Buffer
  days: number
  extensions: Buffer[]
}

const attribute = (id: Buffer, value: string) => set(sequence(id, utf8(value)))
const extension = (id: Buffer, value: Buffer) => sequence(id, octets(value))
const critical = (id: Buffer, value: Buffer) => sequence(id, TRUE, octets(value))

/** A CA that a user brings may have an RSA key, and a key identifier worked out in another way, or none. */
function signerOf(ca: KeyPair) {
  const fields = membersOf(membersOf(new X509Certificate(ca.certificate).raw)[0])
  const [, , , , name] = fields.filter(([tag]) => tag !== tags.version)
  const extensions = membersOf(membersOf(fields.find(([tag]) => tag === tags.extensions))[0]).map(membersOf)
  const identifier = extensions.find(([id]) => id?.equals(ids.subjectKey))?.at(-1)
  return { name: name!, keyId: identifier && contentOf(contentOf(identifier)), key: createPrivateKey(ca.key) }
}

/** Without a `ca`, the certificate signs itself. */
function issue({ subject, days, extensions }: Request, ca?: KeyPair): KeyPair {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  const keyInfo = publicKey.export({ type: 'spki', format: 'der' })
  const point = contentOf(membersOf(keyInfo)[1]!).subarray(1)
  const keyId = createHash('sha1').update(point).digest()
  const signer = ca ? signerOf(ca) : { name: subject, keyId, key: privateKey }
  const algorithm = signer.key.asymmetricKeyType === 'rsa' ? RSA_WITH_SHA256 : ECDSA_WITH_SHA256
  const identifiers = [
    extension(ids.subjectKey, octets(keyId)),
    ...(signer.keyId ? [extension(ids.authorityKey, sequence(element(tags.keyId, signer.keyId)))] : []),
  ]
  const notBefore = Date.now() - BACKDATE_MS
  const signed = sequence(
    VERSION_3,
    integer(1, ...randomBytes(16)),
    algorithm,
    signer.name,
    sequence(time(notBefore), time(notBefore + days * DAY_MS)),
    subject,
    keyInfo,
    element(tags.extensions, sequence(...extensions, ...identifiers)),
  )
  const certificate = new X509Certificate(sequence(signed, algorithm, bits(sign('sha256', signed, signer.key))))
  return { certificate: certificate.toString(), key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString() }
}

export function authority(name: string): KeyPair {
  const extensions = [
    critical(ids.constraints, sequence(TRUE, integer(0))),
    critical(ids.keyUsage, SIGNS_CERTIFICATES_AND_CRLS),
  ]
  return issue({ subject: sequence(attribute(ids.commonName, name)), days: AUTHORITY_DAYS, extensions })
}

function ipv6Bytes(address: string): Buffer {
  // A URL rewrites the dotted form, such as ::ffff:10.0.0.1.
  const halves = withoutBrackets(new URL(`https://[${address}]`).hostname).split('::')
  const [head = '', tail = ''] = halves.map((half) => half.replace(/(\w+):?/g, (_, it: string) => it.padStart(4, '0')))
  return Buffer.from(head + tail.padStart(32 - head.length, '0'), 'hex')
}

function alternativeName(host: string): Buffer {
  if (!isIP(host)) return element(tags.dnsName, Buffer.from(host))
  return element(tags.address, isIP(host) === 6 ? ipv6Bytes(host) : Buffer.from(host.split('.').map(Number)))
}

export function leaf(ca: KeyPair, { name, groups = [], hosts, isClient }: Subject): KeyPair {
  const names = [...new Set(hosts?.map(withoutBrackets))].map(alternativeName)
  const extensions = [
    critical(ids.constraints, sequence()),
    critical(ids.keyUsage, SIGNS_DATA),
    extension(ids.purposes, sequence(...(hosts ? [ids.server] : []), ...(isClient ? [ids.client] : []))),
    ...(hosts ? [extension(ids.alternativeNames, sequence(...names))] : []),
  ]
  const subject = [...groups.map((group) => attribute(ids.organization, group)), attribute(ids.commonName, name)]
  return issue({ subject: sequence(...subject), days: LEAF_DAYS, extensions }, ca)
}
