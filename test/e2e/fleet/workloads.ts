import { kubectlFor } from '../../support/kubectl.js'
import { aWorkload, inNamespace, placeNamespace } from '../../support/placed.js'
import { succeeded } from '../../support/synced-pair.js'

const READY = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] }
const REPLICAS = ['replicas', 'updatedReplicas', 'readyReplicas']
const COUNTS = { deployments: REPLICAS, statefulsets: REPLICAS, daemonsets: ['updatedNumberScheduled', 'numberReady'] }
const imageOf = ({ spec }) => (spec.template?.spec ?? spec).containers[0].image
const withImage = (image) => ({ spec: { template: { spec: { containers: [{ name: 'main', image }] } } } })

/** Does a kubelet's part for the one Pod of this image, once there is one. */
async function setPodStatus(cluster, image, status) {
  const find = ({ items }) => items.find((pod) => imageOf(pod) === image && !pod.metadata.deletionTimestamp)
  const { metadata } = find(await cluster.until('pods', find))
  await cluster.patch(`pods/${metadata.name}/status`, { status })
}

async function twoZones(t, { hub, unique, join }) {
  const workspace = await hub.workspace()
  const namespace = unique('workloads')
  const targets = await Promise.all([
    join(t, workspace, unique('a'), '1.20', { spec: { cells: { zone: 'a' } } }),
    join(t, workspace, unique('b'), '1.34', { spec: { cells: { zone: 'b' } } }),
  ])
  return { workspace, namespace, targets, clusters: targets.map(({ cluster }) => inNamespace(cluster, namespace)) }
}

