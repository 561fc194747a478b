import 'reflect-metadata'
import * as x509 from '@peculiar/x509'
import { KeyObject, webcrypto, X509Certificate } from 'node:crypto'
import { fakeSyncer } from '../support/fake-syncer.js'
import { aPlacement, PLACEMENTS } from '../support/synced-pair.js'
import { grant, must } from '../support/users.js'
import { aTeam, decoded, example, namesIn, nestedIn } from './support.js'

const certificateIn = ({ data }) => new X509Certificate(decoded(data['tls.crt']))

/** As kubeadm makes them: RSA, with the key in PKCS #1. */
async function anRsaAuthority() {
  const algorithm = { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' }
  const size = { modulusLength: 2048, publicExponent: new Uint8Array([1, 0, 1]) }
  const keys = await webcrypto.subtle.generateKey({ ...algorithm, ...size }, true, ['sign', 'verify'])
  const extensions = [new x509.BasicConstraintsExtension(true)]
  const made = await x509.X509CertificateGenerator.createSelfSigned({ name: 'CN=ours', keys, extensions })
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs1', format: 'pem' })
  return { 'tls.crt': made.toString('pem'), 'tls.key': key }
}

async function twoTargets(t, workspace, numberOfTargets: number | string = 'All') {
  const syncers = [await fakeSyncer(workspace, 'a'), await fakeSyncer(workspace, 'b')]
  for (const syncer of syncers) t.teardown(syncer.close)
  await Promise.all(syncers.map((syncer) => syncer.join()))
  await must(workspace.request, 'POST', PLACEMENTS, aPlacement('all', { numberOfTargets }))
  return Object.fromEntries(syncers.map((syncer) => [syncer.name, syncer]))
}

async function run(syncer, name, replicas, readyReplicas = replicas) {
  if (name !== 'globex-controller-manager') await syncer.apply('Service', name)
  const status = { observedGeneration: 1, replicas, readyReplicas, updatedReplicas: replicas }
  return (await syncer.apply('StatefulSet', name, { generation: 1, replicas, status })).body.object
}

export const dedicatedCases = {
  async "an editor's components come up in order on one target, and go in the reverse"(t, hub) {
    const { workspace, ann } = await aTeam(hub)
    await ann.apply('nested-dedicated', { NestedEtcd: { replicas: 3 } })
    await ann.says('globex', 'Ready', 'NoTarget')
    t.hasStrict((await ann.get('nestedcontrolplanes/globex')).status, {
      initialized: true,
      ready: false,
      endpoint: 'https://globex-apiserver:6443',
    })
    const syncers = await twoTargets(t, workspace)
    const { target } = (await ann.until('nestedcontrolplanes/globex', ({ status }) => status.target)).status
    const [edge, other] = [syncers[target], syncers[target === 'a' ? 'b' : 'a']]
    const sets = async () => namesIn(await ann.get('statefulsets'))

    await ann.says('globex', 'Ready', 'WaitingForComponent', /^PersistentVolumeClaim data-globex-etcd-0 /)
    t.strictSame(await sets(), [])
    for (const i of [0, 1, 2]) {
      const { body } = await edge.apply('PersistentVolumeClaim', `data-globex-etcd-${i}`)
      t.equal(body.object.spec.resources.requests.storage, '8Gi')
    }
    await edge.apply('Service', 'globex-etcd')
    await edge.report(await edge.orderFor('StatefulSet', 'globex-etcd'), { phase: 'Failed', message: 'no room' })
    await ann.says('globex', 'Ready', 'NotDelivered', /^StatefulSet globex-etcd is Failed on .: no room$/)
    await run(edge, 'globex-etcd', 3, 2)
    await ann.says('globex', 'Ready', 'WaitingForComponent', /globex-etcd has 2 of 3 Pods ready/)
    t.strictSame(await sets(), ['globex-etcd'])
    t.strictSame((await ann.get('nestedapiservers/globex')).status.errors, ['waiting for NestedEtcd globex'])

    await run(edge, 'globex-etcd', 3)
    await ann.says('globex', 'Ready', 'WaitingForComponent', /globex-apiserver/)
    t.strictSame(await sets(), ['globex-apiserver', 'globex-etcd'])
    const { spec } = await run(edge, 'globex-apiserver', 1)
    t.hasStrict(spec.template.spec.containers[0], {
      image: 'registry.k8s.io/kube-apiserver:v1.34.3',
      resources: { requests: { cpu: '250m' } },
    })
    await run(edge, 'globex-controller-manager', 1)
    await ann.ready('globex')
    t.hasStrict((await ann.get('nestedetcds/globex')).status, {
      phase: 'Ready',
      addresses: [0, 1, 2].map((i) => ({ hostname: `globex-etcd-${i}.globex-etcd`, port: 2379 })),
    })
    t.strictSame((await other.orders()).map(({ spec }) => spec.object.kind).sort(), ['ConfigMap', 'Namespace'])

    const made = () => Promise.all(['secrets', 'statefulsets', 'services'].map(async (it) => (await ann.get(it)).items))
    const before = await made()
    await run(edge, 'globex-etcd', 3, 1)
    await ann.says('globex', 'Ready', 'WaitingForComponent', /1 of 3/)
    await run(edge, 'globex-etcd', 3)
    await ann.ready('globex')
    const unchanging = (lists) => lists.flat().filter(({ metadata }) => metadata.name !== 'globex-etcd')
    t.strictSame(unchanging(await made()), unchanging(before), 'looking again rewrites nothing')

    await ann.patch('clusters/globex', { spec: { controlPlaneEndpoint: { host: 'api.example.com', port: 443 } } })
    const marksOf = (set) => JSON.stringify(set.spec.template.metadata.annotations)
    await ann.until('statefulsets/globex-apiserver', (set) => marksOf(set) !== marksOf({ spec }))
    const serving = certificateIn(await ann.get('secrets/globex-apiserver-client'))
    t.ok(serving.checkHost('api.example.com') && serving.checkHost('globex-apiserver') && serving.checkIP('10.32.0.1'))
    t.match(await ann.kubeconfig('globex'), 'server: "https://api.example.com:443"')

    await ann.delete('clusters/globex')
    for (const name of ['globex-controller-manager', 'globex-apiserver', 'globex-etcd']) {
      const order = await edge.orderFor('StatefulSet', name, 'Delete')
      const deleting = (await edge.orders()).filter(({ spec }) => spec.action === 'Delete')
      t.strictSame(
        deleting.map(({ spec }) => spec.object.name),
        [name],
      )
      await edge.confirm(order)
    }
  },

  async 'a mistyped target can be corrected, and a real one is final'(t, hub) {
    const { workspace, ann } = await aTeam(hub)
    const pin = (name) =>
      ann.patch('nestedcontrolplanes/globex', { metadata: { annotations: { 'cellplane.dev/targets': name } } })
    await ann.apply('nested-dedicated')
    await pin('typo')
    await twoTargets(t, workspace, 1)
    const { status } = await ann.until('assignments/all', ({ status }) => status.targets.length > 0)
    await ann.says('globex', 'Ready', 'NoTarget', /the target typo$/)
    const [chosen, other] = status.targets[0] === 'a' ? ['a', 'b'] : ['b', 'a']
    await pin(other)
    await ann.says('globex', 'Ready', 'WaitingForComponent')
    await pin(chosen)
    await ann.delete('configmaps/globex-cluster-info')
    await ann.until('configmaps/globex-cluster-info')
    t.equal((await ann.get('secrets/globex-ca')).metadata.annotations['cellplane.dev/targets'], other)
  },

  async 'a CA that is already there is used, and stays'(t, hub) {
    const { ann } = await aTeam(hub)
    await ann.create('secrets', { metadata: { name: 'globex-ca' }, stringData: { 'tls.crt': 'a', 'tls.key': 'b' } })
    await ann.apply('nested-dedicated')
    await ann.says('globex', 'Ready', 'CertificatesGenerationFailed', /^Secret globex-ca must hold a CA/)
    const authority = certificateIn(await ann.patch('secrets/globex-ca', { stringData: await anRsaAuthority() }))
    await ann.says('globex', 'Ready', 'NoTarget')
    const serving = certificateIn(await ann.get('secrets/globex-apiserver-client'))
    t.ok(serving.checkIssued(authority) && serving.verify(authority.publicKey))

    await ann.delete('clusters/globex')
    await ann.untilGone('clusters/globex')
    t.strictSame(namesIn(await ann.get('secrets')), ['globex-ca'])
    t.strictSame(namesIn(await ann.get('nestedetcds')), [])
  },

  async "who may only edit a component cannot run Pods with another's rights"(t, hub) {
    const { workspace, admin } = await aTeam(hub)
    await twoTargets(t, workspace)
    await admin.apply('nested-dedicated', { NestedEtcd: { patches: [] } })
    await admin.says('globex', 'Ready', 'WaitingForComponent')
    const group = 'controlplane.cluster.x-k8s.io'
    await grant(workspace.request, 'bob', [{ apiGroups: [group], resources: ['nestedetcds'], verbs: ['patch'] }])
    const patches = [{ kind: 'Service', spec: { selector: { app: 'bob' } } }]
    await nestedIn(hub.as('bob', workspace.path), 'team').patch('nestedetcds/globex', { spec: { patches } })
    await admin.says('globex', 'Ready', 'Forbidden', /User "bob" cannot/)
    t.equal((await admin.get('services/globex-etcd')).spec.selector.app, undefined)

    await admin.patch('nestedetcds/globex', { spec: { patches: [{ kind: 'Service', spec: { ports: 5 } }] } })
    await admin.says('globex', 'Ready', 'BadRequest', /ports/)
  },

  async 'what cannot work is refused'(t, hub) {
    const { admin } = await aTeam(hub)
    const objects = Object.fromEntries(example('nested-dedicated').map((object) => [object.kind, object]))
    const refusals = [
      ['Cluster', { controlPlaneRef: { name: 'a', namespace: 'other' } }, /controlPlaneRef.namespace: .*must match/],
      ['Cluster', { infrastructureRef: { name: 'a', kind: 'AWSCluster' } }, /supported values: "NestedCluster"/],
      ['Cluster', { controlPlaneEndpoint: { host: 'a/b', port: 1 } }, /controlPlaneEndpoint.host: Invalid/],
      ['Cluster', { clusterNetwork: { services: { cidrBlocks: ['10.0.0.0'] } } }, /cidrBlocks\[0\]: .*valid CIDR/],
      ['NestedControlPlane', { etcd: { name: 'a' } }, /spec.apiserver: .*all three components, or none/],
      ['NestedEtcd', { resources: { limits: { cpu: 'much' } } }, /spec.resources.limits\[cpu\]/],
      ['NestedAPIServer', { version: 'latest' }, /spec.version/],
      ['NestedAPIServer', { patches: [{ kind: 'Secret' }] }, /patches\[0\].kind: Unsupported/],
    ]
    for (const [kind, spec, message] of refusals)
      await t.rejects(admin.create(`${kind.toLowerCase()}s`, { ...objects[kind], spec }), { message })

    await admin.apply('nested-dedicated', { Cluster: { controlPlaneRef: undefined } })
    await admin.says('globex', 'Ready', 'NoControlPlane')
    const changes = [
      ['nestedetcds', { replicas: 3 }, /members of an etcd cannot be changed/],
      ['nestedcontrolplanes', { etcd: { name: 'other' } }, /immutable/],
      ['nestedclusters', { controlPlaneEndpoint: { port: 1 } }, /immutable/],
      ['clusters', { infrastructureRef: null }, /immutable/],
    ]
    for (const [resource, spec, message] of changes)
      await t.rejects(admin.patch(`${resource}/globex`, { spec }), { message })

    const name = 'x'.repeat(34)
    const spec = { controlPlaneRef: { name: 'globex' } }
    await admin.create('clusters', { ...objects.Cluster, metadata: { name }, spec })
    await admin.says(name, 'Ready', 'InvalidName', /at most 33 characters/)
  },
}
