import { type Cases, differs } from '../api.js'
import { configMap, configMaps, deployment, withMetadata } from '../objects.js'

const otherUid = '11111111-2222-3333-4444-555555555555'
const held = () => configMap('a', { finalizers: ['example.com/hold'] })
const dryRun = 'All'
const changed = { data: { key: 'changed' } }

const creating: Cases = {
  'create, get and delete': async (api) => {
    await api.create(configMap())
    await api.get(configMap())
    await api.delete(configMap())
    await api.get(configMap())
  },
  'create twice': async (api) => {
    await api.create(configMap())
    await api.create(configMap())
    await api.create(configMap(), { dryRun })
  },
  'create in a missing namespace': (api) => api.create(configMap('a', { namespace: 'missing' })),
  'create with another namespace in the body': (api) =>
    api.raw('POST', api.collectionPath(configMaps), configMap('a', { namespace: 'default' })),
  'a namespace on a cluster-scoped object is dropped': (api) =>
    api.create({
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'ClusterRole',
      metadata: { name: api.namespace, namespace: 'default' },
    }),
  'create with resourceVersion 0': (api) => api.create(configMap('a', { resourceVersion: '0' })),
  'create with another resourceVersion': differs('client-faults', /^code$/, (api) =>
    api.create(configMap('a', { resourceVersion: '5' })),
  ),
  "create overwrites the server's fields": (api) =>
    api.create(
      configMap('a', {
        uid: otherUid,
        creationTimestamp: '2001-01-01T00:00:00Z',
        deletionTimestamp: '2001-01-01T00:00:00Z',
        deletionGracePeriodSeconds: 5,
        selfLink: '/somewhere',
      }),
    ),
  'create with a generation': async (api) => {
    await api.create(configMap('a', { generation: 7 }))
    await api.create(configMap('b', { generation: -1 }))
    await api.create(deployment({}, { generation: 7 }))
  },
  generateName: async (api) => {
    await api.get(await api.create({ ...configMaps, metadata: { generateName: 'a-' } }))
    await api.create({ ...configMaps, metadata: { generateName: 'a-' } })
  },
  'generateName is cut to fit': (api) => api.create({ ...configMaps, metadata: { generateName: 'a'.repeat(80) } }),
  'generateName yields to a name': (api) => api.create(configMap('a', { generateName: 'b-' })),
  'an invalid generateName': (api) => api.create(configMap('a', { generateName: 'B_' })),
  'no name at all': async (api) => {
    await api.create(configMaps)
    await api.create({ ...configMaps, metadata: { name: '' } })
  },
  'invalid names': async (api) => {
    for (const name of ['Upper', 'a/b', '..', 'a%b', 'a'.repeat(254)]) await api.create(configMap(name))
  },
  'the longest name': async (api) => api.get(await api.create(configMap('a'.repeat(253)))),
  'names that need escaping': async (api) => {
    const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata: { name: 'a:b c?é#' } }
    await api.create(role)
    await api.get(role)
    await api.delete(role)
  },
  'invalid labels': async (api) => {
    const labels = [{ 'a b': 'c' }, { a: 'b c' }, { 'a/b/c': '' }, { '/a': '' }, { 'A_/b': '' }, { a: 'b'.repeat(64) }]
    for (const each of labels) await api.create(configMap('a', { labels: each }))
  },
  'invalid annotations': async (api) => {
    await api.create(configMap('a', { annotations: { 'a b': 'c' } }))
    await api.create(configMap('a', { annotations: { a: 'b'.repeat(256 * 1024) } }))
    await api.create(configMap('a', { annotations: { 'Example.COM/a': 'any text' } }))
  },
  'invalid finalizers': async (api) => {
    for (const finalizers of [['a b'], ['plain'], ['orphan', 'foregroundDeletion']]) {
      await api.create(configMap('a', { finalizers }))
    }
  },
  'invalid owner references': async (api) => {
    const owner = (name) => ({ ...configMaps, name, uid: name, controller: true })
    for (const ownerReferences of [[{}], [owner('a'), owner('b')], [{ ...owner('a'), kind: 'Event' }]]) {
      await api.create(configMap('a', { ownerReferences }), { dryRun })
    }
  },
  'repeated owner references': (api) => {
    const owner = { ...configMaps, name: 'owner', uid: otherUid }
    return api.create(configMap('a', { ownerReferences: [owner, owner] }), { dryRun })
  },
}