export default {
  async 'observed-generation'(t, fleet) {
    const { workspace, namespace, targets, clusters } = await twoZones(t, fleet)
    // Its taint keeps the DaemonSets of other cases away.
    const node = {
      metadata: { name: namespace, labels: { namespace } },
      spec: { taints: [{ key: namespace, effect: 'NoSchedule' }] },
    }
    for (const { cluster } of targets) {
      succeeded(await cluster.request('POST', '/api/v1/nodes', node))
      t.teardown(() => cluster.request('DELETE', `/api/v1/nodes/${namespace}`))
    }
    const onNode = { nodeSelector: { namespace }, tolerations: [{ operator: 'Exists' }] }
    const kubectl = await kubectlFor(workspace.kubeconfig)
    const app = await placeNamespace(workspace, namespace, { namespaceSelector: { matchLabels: { placed: 'yes' } } })
    const names = ['deployments', 'statefulsets', 'daemonsets']
    for (const resource of names) {
      await app.create(resource, aWorkload(resource, 'v0', onNode))
      for (const i of [1, 2, 3]) await app.patch(`${resource}/${resource}`, withImage(`${resource}:${i}`))
    }
    await workspace.request('PATCH', `/api/v1/namespaces/${namespace}`, { metadata: { labels: { placed: 'yes' } } })

    async function rollOut(resource, tag, generation) {
      const name = `${resource}/${resource}`
      const isDone = async () =>
        /successfully rolled out|complete/.test(await kubectl(`-n ${namespace} rollout status ${name} --watch=false`))
      await setPodStatus(clusters[0], `${resource}:${tag}`, READY)
      await app.until('deliveries', ({ items }) =>
        items.some(({ spec, status }) => {
          const { generation, status: reported } = status.copy ?? {}
          const isCurrent = generation === tag - 2 && reported?.observedGeneration === generation
          return spec.object.name === resource && isCurrent && COUNTS[resource].every((it) => reported[it] === 1)
        }),
      )
      t.equal(await isDone(), false, `${resource}: not while one target lags`)
      await setPodStatus(clusters[1], `${resource}:${tag}`, READY)
      await kubectl(`-n ${namespace} rollout status ${name} --timeout=60s`)
      t.equal((await app.get(name)).status.observedGeneration, generation, "and then in the hub's generations")
    }
    await Promise.all(
      names.map(async (resource) => {
        await rollOut(resource, 3, 4)
        await app.patch(`${resource}/${resource}`, withImage(`${resource}:4`))
        await rollOut(resource, 4, 5)
      }),
    )
  },

  async 'a rollout halts at the first cell, and the next keeps its version through drift and a restart'(t, fleet) {
    const { workspace, namespace, targets, clusters } = await twoZones(t, fleet)
    const [a, b] = targets.map(({ name }) => name)
    const app = await placeNamespace(workspace, namespace, { rollout: { byCell: 'zone' } })
    await app.create('deployments', aWorkload('web', 'v1'))
    for (const cluster of clusters) await setPodStatus(cluster, 'v1', READY)
    await app.until('deployments/web', ({ status }) => status.availableReplicas === 1)

    await app.patch('deployments/web', { spec: { ...withImage('broken').spec, progressDeadlineSeconds: 1 } })
    await app.deliveries('Deployment/web', `${a}: Apply Synced`, `${b}: Apply Pending RolloutHalted`)
    const halted = ({ items }) => items.find(({ reason }) => reason === 'RolloutHalted')
    t.match(halted(await app.until('events', halted)).message, `${a} (zone a) has passed its progress deadline`)

    await targets[1].stop()
    await clusters[1].patch('deployments/web', withImage('drifted'))
    targets[1].start()
    t.equal(imageOf(await clusters[1].until('deployments/web', (copy) => imageOf(copy) !== 'drifted')), 'v1')

    await app.patch('deployments/web', { spec: { ...withImage('v2').spec, progressDeadlineSeconds: 600 } })
    for (const cluster of clusters) await setPodStatus(cluster, 'v2', READY)
    await app.until('deployments/web', ({ status }) => status.observedGeneration === 3)
    const { items } = await clusters[1].get('pods')
    t.notOk(items.map(imageOf).includes('broken'))
  },

  async 'job-ttl-rerun'(t, { hub, unique, join }) {
    const workspace = await hub.workspace()
    const namespace = unique('jobs')
    const target = await join(t, workspace, unique('edge'), '1.34')
    const [app, cluster] = [await placeNamespace(workspace, namespace), inNamespace(target.cluster, namespace)]
    const start = async (name, spec = {}) => {
      await app.create('jobs', aWorkload(name, name, { restartPolicy: 'Never' }, { ...spec, selector: undefined }))
      await app.deliveries(`Job/${name}`, `${target.name}: Apply Synced`)
    }
    const succeed = async (name) => setPodStatus(cluster, name, { phase: 'Succeeded' })

    await start('watched', { ttlSecondsAfterFinished: 0 })
    await succeed('watched')
    await Promise.all([app, cluster].map((side) => side.untilGone('jobs/watched')))

    await start('unwatched', { ttlSecondsAfterFinished: 0 })
    await target.stop()
    await succeed('unwatched')
    await cluster.until('jobs/unwatched', ({ status }) => status.completionTime)
    target.start()
    await Promise.all([app, cluster].map((side) => side.untilGone('jobs/unwatched')))

    await start('kept')
    await succeed('kept')
    await app.deliveries('Job/kept', `${target.name}: Hold Synced Finished`)
    await cluster.delete('jobs/kept?propagationPolicy=Background')
    await app.patch('jobs/kept', { metadata: { labels: { edited: 'yes' } } })
    await app.create('configmaps', { metadata: { name: 'later' } })
    await cluster.until('configmaps/later')
    t.equal((await app.get('jobs/kept')).status.succeeded, 1)
    t.strictSame((await cluster.get('jobs')).items, [])
    const applies = target.toCluster.requests.filter(
      ({ method, url }) => method === 'PATCH' && url.includes('/jobs/') && !url.includes('dryRun'),
    )
    t.equal(applies.length, 3, 'each was created once')
  },
}
