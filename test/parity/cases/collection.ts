import type { Api, Cases } from '../api.js'
import { configMap } from '../objects.js'

const HOLD = 'example.com/hold'
const linkTo = ({ apiVersion, kind, metadata: { name, uid } }, extras = {}) => ({
  apiVersion,
  kind,
  name,
  uid,
  ...extras,
})
const blocking = (owner) => linkTo(owner, { blockOwnerDeletion: true })
const make = (api: Api, name, ownerReferences = [], finalizers = []) =>
  api.quiet.create(configMap(name, { ownerReferences, finalizers }))
const remove = (api: Api, object, propagationPolicy?) => api.delete(object, { body: { propagationPolicy } })
const release = (api: Api, object) => api.quiet.patch(object, 'merge', { metadata: { finalizers: null } })

/** Waits until the object's metadata passes the test, and records the object. */
async function once(api: Api, object, test) {
  await api.until(`${object.metadata.name} to change`, async () => test((await api.quiet.get(object)).metadata))
  await api.get(object)
}
const isDeleting = (metadata) => metadata.deletionTimestamp

/** Kubernetes' collector works from caches: once it has removed this object, it has seen all earlier ConfigMaps. */
async function collectorCaughtUp(api: Api) {
  const missing = { apiVersion: 'v1', kind: 'ConfigMap', name: 'missing', uid: api.namespace }
  await api.untilGone(await make(api, 'marker', [missing]))
}

const namespaceOf = (api: Api) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: api.namespace } })

export default {
  'a background deletion takes children and grandchildren': async (api) => {
    const owner = await make(api, 'owner')
    const child = await make(api, 'child', [linkTo(owner)])
    const grandchild = await make(api, 'grandchild', [linkTo(child)])
    await remove(api, owner)
    await api.untilGone(grandchild)
    await api.get(child)
  },
  'an owner of the same name is another owner': async (api) => {
    const owner = await make(api, 'owner')
    await api.untilGone(await make(api, 'child', [linkTo(owner, { uid: `not-${api.namespace}` })]))
    await api.get(owner)
  },
  'an object stays while one owner does': async (api) => {
    const [first, second] = [await make(api, 'first'), await make(api, 'second')]
    const child = await make(api, 'child', [linkTo(first), linkTo(second)])
    await remove(api, first)
    await once(api, child, ({ ownerReferences }) => ownerReferences.length === 1)
    await remove(api, second)
    await api.untilGone(child)
  },
  'an orphaning deletion leaves the children': async (api) => {
    const owner = await make(api, 'owner')
    const child = await make(api, 'child', [blocking(owner)])
    await collectorCaughtUp(api)
    await remove(api, owner, 'Orphan')
    await api.untilGone(owner)
    await api.get(child)
  },
  'a foreground deletion waits for all that block it': async (api) => {
    const owner = await make(api, 'owner')
    const child = await make(api, 'child', [blocking(owner)])
    const grandchild = await make(api, 'grandchild', [blocking(child)], [HOLD])
    await collectorCaughtUp(api)
    await remove(api, owner, 'Foreground')
    await once(api, grandchild, isDeleting)
    await api.get(child)
    await api.get(owner)
    await release(api, grandchild)
    await api.untilGone(owner)
    await api.get(child)
  },
  'a foreground deletion waits for no others': async (api) => {
    const owner = await make(api, 'owner')
    const child = await make(api, 'child', [linkTo(owner)], [HOLD])
    await remove(api, owner, 'Foreground')
    await api.untilGone(owner)
    await once(api, child, isDeleting)
  },
  'a foreground deletion ends when a child stops blocking': async (api) => {
    const owner = await make(api, 'owner')
    const child = await make(api, 'child', [blocking(owner)], [HOLD])
    await collectorCaughtUp(api)
    await remove(api, owner, 'Foreground')
    await once(api, child, isDeleting)
    await api.quiet.patch(child, 'merge', { metadata: { ownerReferences: [linkTo(owner)] } })
    await api.untilGone(owner)
  },
  'a foreground deletion spares a child with another owner': async (api) => {
    const [first, second] = [await make(api, 'first'), await make(api, 'second')]
    const child = await make(api, 'child', [blocking(first), blocking(second)])
    await collectorCaughtUp(api)
    await remove(api, first, 'Foreground')
    await api.untilGone(first)
    await api.get(child)
  },
  'objects that own each other can be deleted': async (api) => {
    const first = await make(api, 'first')
    const second = await make(api, 'second', [blocking(first)])
    await api.quiet.patch(first, 'merge', { metadata: { ownerReferences: [blocking(second)] } })
    await collectorCaughtUp(api)
    await remove(api, first, 'Foreground')
    await Promise.all([first, second].map(api.untilGone))
  },
  "a child's own orphan finalizer stops the cascade": async (api) => {
    const owner = await make(api, 'owner')
    const child = await make(api, 'child', [linkTo(owner)], ['orphan'])
    const grandchild = await make(api, 'grandchild', [linkTo(child)])
    await collectorCaughtUp(api)
    await remove(api, owner)
    await api.untilGone(child)
    await api.get(grandchild)
  },
  'an owner that a finalizer holds keeps its children': async (api) => {
    const owner = await make(api, 'owner', [], [HOLD])
    const child = await make(api, 'child', [linkTo(owner)])
    await remove(api, owner)
    await collectorCaughtUp(api)
    await api.get(child)
    await release(api, owner)
    await api.untilGone(child)
  },
  'an owner of an unknown kind is not taken for gone': async (api) => {
    const child = await make(api, 'child', [
      { apiVersion: `${api.group}/v1`, kind: 'Widget', name: 'a', uid: api.group },
    ])
    await collectorCaughtUp(api)
    await api.get(child)
    await api.delete(child)
  },
  'a cluster-scoped owner': async (api) => {
    const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: api.namespace } }
    const child = await make(api, 'child', [linkTo(await api.quiet.create(role))])
    await collectorCaughtUp(api)
    await api.get(child)
    await remove(api, role)
    await api.untilGone(child)
  },
  'an owner in another namespace counts as gone': async (api) => {
    const owner = await api.quiet.create(configMap(api.namespace, { namespace: 'default' }))
    await api.untilGone(await make(api, 'child', [linkTo(owner)]))
    await api.delete(owner)
  },

  'a namespace goes with its content': async (api) => {
    const content = await make(api, 'content')
    await api.delete(namespaceOf(api))
    await api.untilGone(namespaceOf(api))
    await api.get(content)
  },
  'a namespace says what holds it, and takes nothing new': async (api) => {
    const held = await make(api, 'held', [], [HOLD])
    await api.quiet.delete(namespaceOf(api))
    const statusOnceSwept = async () => {
      const { status } = await api.quiet.get(namespaceOf(api))
      return status.conditions && status
    }
    api.record('status', await api.until('the namespace to be swept', statusOnceSwept))
    await api.create(configMap('late'))
    await release(api, held)
    await api.untilGone(namespaceOf(api))
  },
} satisfies Cases
