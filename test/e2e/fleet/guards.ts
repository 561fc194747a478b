import { podKind } from '../../../src/registry/kinds/workloads/pod.js'
import { confine } from '../../../src/render/confine/index.js'
import { syncerManifest } from '../../../src/runtime/syncer-manifest.js'
import { allowedPods, forbiddenPods } from '../../render/baseline-pods.js'
import { eventually } from '../../support/eventually.js'
import { aTarget, TARGETS } from '../../support/fake-syncer.js'
import { succeeded } from '../../support/synced-pair.js'

async function namespaceOn(server, name, labels = undefined) {
  succeeded(await server.request('POST', '/api/v1/namespaces', { metadata: { name, labels } }))
  const path = `/api/v1/namespaces/${name}`
  await eventually('it has its account', async () =>
    succeeded(await server.request('GET', `${path}/serviceaccounts/default`)),
  )
  return path
}

const collectionOf = ({ apiVersion, kind, metadata: { namespace } }) =>
  `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${kind.toLowerCase()}s`

export default {
  async "confinement gives the verdicts of 1.34's baseline admission"(t, { clusters, unique }) {
    const cluster = clusters['1.34']
    const path = await namespaceOn(cluster, unique('baseline'), { 'pod-security.kubernetes.io/enforce': 'baseline' })
    const context = { workspace: 'w', mapNamespace: (name) => name, hostHolder: () => undefined }
    for (const [field, pod] of [...allowedPods.map((pod) => ['allowed', pod]), ...forbiddenPods]) {
      const { code, body } = await cluster.request('POST', `${path}/pods?dryRun=All`, pod)
      const theirs = code === 201 ? undefined : (/violates (PodSecurity)/.exec(body.message)?.[1] ?? body.message)
      t.equal(confine(podKind, structuredClone(pod), context).blocked?.reason, theirs, field)
    }
  },

  async "a syncer's manifest is valid, and its Pod is restricted"(t, { hub, clusters, unique }) {
    const workspace = await hub.workspace()
    const { metadata } = succeeded(await workspace.request('POST', TARGETS, aTarget(unique('edge'))))
    const target = await eventually('the hub has made its offers', async () => {
      const { body } = await workspace.request('GET', `${TARGETS}/${metadata.name}`)
      return body.status?.syncedResources && body
    })
    const manifest = syncerManifest({ target, hubKubeconfigText: 'kind: Config', image: 'example.com/syncer:1' })
    for (const [release, cluster] of Object.entries(clusters)) {
      for (const object of manifest) {
        const { code, headers, body } = await cluster.request('POST', collectionOf(object), object)
        t.strictSame([code, headers.warning], [201, undefined], `${object.kind} on ${release}`)
        t.hasStrict(body, JSON.parse(JSON.stringify(object)), 'no field is dropped')
      }
      const pods = `/api/v1/namespaces/${manifest[0].metadata.name}/pods`
      await eventually(`${release} admits the Pod`, async () => (await cluster.request('GET', pods)).body.items[0])
    }
  },

  async 'a quota refuses and counts as on 1.34'(t, { hub, clusters, unique }) {
    const name = unique('quota')
    const hard = { services: '2', 'count/services': '2', 'services.nodeports': '1', 'count/cronjobs.batch': '0' }
    async function story(server) {
      const path = await namespaceOn(server, name)
      const status = async () => (await server.request('GET', `${path}/resourcequotas/q`)).body.status
      succeeded(await server.request('POST', `${path}/resourcequotas`, { metadata: { name: 'q' }, spec: { hard } }))
      await eventually('it is counted', async () => Object.keys((await status()).used).length === 4)
      const ports = [80, 81].map((port) => ({ name: `p${port}`, port }))
      const create = (name, query = '') =>
        server.request('POST', `${path}/services${query}`, { metadata: { name }, spec: { ports } })
      const answers = [await create('a'), await create('b'), await create('c'), await create('c', '?dryRun=All')]
      answers.push(await server.request('PATCH', `${path}/services/a`, { spec: { type: 'NodePort' } }))
      await eventually('both show', async () => (await status()).used.services === '2')
      return { answers: answers.map(({ code, body }) => (code < 300 ? code : body)), status: await status() }
    }
    const [ours, theirs] = await Promise.all([story(await hub.workspace()), story(clusters['1.34'])])
    t.strictSame(ours, theirs)
    t.strictSame(
      ours.answers.map((answer) => answer.code ?? answer),
      [201, 201, 403, 403, 403],
    )
  },
}
