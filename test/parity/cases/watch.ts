import { acceptAs, type Api, type Cases, differs } from '../api.js'
import { configMap, configMaps, deployment } from '../objects.js'

const initial = { sendInitialEvents: true, resourceVersionMatch: 'NotOlderThan' }
const label = (api: Api, labels: object) => api.patch(configMap(), 'merge', { metadata: { labels } })

const lifetime = (options: object) => async (api: Api) => {
  const watch = await api.watch(configMaps, options)
  await api.create(configMap())
  await label(api, { tier: 'web' })
  await api.delete(configMap())
  await watch.take(3)
}

const bookmark = (options: object) => async (api: Api) => {
  const watch = await api.watch(configMaps, {
    timeoutSeconds: 6,
    allowWatchBookmarks: true,
    labelSelector: 'none',
    ...options,
  })
  await api.create(configMap())
  await watch.take()
}

/** Gives a version that the reference's cache of ConfigMaps is sure to reach. */
async function createTwo(api: Api): Promise<string> {
  await api.create(configMap('a'))
  const { resourceVersion } = (await api.create(configMap('b'))).metadata
  await api.quiet.list(configMaps, { resourceVersion })
  return resourceVersion
}

export default {
  'over HTTP/1.1': lifetime({}),
  'over HTTP/2': lifetime({ http2: true }),
  'as Tables': lifetime({ headers: { accept: acceptAs('Table') } }),
  'as PartialObjectMetadata': lifetime({ headers: { accept: acceptAs('PartialObjectMetadata') } }),
  'resumes from a version': async (api) => {
    const { resourceVersion } = (await api.create(configMap())).metadata
    await label(api, { tier: 'web' })
    await api.delete(configMap())
    const [, deleted] = await (await api.watch(configMaps, { resourceVersion })).take(2)
    await api.create(configMap('b'))
    await (await api.watch(configMaps, { resourceVersion: deleted.object.metadata.resourceVersion })).take()
  },
  'objects enter and leave a selector': async (api) => {
    const watch = await api.watch(configMaps, { labelSelector: 'tier=web' })
    await api.create(configMap())
    for (const labels of [{ tier: 'web' }, { size: '1' }, { tier: 'db' }, { size: '2' }, { tier: 'web' }])
      await label(api, labels)
    await watch.take(4)
  },
  'of one name': async (api) => {
    const watch = await api.watch(configMaps, { fieldSelector: 'metadata.name=b' })
    await createTwo(api)
    await watch.take()
  },
  'across namespaces': async (api) => {
    const watch = await api.watch(configMap('a', { namespace: '' }), { labelSelector: api.namespace })
    await api.create(configMap('a', { labels: { [api.namespace]: '' } }))
    await watch.take()
  },
  'under the watch prefix': async (api) => {
    await createTwo(api)
    const path = api.collectionPath(configMaps).replace('/v1/', '/v1/watch/')
    await (await api.watch(path, { resourceVersion: 0 })).take(2)
    await (await api.watch(`${path}/b`, { resourceVersion: 0 })).take()
  },
  'version 0 starts with what exists': async (api) => {
    await createTwo(api)
    const watch = await api.watch(configMaps, { resourceVersion: 0 })
    await watch.take(2)
    await api.delete(configMap())
    await watch.take()
  },
  'writes that change nothing make no event': async (api) => {
    const created = await api.create(configMap())
    const watch = await api.watch(configMaps)
    await api.update(created)
    await api.delete(created, { dryRun: 'All' })
    await api.create(configMap('b'))
    await watch.take()
  },
  'a finalizer delays the deletion event': async (api) => {
    const watch = await api.watch(configMaps)
    await api.delete(await api.create(configMap('a', { finalizers: ['example.com/hold'] })))
    await api.patch(configMap(), 'merge', { metadata: { finalizers: null } })
    await watch.take(3)
  },
  'status and scale make events': async (api) => {
    const watch = await api.watch(await api.create(deployment()))
    await api.patch(deployment(), 'merge', { status: { replicas: 1 } }, { sub: 'status' })
    await api.patch(deployment(), 'merge', { spec: { replicas: 2 } }, { sub: 'scale' })
    await watch.take(2)
  },
  'timeoutSeconds ends it': async (api) => {
    await (await api.watch(configMaps, { timeoutSeconds: 1 })).rest()
    await (await api.watch(configMaps, { timeoutSeconds: 1, http2: true })).rest()
  },
  'a bookmark comes before the timeout': bookmark({}),
  'initial events': async (api) => {
    const options = { ...initial, resourceVersion: await createTwo(api), timeoutSeconds: 1 }
    await (await api.watch(configMaps, options)).rest()
  },
  'initial events declined': async (api) => {
    const options = { ...initial, sendInitialEvents: false, resourceVersion: await createTwo(api) }
    const watch = await api.watch(configMaps, options)
    await api.delete(configMap())
    await watch.take()
  },
  'invalid options': async (api) => {
    await api.watch(configMaps, { sendInitialEvents: true })
    await api.watch(configMaps, { resourceVersionMatch: 'NotOlderThan' })
    await api.watch(configMaps, { ...initial, resourceVersionMatch: 'Exact' })
    await api.watch(configMaps, { timeoutSeconds: 'soon' })
  },
  'a version that is no number': differs('client-faults', /^code$/, (api) =>
    api.watch(configMaps, { resourceVersion: 'new' }),
  ),
  'a get ignores the watch parameter': async (api) => api.get(await api.create(configMap()), { watch: true }),
  'a bookmark as metadata': bookmark({ headers: { accept: acceptAs('PartialObjectMetadata') } }),
  'a bookmark as a Table': differs(
    'table-details',
    /^object\.(columnDefinitions|rows)$/,
    bookmark({ headers: { accept: acceptAs('Table') } }),
  ),
  'invalid selectors': async (api) => {
    await api.watch(configMaps, { labelSelector: 'a b' })
    await api.watch(configMaps, { fieldSelector: 'data.key=a' })
  },
  'a version from the future is waited for': async (api) =>
    (await api.watch(configMaps, { resourceVersion: 9e12, timeoutSeconds: 1 })).rest(),
} satisfies Cases
