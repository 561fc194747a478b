import { randomBytes } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import t from 'tap'
import { parse, parseAllDocuments } from 'yaml'
import { createAuthority, issueClientCertificate, issueServingCertificate } from '../../src/auth/pki/index.js'
import { syncerManifest } from '../../src/runtime/syncer-manifest.js'
import { startControlPlane } from '../support/control-plane.js'
import { eventually } from '../support/eventually.js'
import { helmFor } from '../support/helm.js'
import { kubectlFor } from '../support/kubectl.js'
import { freePort, scratchDir, startProcess } from '../support/process.js'
import { defaultOffers } from '../support/syncer-rights.js'
import { controlPlaneTools, skipWithout, toolPath } from '../support/tools.js'
import { inCheckout } from './plain-container.js'
import { podRunner } from './pods.js'

const [HUB, SYNCER] = [inCheckout('charts/cellplane'), inCheckout('charts/cellplane-syncer')]
const image = 'registry.example.com/cellplane:0.1.0'
const skip = await skipWithout(
  'helm-3',
  'helm-4',
  'kubectl-1.34',
  'kube-controller-manager-1.34',
  ...controlPlaneTools('1.20', '1.34'),
)

function saved(text: string): string {
  const file = join(scratchDir('file'), 'file')
  writeFileSync(file, text)
  return file
}

const valuesFlag = (values: object) => `--values=${saved(JSON.stringify({ image, ...values }))}`

async function rendered(chart: string, values: object) {
  const helm = await helmFor('helm-4', '/dev/null', 'trial')
  const documents = parseAllDocuments(await helm('template', 'trial', chart, valuesFlag(values)), { version: '1.1' })
  return documents.map((document) => document.toJS())
}

/** An etcd that takes only clients with a certificate. */
async function startGuardedEtcd() {
  const ca = await createAuthority()
  const [serving, client] = await Promise.all([
    issueServingCertificate(ca, ['etcd', '127.0.0.1']),
    issueClientCertificate(ca, { user: 'hub', groups: [] }),
  ])
  const port = await freePort()
  const flags = [
    `--data-dir=${scratchDir('etcd')}`,
    `--listen-client-urls=https://127.0.0.1:${port}`,
    `--advertise-client-urls=https://127.0.0.1:${port}`,
    `--listen-peer-urls=http://127.0.0.1:${await freePort()}`,
    `--cert-file=${saved(serving.certificate)}`,
    `--key-file=${saved(serving.key)}`,
    `--trusted-ca-file=${saved(ca.certificate)}`,
    '--client-cert-auth',
  ]
  const env = { ETCD_UNSUPPORTED_ARCH: process.arch === 'x64' ? undefined : process.arch }
  const child = startProcess(await toolPath('etcd'), flags, { env })
  await child.waitForOutput(/serving client requests/)
  return { port, child, files: { 'ca.crt': ca.certificate, 'tls.crt': client.certificate, 'tls.key': client.key } }
}

t.setTimeout(600_000)

t.test("both charts have the package's version", async (t) => {
  const { version } = JSON.parse(readFileSync(inCheckout('package.json'), 'utf8'))
  for (const chart of [HUB, SYNCER]) {
    t.has(parse(readFileSync(join(chart, 'Chart.yaml'), 'utf8')), { version, appVersion: version })
  }
})

t.test("the syncer's chart agrees with `target add --manifest`", { skip, timeout: 120_000 }, async (t) => {
  const rbac = ['roles', 'rolebindings', 'clusterroles', 'clusterrolebindings']
  const cases = [
    {},
    { tunnel: false },
    { extraResources: rbac.map((resource) => `${resource}.rbac.authorization.k8s.io`) },
    { extraResources: ['priorityclasses.scheduling.k8s.io', 'storageclasses.storage.k8s.io', 'persistentvolumes'] },
    { extraResources: ['widgets.example.com', 'deployments.apps', 'certificates.cert-manager.io', 'a.example.com'] },
    { syncedResources: [], extraResources: ['widgets.example.com'] },
  ]
  const ofKind = (objects, kind: string) => objects.find((it) => it.kind === kind)
  for (const values of cases) {
    const extraResources = values.extraResources?.map((name) => {
      const [resource, ...group] = name.split('.')
      return { group: group.join('.'), resource }
    })
    const target = {
      metadata: { name: 'edge' },
      spec: { extraResources, disableTunnel: values.tunnel === false },
      status: { syncedResources: values.syncedResources ?? defaultOffers() },
    }
    const manifest = syncerManifest({ target, hubKubeconfigText: '', image })
    const chart = await rendered(SYNCER, { hubKubeconfigSecret: 'hub', ...values })
    t.strictSame(ofKind(chart, 'ClusterRole').rules, ofKind(manifest, 'ClusterRole').rules, JSON.stringify(values))
    if (values !== cases[0]) continue

    const { spec } = ofKind(manifest, 'Deployment')
    const { args, ...container } = spec.template.spec.containers[0]
    const { replicas, strategy } = spec
    const pod = { securityContext: spec.template.spec.securityContext, containers: [container] }
    t.hasStrict(
      ofKind(chart, 'Deployment').spec,
      { replicas, strategy, template: { spec: pod } },
      'and so does the Pod',
    )
  }
})

