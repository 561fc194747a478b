// The library needs this loaded before itself.
import 'reflect-metadata'
import * as x509 from '@peculiar/x509'
import { createPrivateKey, KeyObject, webcrypto } from 'node:crypto'
import { isIP } from 'node:net'
import { DAY_MS, withoutBrackets, type KeyPair, type Subject } from './key-pair.js'

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' }
const RSA = { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' }
const AUTHORITY_DAYS = 20 * 365
/** macOS refuses a serving certificate that lasts more than 825 days. */
const LEAF_DAYS = 2 * 365
/** Lets a peer whose clock is behind accept a new certificate. */
const BACKDATE_MS = DAY_MS

interface Request {
  subject: x509.JsonNameParams
  days: number
  extensions: x509.Extension[]
}

// Given as plain strings, values would be read as escaped or hexadecimal text.
const attribute = (type: string, value: string) => ({ [type]: [{ utf8String: value }] })

/** A CA that a user brings may have an RSA key, and a key identifier worked out in another way. */
async function signerOf(ca: KeyPair) {
  const privateKey = createPrivateKey(ca.key)
  const algorithm = privateKey.asymmetricKeyType === 'rsa' ? RSA : ALGORITHM
  const der = privateKey.export({ type: 'pkcs8', format: 'der' })
  const certificate = new x509.X509Certificate(ca.certificate)
  const key = await webcrypto.subtle.importKey('pkcs8', der, algorithm, false, ['sign'])
  const keyId = certificate.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId
  return { subjectName: certificate.subjectName, keyId, key, algorithm }
}

/** Without a `ca`, the certificate signs itself. */
async function issue({ subject, days, extensions }: Request, ca?: KeyPair): Promise<KeyPair> {
  const { publicKey, privateKey } = await webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify'])
  const subjectName = new x509.Name(subject)
  const identifier = await x509.SubjectKeyIdentifierExtension.create(publicKey)
  const signer = ca
    ? await signerOf(ca)
    : { subjectName, keyId: identifier.keyId, key: privateKey, algorithm: ALGORITHM }
  const notBefore = Date.now() - BACKDATE_MS
  const certificate = await x509.X509CertificateGenerator.create({
    subject: subjectName,
    issuer: signer.subjectName,
    notBefore: new Date(notBefore),
    notAfter: new Date(notBefore + days * DAY_MS),
    publicKey,
    signingKey: signer.key,
    signingAlgorithm: signer.algorithm,
    extensions: [
      ...extensions,
      identifier,
      ...(signer.keyId ? [new x509.AuthorityKeyIdentifierExtension(signer.keyId)] : []),
    ],
  })
  const key = KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }).toString()
  return { certificate: `${certificate.toString('pem')}\n`, key }
}

export function authority(name: string): Promise<KeyPair> {
  const extensions = [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
  ]
  return issue({ subject: [attribute('CN', name)], days: AUTHORITY_DAYS, extensions })
}

function alternativeName(host: string): x509.JsonGeneralName {
  if (isIP(host) !== 6) return { type: isIP(host) ? 'ip' : 'dns', value: host }
  // The library cannot read the dotted form, such as ::ffff:10.0.0.1, which a URL rewrites.
  return { type: 'ip', value: withoutBrackets(new URL(`https://[${host}]`).hostname) }
}

export function leaf(ca: KeyPair, { name, groups = [], hosts, isClient }: Subject): Promise<KeyPair> {
  const { serverAuth, clientAuth } = x509.ExtendedKeyUsage
  const names = [...new Set(hosts?.map(withoutBrackets))].map(alternativeName)
  const extensions = [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension([...(hosts ? [serverAuth] : []), ...(isClient ? [clientAuth] : [])]),
    ...(hosts ? [new x509.SubjectAlternativeNameExtension(names)] : []),
  ]
  const subject = [...groups.map((group) => attribute('O', group)), attribute('CN', name)]
  return issue({ subject, days: LEAF_DAYS, extensions }, ca)
}
