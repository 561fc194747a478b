/** The Secrets of a dedicated control plane. Those that a user has made are used as they are. */
import { createPrivateKey, generateKeyPairSync, X509Certificate } from 'node:crypto'
import { CONTROL_PLANE_GROUP } from '../../../../apis/cluster/common.js'
import { controllerOf } from '../../../../apis/meta.js'
import { secretKind } from '../../../registry/kinds/core/secret.js'
import { jsonEqual } from '../../../runtime/json.js'
import type { KeyPair, Subject } from '../../../runtime/certificates.js'
import { readKubeconfig, writeKubeconfig } from '../kubeconfig.js'
import { Obstacle } from '../obstacle.js'
import { isControlledBy } from '../ownership.js'
import { nameIn, nameTaken, put, read, secretManifest, textIn, type Site } from '../site.js'
import { urlOf, type Layout } from './layout.js'

type Texts = Record<string, string>

const ADMINS = ['system:masters']

const asTexts = ({ certificate, key }: KeyPair): Texts => ({ 'tls.crt': certificate, 'tls.key': key })
const asPair = (texts: Texts): KeyPair => ({ certificate: texts['tls.crt'] ?? '', key: texts['tls.key'] ?? '' })

const unusable = (name: string, why: string) => new Obstacle('CertificatesGenerationFailed', `Secret ${name} ${why}`)

function signingKeys(): KeyPair {
  const { publicKey, privateKey } = generateKeyPairSync('ec', {
    namedCurve: 'P-256',
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
  })
  return { certificate: publicKey, key: privateKey }
}

function canSign({ certificate, key }: KeyPair): boolean {
  try {
    const [parsed, privateKey] = [new X509Certificate(certificate), createPrivateKey({ key, passphrase: '' })]
    const isOfKnownType =
      privateKey.asymmetricKeyType === 'rsa' || privateKey.asymmetricKeyDetails?.namedCurve === 'prime256v1'
    return isOfKnownType && parsed.ca && parsed.checkPrivateKey(privateKey) && Date.parse(parsed.validTo) > Date.now()
  } catch {
    return false
  }
}

class Keeper {
  readonly contents = new Map<string, string>()

  constructor(
    private readonly site: Site,
    private readonly marks: Record<string, string>,
  ) {}

  /** Made once, and never replaced: all else depends on it. */
  async root(suffix: string, make: () => KeyPair | Promise<KeyPair>): Promise<KeyPair> {
    const keep = async (old?: Texts) => old ?? asTexts(await make())
    return asPair(await this.#secret(suffix, ['tls.crt', 'tls.key'], keep))
  }

  async authority(suffix: string, name: string): Promise<KeyPair> {
    const pair = await this.root(suffix, () => this.site.issuer.authority(name))
    if (canSign(pair)) return pair
    throw unusable(
      nameIn(this.site, suffix),
      'must hold a CA certificate that has not expired, and its RSA or P-256 key',
    )
  }

  async leaf(suffix: string, authority: KeyPair, subject: Subject): Promise<void> {
    const renew = async (old: Texts = {}) => asTexts(await this.#current(asPair(old), authority, subject))
    await this.#secret(suffix, ['tls.crt', 'tls.key'], renew)
  }

  async kubeconfig(suffix: string, role: string, server: string, authority: KeyPair, subject: Subject): Promise<void> {
    await this.#secret(suffix, ['value'], async (old) => {
      const { certificate, key } = await this.#current(readKubeconfig(old?.value ?? ''), authority, subject)
      const access = { server, certificateAuthority: authority.certificate, user: { certificate, key } }
      return { value: writeKubeconfig(this.site.owner, role, access) }
    })
  }

  async #current(old: KeyPair, authority: KeyPair, subject: Subject): Promise<KeyPair> {
    const { issuer, renewAt } = this.site
    const renewal = issuer.renewalOf(old, authority, subject.hosts)
    if (renewal !== undefined) {
      renewAt(renewal)
      return old
    }
    const pair = await issuer.certificate(authority, subject).catch(() => undefined)
    // A certificate that is no good either would be replaced without end.
    if (pair && issuer.renewalOf(pair, authority, subject.hosts)) return pair
    throw new Obstacle('CertificatesGenerationFailed', `no usable certificate could be issued for ${subject.name}`)
  }

  async #secret(suffix: string, keys: string[], next: (old?: Texts) => Promise<Texts>): Promise<Texts> {
    const { site } = this
    const name = nameIn(site, suffix)
    const found = await read(site, secretKind, name)
    const old = found && Object.fromEntries(keys.map((key) => [key, textIn(found, key)]))
    const isUsers = found && !isControlledBy(found, site.plane)
    if (isUsers && controllerOf(found)?.apiVersion.startsWith(`${CONTROL_PLANE_GROUP}/`)) throw nameTaken(found)
    const texts = old && isUsers ? old : await next(old)
    const missing = keys.find((key) => !texts[key])
    if (missing) throw unusable(name, `has no ${missing}`)
    const isCurrent = jsonEqual(texts, old) && jsonEqual(found?.metadata.annotations, this.marks)
    if (!isUsers && !isCurrent) await put(site, secretKind, secretManifest(name, texts, this.marks))
    this.contents.set(suffix, Object.values(texts).join())
    return texts
  }
}

/** Gives the cluster's CA certificate, and the text of each Secret. `marks` are annotations that say where they go. */
export async function ensureCertificates(site: Site, layout: Layout, marks: Record<string, string>) {
  const keeper = new Keeper(site, marks)
  const ca = await keeper.authority('ca', 'kubernetes')
  const etcd = await keeper.authority('etcd', 'etcd-ca')
  const proxy = await keeper.authority('proxy', 'front-proxy-ca')
  await keeper.root('sa', signingKeys)

  const members = [...layout.members.map(({ host }) => host), nameIn(site, 'etcd'), 'localhost', '127.0.0.1']
  await keeper.leaf('etcd-client', etcd, { name: 'kube-etcd', hosts: members, isClient: true })
  await keeper.leaf('etcd-health-client', etcd, { name: 'kube-etcd-healthcheck-client', isClient: true })
  await keeper.leaf('apiserver-client', ca, { name: 'kube-apiserver', hosts: layout.apiServerHosts })
  await keeper.leaf('kubelet-client', ca, { name: site.namespace, groups: ADMINS, isClient: true })
  await keeper.leaf('proxy-client', proxy, { name: 'front-proxy-client', isClient: true })

  const service = urlOf({ host: nameIn(site, 'apiserver'), port: layout.apiServerPort })
  const manager = { name: 'system:kube-controller-manager', isClient: true }
  await keeper.kubeconfig('controller-manager-kubeconfig', 'controller-manager', service, ca, manager)
  const admin = { name: 'kubernetes-admin', groups: ADMINS, isClient: true }
  await keeper.kubeconfig('kubeconfig', 'admin', urlOf(layout.endpoint), ca, admin)
  return { authority: ca.certificate, contents: keeper.contents }
}
