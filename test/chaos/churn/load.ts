/** Steady churn. No name is used twice, and what is made pushes out an old one or expires, so the totals stay put. */
import { setTimeout as sleep } from 'node:timers/promises'
import { crdOf, object, text, versionOf } from '../../support/crds.js'
import { eventually } from '../../support/eventually.js'
import { aWorkload } from '../../support/placed.js'
import { type Endpoint, requesterFor } from '../../support/requester.js'
import { aPlacement, PLACEMENTS, succeeded } from '../../support/synced-pair.js'
import { job } from '../../support/workloads.js'
import type { Random } from '../random.js'

const WORKSPACES = '/clusters/root/apis/tenancy.kcp.io/v1alpha1/workspaces'
const WATCHED = ['api/v1/configmaps', 'api/v1/pods', 'api/v1/events', 'api/v1/namespaces', 'apis/apps/v1/deployments']

/** The namespace that outlives the run. Pods come to life in those of this name, in any workspace. */
export const LASTING = 'lasting'

export async function startLoad(endpoint: Endpoint, random: Random) {
  const hub = requesterFor(endpoint)
  const counts: Record<string, number> = {}
  const living: Record<string, string[]> = {}
  let serial = 0

  const call = async (...request: Parameters<typeof hub.request>) => succeeded(await hub.request(...request))
  const inRoot = (resource: string, prefix = 'api/v1', namespace = LASTING) =>
    `/clusters/root/${prefix}/namespaces/${namespace}/${resource}`
  const padding = () => 'x'.repeat(random.between(10, 2000))
  const named = (name: string, rest = {}) => ({ metadata: { name, labels: { [name]: name } }, ...rest })

  async function remove(path: string) {
    const answer = await hub.request('DELETE', path, { propagationPolicy: 'Background' })
    const hasExpired = answer.code === 404 && path.includes('/events/')
    if (!hasExpired) succeeded(answer)
  }

  /** Makes one more of a sort, and deletes the oldest if there are then over `most`. */
  async function replace(sort: string, most: number, collection: string, bodyOf: (name: string) => object) {
    const name = `${sort}-${serial++}`
    await call('POST', collection, bodyOf(name))
    const paths = (living[sort] ??= [])
    paths.push(`${collection}/${name}`)
    if (paths.length > most) await remove(paths.shift())
    return name
  }

  const configMap = (name: string) => named(name, { data: { value: padding() } })
  const event = (name: string) => {
    const involvedObject = { kind: 'ConfigMap', namespace: LASTING, name }
    return named(name, { involvedObject, reason: 'Churned', message: name, type: 'Normal' })
  }

  async function namespace() {
    const name = await replace('namespace', 3, '/clusters/root/api/v1/namespaces', named)
    await call('POST', inRoot('configmaps', 'api/v1', name), configMap(name))
    await call('POST', inRoot('secrets', 'api/v1', name), named(name, { stringData: { value: padding() } }))
  }

  async function workspace() {
    const type = { apiVersion: 'tenancy.kcp.io/v1alpha1', kind: 'Workspace' }
    const name = await replace('workspace', 3, WORKSPACES, (it) => named(it, type))
    await eventually(
      `${name} is ready`,
      async () => (await call('GET', `${WORKSPACES}/${name}`)).status.phase === 'Ready',
    )
    const create = (path: string, body: object) => call('POST', `/clusters/root:${name}${path}`, body)
    const group = `${name}.example.com`
    await create('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', crdOf(group, [versionOf(object({ text }))]))
    await create(PLACEMENTS, aPlacement('all', { locationWorkspace: 'root' }))
    await create('/api/v1/namespaces', named(LASTING))
    await create(`/apis/apps/v1/namespaces/${LASTING}/deployments`, aWorkload(name, name))
    const widget = { apiVersion: `${group}/v1`, kind: 'Widget', ...named(name, { spec: { text: name } }) }
    await eventually('widgets are served', () => create(`/apis/${group}/v1/namespaces/default/widgets`, widget))
  }

  /** On a connection of its own, which is dropped without a goodbye. */
  async function watch() {
    const own = requesterFor(endpoint, { http2: random.chance(0.5) })
    const selector = random.chance(0.5) ? `&labelSelector=!label-${serial++}` : ''
    const { statusCode, body } = await own.open('GET', `/clusters/root/${random.pick(WATCHED)}?watch=1${selector}`)
    if (statusCode !== 200) throw new Error(`a watch was answered with ${statusCode}`)
    body.resume()
    void sleep(random.between(100, 10_000), undefined, { ref: false }).then(own.close)
  }

  const changeOne = async (sort: string, patch: object) =>
    living[sort] && call('PATCH', random.pick(living[sort]), patch)
  const newImage = () => ({ spec: { template: { spec: { containers: [{ name: 'main', image: `v${serial++}` }] } } } })
  const service = (name: string) => named(name, { spec: { ports: [{ port: 80 }] } })

  /** Each with its share of a round. */
  const actions: Record<string, [number, () => Promise<unknown>]> = {
    configMaps: [40, () => replace('configmap', 40, inRoot('configmaps'), configMap)],
    updates: [50, () => changeOne('configmap', { data: { value: padding() } })],
    secrets: [10, () => replace('secret', 10, inRoot('secrets'), (it) => named(it, { stringData: { it } }))],
    services: [4, () => replace('service', 4, inRoot('services'), service)],
    deployments: [4, () => replace('deployment', 4, inRoot('deployments', 'apis/apps/v1'), (it) => aWorkload(it, it))],
    rollouts: [3, () => changeOne('deployment', newImage())],
    jobs: [2, () => replace('job', 2, inRoot('jobs', 'apis/batch/v1'), job)],
    deletedEvents: [5, () => replace('event', 2, inRoot('events'), event)],
    expiringEvents: [15, () => call('POST', inRoot('events'), event(`expiring-${serial++}`))],
    namespaces: [2, namespace],
    workspaces: [1, workspace],
    watches: [24, watch],
    lists: [20, () => call('GET', `/clusters/root/${random.pick(WATCHED)}?limit=10`)],
  }
  const deck = Object.entries(actions).flatMap(([name, [share]]) => Array<string>(share).fill(name))
  let round: string[] = []

  await call('POST', `/clusters/root${PLACEMENTS}`, aPlacement('all', {}))
  await call('POST', '/clusters/root/api/v1/namespaces', named(LASTING))
  return {
    counts,
    async step() {
      if (round.length === 0) round = random.shuffle(deck)
      const name = round.pop()
      await actions[name][1]()
      counts[name] = (counts[name] ?? 0) + 1
    },
    /** How many objects a collection holds, in all workspaces. */
    total: async (path: string): Promise<number> => (await call('GET', `/clusters/*/${path}`)).items.length,
    /** Flat memory would mean nothing if syncing had stopped. */
    async proveSyncing() {
      const pods = inRoot('pods')
      const name = await replace('proof', 1, inRoot('deployments', 'apis/apps/v1'), (it) => aWorkload(it, it))
      await eventually(`a Pod of ${name} is mirrored`, async () => {
        const { items } = await call('GET', `${pods}?labelSelector=app=${name}`)
        return items.some(({ status }) => status.phase === 'Running')
      })
    },
    async proveExpiring(ttlSeconds: number) {
      const { items } = await call('GET', `${inRoot('events')}?fieldSelector=reason=Churned`)
      const overdue = items.find(
        ({ metadata }) => Date.now() - Date.parse(metadata.creationTimestamp) > ttlSeconds * 2000,
      )
      if (overdue) throw new Error(`the Event ${overdue.metadata.name} has not expired`)
    },
    stop: hub.close,
  }
}