t.test('bad values are refused with the cause', { skip, timeout: 120_000 }, async (t) => {
  const loopback = 'server: "https://127.0.0.1:6443/services/syncer/root/edge/1"'
  const cases: [string, object, RegExp][] = [
    [HUB, { image: '' }, /no image is published: build/],
    [HUB, { replicas: 2 }, /needs etcd\.urls/],
    [HUB, { replica: 2 }, /additional propert.*replica/i],
    [HUB, { externalUrl: 'http://hub.example.com' }, /externalUrl/],
    [HUB, { etcd: { caSecret: 'ca' } }, /need etcd\.urls/],
    [HUB, { etcd: { urls: ['http://etcd:2379'] }, persistence: { existingClaim: 'mine' } }, /either in etcd/],
    [HUB, { service: { nodePort: 30443 } }, /needs the service\.type/],
    [SYNCER, { image: '', hubKubeconfigSecret: 'hub' }, /no image is published: build/],
    [SYNCER, {}, /give either/],
    [SYNCER, { hubKubeconfig: loopback }, /loopback address/],
    [SYNCER, { hubKubeconfig: 'token: of-an-admin' }, /^(?!.*of-an-admin).*not the text of a syncer's/s],
    [SYNCER, { hubKubeconfigSecret: 'hub', extraResources: ['*'] }, /extraResources/],
  ]
  for (const [chart, values, cause] of cases) await t.rejects(rendered(chart, values), cause, JSON.stringify(values))
})

t.test('Helm 3 installs both on Kubernetes 1.20, with the optional values', { skip, timeout: 300_000 }, async (t) => {
  const cluster = await startControlPlane({ release: '1.20' })
  t.teardown(cluster.stop)
  const helm = await helmFor('helm-3', cluster.kubeconfig, 'default')
  const placing = {
    imagePullSecrets: [{ name: 'pull' }],
    nodeSelector: { pool: 'system' },
    tolerations: [{ key: 'system', operator: 'Exists' }],
    affinity: { podAffinity: {} },
  }
  const extraEnv = [{ name: 'HTTPS_PROXY', value: 'http://proxy.example.com:3128' }]
  const common = { ...placing, extraEnv, extraArgs: ['--log-level=warn'], podAnnotations: { team: 'platform' } }
  const releases = {
    own: [HUB, { persistence: { existingClaim: 'mine' }, service: { type: 'NodePort', nodePort: 30443 } }],
    many: [HUB, { replicas: 3, etcd: { urls: ['http://etcd:2379'] } }],
    edge: [SYNCER, { hubKubeconfigSecret: 'hub', hubAddresses: ['https://hub-2.example.com'], tunnel: false }],
  } as const
  for (const [name, [chart, values]] of Object.entries(releases)) {
    await helm('install', name, chart, valuesFlag({ ...common, ...values }))
  }
  const read = async (api: string, path: string) =>
    (await cluster.request('GET', `${api}/namespaces/default/${path}`)).body
  const paths = ['statefulsets/own-cellplane', 'statefulsets/many-cellplane', 'deployments/edge-cellplane-syncer']
  const [own, many, edge] = await Promise.all(paths.map((path) => read('/apis/apps/v1', path)))
  for (const { metadata, spec } of [own, many, edge]) {
    const [{ env, args }] = spec.template.spec.containers
    t.has(spec.template, { metadata: { annotations: common.podAnnotations }, spec: placing }, metadata.name)
    t.strictSame([env.at(-1), args.at(-1)], [...extraEnv, ...common.extraArgs])
  }
  t.has(own.spec.template.spec.volumes, [{ persistentVolumeClaim: { claimName: 'mine' } }])
  t.equal((await read('/api/v1', 'services/own-cellplane')).spec.ports[0].nodePort, 30443)
  t.equal((await read('/apis/policy/v1beta1', 'poddisruptionbudgets/many-cellplane')).spec.maxUnavailable, 1)
  t.match(edge.spec.template.spec.containers[0].args.join(' '), '--hub-address=https://hub-2.example.com --no-tunnel')
})

t.test('Helm 4 installs them on Kubernetes 1.34, and their Pods work', { skip, timeout: 600_000 }, async (t) => {
  const controllers = ['statefulset', 'deployment', 'replicaset', 'serviceaccount']
  const [cluster, etcd] = await Promise.all([startControlPlane({ release: '1.34', controllers }), startGuardedEtcd()])
  const pods = podRunner(cluster, { 'etcd:2379': etcd.port })
  t.teardown(() => Promise.all([pods.stop(), etcd.child.kill(), cluster.stop()]))
  const kubectl = await kubectlFor(cluster.kubeconfig)

  /** A Pod that is not of the restricted profile is never made there. */
  async function helmIn(name: string) {
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' }
    await cluster.request('POST', '/api/v1/namespaces', { metadata: { name, labels } })
    return helmFor('helm-4', cluster.kubeconfig, name)
  }

  await t.test('a hub on a claim, and a syncer', { timeout: 300_000 }, async (t) => {
    const helm = await helmIn('hub')
    const notes = await helm('install', 'cellplane', HUB, valuesFlag({}))
    const [pod] = await pods.podsIn('hub', 1)
    const hub = await pods.start(pod)

    const [, podName, fetching] = /kubectl -n hub exec (\S+) -- (.*) > admin\.kubeconfig/.exec(notes)
    t.equal(podName, pod.metadata.name, 'the notes name the Pod')
    const admin = await kubectlFor(saved((await hub.exec(fetching.split(' '))).stdout))
    await admin(/config set-cluster .*/.exec(notes)[0].replace(':6443', `:${hub.port}`))
    await admin(['apply', '-f', inCheckout('examples/shop.yaml')])

    await hub.exec(['cellplane', 'target', 'add', 'edge-1', '--syncer-kubeconfig', '/data/edge-1'])
    await hub.exec(['cellplane', 'bind', 'compute'])
    const file = saved((await hub.exec(['cat', '/data/edge-1'])).stdout)
    const edge = await helmIn('edge')
    await edge('install', 'edge-1', SYNCER, `--set=image=${image}`, `--set-file=hubKubeconfig=${file}`)
    await pods.start((await pods.podsIn('edge', 1))[0])
    const status = await hub.exec(['cellplane', 'status', 'deployment/web', '-n', 'shop', '--wait'])
    t.match(status, { code: 0, stdout: /Synced/ }, "the syncer delivers, as its Pod's service account")
    await eventually('all of the example is on the cluster', async () => {
      const { items } = await admin.json('get deliveries -n shop')
      return items.length >= 8 && items.every((it) => it.status.phase === 'Synced')
    })
    const target = await admin.json('get synctarget edge-1')
    const role = await kubectl.json('get clusterrole cellplane-syncer:edge:edge-1')
    const manifest = syncerManifest({ target, hubKubeconfigText: '', image })
    t.strictSame(role.rules, manifest.find((it) => it.kind === 'ClusterRole').rules, "with a real target's rights")

    await hub.child.stop()
    await helm('upgrade', 'cellplane', HUB, valuesFlag({ externalUrl: 'https://hub.example.com' }))
    // No kubelet has called it ready, so its controller may leave it be.
    await eventually('the Pod has the new address', async () => {
      const [next] = await pods.podsIn('hub', 1)
      if (next.spec.containers[0].args.includes('--external-url=https://hub.example.com')) return true
      await kubectl(`delete pod -n hub ${next.metadata.name}`)
    })
    await pods.start((await pods.podsIn('hub', 1))[0])
    t.match(await admin('get deployments -n shop'), /web/, 'an upgrade keeps the store and the credentials')
    const onEtcd = valuesFlag({ etcd: { urls: ['http://etcd:2379'] } })
    await t.rejects(
      helm('upgrade', 'cellplane', HUB, onEtcd),
      /Forbidden/,
      'and cannot swap the store for an empty one',
    )

    await Promise.all([edge('uninstall', 'edge-1'), helm('uninstall', 'cellplane')])
    t.match(
      await kubectl('get pvc,deployments -A -o name'),
      /data-cellplane-0.*\/web/s,
      'the claim and the copies stay',
    )
  })

  await t.test('replicas on etcd, with TLS and encryption', { timeout: 300_000 }, async (t) => {
    const helm = await helmIn('ha')
    const secrets = { etcd: etcd.files, keys: { keys: randomBytes(32).toString('base64') } }
    for (const [name, stringData] of Object.entries(secrets)) {
      await cluster.request('POST', '/api/v1/namespaces/ha/secrets', { metadata: { name }, stringData })
    }
    const store = { urls: ['https://etcd:2379'], caSecret: 'etcd', clientSecret: 'etcd', keepHistory: true }
    await helm('install', 'big', HUB, valuesFlag({ replicas: 2, etcd: store, encryptionKeySecret: 'keys' }))
    const made = await pods.podsIn('ha', 2)
    const [first, second] = await Promise.all(made.map(pods.start))
    const admin = await kubectlFor(saved((await second.exec(['cat', '/data/admin.kubeconfig'])).stdout))
    await admin(`--server=https://127.0.0.1:${first.port} create secret generic shared`)

    const [{ args }] = made[1].spec.containers
    const peerUrl = args.find((it) => it.startsWith('--peer-url=')).split('=')[1]
    const { host, hostname } = new URL(peerUrl.replace('$(POD_NAME)', made[1].metadata.name))
    const asPeer = `--server=https://127.0.0.1:${(await pods.hosts())[host]} --tls-server-name=${hostname}`
    await first.child.kill()
    t.match(await admin(`${asPeer} get secrets`), /shared/, 'the other replica has it, and answers to its peer name')
  })
})
