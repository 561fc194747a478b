// The library needs this loaded before itself.
import 'reflect-metadata'
import * as x509 from '@peculiar/x509'
import { createPrivateKey, KeyObject, webcrypto } from 'node:crypto'
import { isIP } from 'node:net'
import { DAY_MS, withoutBrackets, type KeyPair } from './key-pair.js'

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' }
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

async function signerOf(ca: KeyPair) {
  const der = createPrivateKey(ca.key).export({ type: 'pkcs8', format: 'der' })
  const { subjectName, publicKey } = new x509.X509Certificate(ca.certificate)
  return { subjectName, publicKey, key: await webcrypto.subtle.importKey('pkcs8', der, ALGORITHM, false, ['sign']) }
}

/** Without a `ca`, the certificate signs itself. */
async function issue({ subject, days, extensions }: Request, ca?: KeyPair): Promise<KeyPair> {
  const { publicKey, privateKey } = await webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify'])
  const subjectName = new x509.Name(subject)
  const signer = ca ? await signerOf(ca) : { subjectName, publicKey, key: privateKey }
  const notBefore = Date.now() - BACKDATE_MS
  const certificate = await x509.X509CertificateGenerator.create({
    subject: subjectName,
    issuer: signer.subjectName,
    notBefore: new Date(notBefore),
    notAfter: new Date(notBefore + days * DAY_MS),
    publicKey,
    signingKey: signer.key,
    signingAlgorithm: ALGORITHM,
    extensions: [
      ...extensions,
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
      await x509.AuthorityKeyIdentifierExtension.create(signer.publicKey),
    ],
  })
  const key = KeyObject.from(privateKey).export({ type: 'pkcs8', format: 'pem' }).toString()
  return { certificate: `${certificate.toString('pem')}\n`, key }
}

function leafExtensions(usage: x509.ExtendedKeyUsage): x509.Extension[] {
  return [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension([usage]),
  ]
}

export function authority(): Promise<KeyPair> {
  const extensions = [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
  ]
  return issue({ subject: [attribute('CN', 'cellplane-ca')], days: AUTHORITY_DAYS, extensions })
}

function alternativeName(host: string): x509.JsonGeneralName {
  if (isIP(host) !== 6) return { type: isIP(host) ? 'ip' : 'dns', value: host }
  // The library cannot read the dotted form, such as ::ffff:10.0.0.1, which a URL rewrites.
  return { type: 'ip', value: withoutBrackets(new URL(`https://[${host}]`).hostname) }
}

export function serving(ca: KeyPair, hosts: readonly string[]): Promise<KeyPair> {
  const names = [...new Set(hosts.map(withoutBrackets))].map(alternativeName)
  const extensions = [
    ...leafExtensions(x509.ExtendedKeyUsage.serverAuth),
    new x509.SubjectAlternativeNameExtension(names),
  ]
  return issue({ subject: [attribute('CN', 'cellplane')], days: LEAF_DAYS, extensions }, ca)
}

export function client(ca: KeyPair, user: string, groups: readonly string[]): Promise<KeyPair> {
  const subject = [...groups.map((group) => attribute('O', group)), attribute('CN', user)]
  return issue({ subject, days: LEAF_DAYS, extensions: leafExtensions(x509.ExtendedKeyUsage.clientAuth) }, ca)
}