const updating: Cases = {
  'update at the current version, then at a stale one': async (api) => {
    const created = await api.create(configMap())
    await api.update({ ...created, ...changed })
    await api.update(created)
  },
  'update without a version': async (api) => {
    await api.create(configMap())
    await api.update({ ...configMap(), ...changed })
  },
  'an update that changes nothing keeps the version': async (api) => {
    await api.update(await api.create(configMap()))
    await api.update(configMap(), { manager: 'other' })
    await api.patch(configMap(), 'merge', {})
  },
  'update, patch and delete of a missing object': async (api) => {
    await api.update(deployment())
    await api.patch(deployment(), 'merge', {})
    await api.delete(deployment())
  },
  'update creates a Lease': (api) =>
    api.update({ apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', metadata: { name: 'a' } }),
  'update under another name or namespace': async (api) => {
    await api.quiet.create(configMap())
    for (const body of [configMap('b'), configMaps, configMap('a', { namespace: 'default' })]) {
      await api.raw('PUT', api.path(configMap()), body)
    }
  },
  'patch to another name or namespace': async (api) => {
    await api.quiet.create(configMap())
    await api.patch(configMap(), 'merge', { metadata: { name: 'b' } })
    await api.patch(configMap(), 'merge', { metadata: { namespace: 'default' } })
  },
  'patch with a stale version': async (api) => {
    const { metadata } = await api.create(configMap())
    const patch = (key) => ({ metadata: { resourceVersion: metadata.resourceVersion }, data: { key } })
    await api.patch(configMap(), 'merge', patch('first'))
    await api.patch(configMap(), 'merge', patch('second'))
  },
  'update of another uid': differs('go-wording', /message$/, async (api) => {
    await api.quiet.create(configMap())
    await api.update(configMap('a', { uid: otherUid }))
  }),
  'update of an object that has gone': async (api) => {
    const created = await api.quiet.create(configMap())
    await api.quiet.delete(created)
    await api.update(created)
  },
  'update at version 0': async (api) => {
    await api.quiet.create(configMap())
    await api.update({ ...configMap('a', { resourceVersion: '0' }), ...changed })
  },
  'a write into a terminating namespace': async (api) => {
    await api.quiet.create(held())
    await api.delete({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: api.namespace } })
    await api.create(configMap('b'))
    await api.create({ ...configMaps, metadata: { generateName: 'b-' } })
    await api.apply(configMap('b'))
    await api.quiet.patch(held(), 'merge', { metadata: { finalizers: null } })
  },
  'update in a missing namespace': async (api) => {
    await api.update(configMap('a', { namespace: 'missing' }))
    await api.patch(configMap('a', { namespace: 'missing' }), 'merge', {})
    await api.delete(configMap('a', { namespace: 'missing' }))
    await api.get(configMap('a', { namespace: 'missing' }))
  },
  'patch to another uid': async (api) => {
    await api.quiet.create(configMap())
    await api.patch(configMap(), 'merge', { metadata: { uid: otherUid } })
  },
  "update cannot set the server's fields": async (api) => {
    const created = await api.create(configMap())
    await api.update(withMetadata(created, { creationTimestamp: '2001-01-01T00:00:00Z', generation: 9 }))
    await api.update(withMetadata(created, { deletionTimestamp: '2001-01-01T00:00:00Z' }))
    await api.update(withMetadata(created, { deletionGracePeriodSeconds: 5 }))
  },
  'generation follows the spec and annotations of a Deployment': async (api) => {
    await api.create(deployment())
    await api.patch(deployment(), 'merge', { metadata: { labels: { a: 'b' } } })
    await api.patch(deployment(), 'merge', { spec: { replicas: 2 } })
    await api.patch(deployment(), 'merge', { metadata: { annotations: { a: 'b' } } })
  },
  'the field manager comes from the user agent': async (api) => {
    await api.create(configMap(), { headers: { 'user-agent': 'tool/v1.2 (linux/amd64)' } })
    await api.patch(configMap(), 'merge', changed, { headers: { 'user-agent': 'x'.repeat(200) } })
  },
  'dry-run create': async (api) => {
    await api.create(deployment(), { dryRun })
    await api.get(deployment())
  },
  'dry-run update, patch and delete': async (api) => {
    await api.create(configMap())
    await api.update({ ...configMap(), ...changed }, { dryRun })
    await api.patch(configMap(), 'merge', changed, { dryRun })
    await api.delete(configMap(), { dryRun })
    await api.delete(configMap(), { body: { dryRun: [dryRun] } })
    await api.get(configMap())
  },
}

const subresources: Cases = {
  'status is ignored on create and update': async (api) => {
    const created = await api.create({ ...deployment(), status: { replicas: 3 } })
    await api.update({ ...created, status: { replicas: 3 } })
  },
  'a status update ignores spec and labels': async (api) => {
    const created = await api.quiet.create(deployment())
    const body = { ...withMetadata(created, { labels: { a: 'b' }, annotations: { c: 'd' } }), status: { replicas: 3 } }
    await api.update({ ...body, spec: { ...created.spec, replicas: 9 } }, { sub: 'status' })
    await api.get(deployment(), { sub: 'status' })
  },
  'status is patched and validated': async (api) => {
    await api.quiet.create(deployment())
    await api.patch(deployment(), 'merge', { status: { replicas: 2 } }, { sub: 'status' })
    await api.patch(deployment(), 'merge', { status: { readyReplicas: 3 } }, { sub: 'status' })
  },
  'subresources of a missing object': async (api) => {
    await api.update(deployment(), { sub: 'status' })
    await api.get(deployment(), { sub: 'scale' })
    await api.patch(deployment(), 'merge', { spec: { replicas: 1 } }, { sub: 'scale' })
  },
  'scale is read and updated': async (api) => {
    await api.quiet.create(deployment())
    const scale = await api.get(deployment(), { sub: 'scale' })
    const put = (replicas) => api.raw('PUT', api.path(deployment()), { ...scale, spec: { replicas } }, { sub: 'scale' })
    await put(4)
    await put(5)
    await api.get(deployment())
  },
  'scale is patched': async (api) => {
    await api.quiet.create(deployment())
    await api.patch(deployment(), 'merge', { spec: { replicas: 0 } }, { sub: 'scale' })
    await api.patch(deployment(), 'json', [{ op: 'add', path: '/spec/replicas', value: 2 }], { sub: 'scale' })
    await api.patch(deployment(), 'strategic', { spec: { replicas: 3 } }, { sub: 'scale', dryRun })
    await api.get(deployment())
  },
  'scale refuses a negative count': async (api) => {
    await api.quiet.create(deployment())
    await api.patch(deployment(), 'merge', { spec: { replicas: -1 } }, { sub: 'scale' })
  },
  'scale shows every selector form': async (api) => {
    const matchExpressions = [
      { key: 'app', operator: 'In', values: ['web', 'api'] },
      { key: 'absent', operator: 'DoesNotExist' },
    ]
    await api.quiet.create(deployment({ selector: { matchExpressions } }))
    await api.get(deployment(), { sub: 'scale' })
  },
}

const deleting: Cases = {
  'delete with preconditions': async (api) => {
    const { uid, resourceVersion } = (await api.create(configMap())).metadata
    for (const preconditions of [{ uid: otherUid }, { resourceVersion: '1' }, { uid, resourceVersion }]) {
      await api.delete(configMap(), { body: { preconditions } })
    }
  },
  'delete with preconditions in the query': async (api) => {
    const { uid } = (await api.create(configMap())).metadata
    for (const query of [{ uid: otherUid }, { resourceVersion: '1' }, { uid }]) await api.delete(configMap(), query)
  },
  'deletecollection with a limit': async (api) => {
    for (const name of ['a', 'b', 'c']) await api.create(configMap(name))
    await api.deleteCollection(configMaps, { limit: 2 })
    await api.list(configMaps)
  },
  'delete names the group': async (api) => api.delete(await api.quiet.create(deployment())),
  'a finalizer holds an object': async (api) => {
    await api.create(held())
    await api.delete(held())
    await api.delete(held())
    await api.create(held())
    await api.patch(held(), 'merge', changed)
    await api.patch(held(), 'merge', { metadata: { finalizers: null } })
    await api.get(held())
  },
  'deletion raises the generation': async (api) => api.delete(await api.create(deployment({}, held().metadata))),
  'no finalizer joins a deleted object, and it cannot be revived': async (api) => {
    await api.quiet.delete(await api.quiet.create(held()))
    await api.patch(held(), 'merge', { metadata: { finalizers: ['example.com/hold', 'example.com/more'] } })
    await api.patch(held(), 'merge', { metadata: { deletionTimestamp: null } })
  },
  'dry-run delete of a held object': async (api) => {
    await api.delete(await api.create(held()), { dryRun })
    await api.get(held())
  },
  'propagation policies add their finalizers': async (api) => {
    await api.quiet.create(configMap())
    for (const propagationPolicy of ['Orphan', 'Foreground', 'Background']) {
      await api.delete(configMap(), { propagationPolicy, dryRun })
    }
    await api.delete(configMap(), { orphanDependents: true, dryRun })
    await api.delete(configMap(), { orphanDependents: false, dryRun })
  },
  'orphanDependents=false on a held object is Accepted': async (api) =>
    api.delete(await api.create(held()), { orphanDependents: false }),
  'a grace period means nothing to a ConfigMap': async (api) =>
    api.delete(await api.create(held()), { gracePeriodSeconds: 30 }),
  deletecollection: async (api) => {
    for (const object of [held(), configMap('b'), configMap('c')]) await api.create(object)
    await api.deleteCollection(configMaps)
    await api.list(configMaps)
  },
  'deletecollection by selector, and as a dry run': async (api) => {
    for (const name of ['a', 'b', 'c']) await api.create(configMap(name, { labels: { name } }))
    await api.deleteCollection(configMaps, { dryRun })
    await api.deleteCollection(configMaps, { labelSelector: 'name=a' })
    await api.deleteCollection(configMaps, { fieldSelector: 'metadata.name=b' })
    await api.deleteCollection(configMaps, { labelSelector: 'name=none' })
    await api.list(configMaps)
  },
  'the default namespace cannot be deleted': (api) =>
    api.delete({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'default' } }, { dryRun }),
}

export default { ...creating, ...updating, ...subresources, ...deleting } satisfies Cases
