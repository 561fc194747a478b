import { acceptAs, type Api, type Cases, differs } from '../api.js'
import { configMap, configMaps, deployment } from '../objects.js'

const labelled = { a: { tier: 'web', size: '1' }, b: { tier: 'db', size: '5' }, c: { tier: '' }, d: {} }

/** Gives the version at which all four exist. */
async function fill(api: Api): Promise<string> {
  for (const [name, labels] of Object.entries(labelled)) await api.quiet.create(configMap(name, { labels }))
  return (await api.quiet.list(configMaps)).metadata.resourceVersion
}

const listing =
  (parameter: string, ...values: unknown[]) =>
  async (api: Api) => {
    await fill(api)
    for (const value of values) await api.list(configMaps, { [parameter]: value })
  }

async function listPages(api: Api, options: object) {
  for (let token; (token = (await api.list(configMaps, { ...options, continue: token })).metadata.continue););
}

const selectors: Cases = {
  'an empty list': (api) => api.list(deployment()),
  'a list in a missing namespace': (api) => api.list(configMap('a', { namespace: 'missing' })),
  'a list across namespaces': async (api) => {
    await api.quiet.create(configMap(api.namespace))
    await api.list(configMap('a', { namespace: '' }), { fieldSelector: `metadata.name=${api.namespace}` })
  },
  'labels by equality': listing('labelSelector', 'tier=web', 'tier==db', 'tier!=web', 'tier=', 'tier!=', ''),
  'labels by set': listing('labelSelector', 'tier in (web,db)', 'tier notin (web)', 'tier in ()', 'tier in (web,)'),
  'labels by presence': listing('labelSelector', 'tier', '!tier', 'tier,!size', ' ! size , tier '),
  'labels by order': listing('labelSelector', 'size>1', 'size<5', 'tier>1', 'size>0,size<9'),
  'a long label selector': listing('labelSelector', `tier in (${'a'.repeat(60).concat(',').repeat(500)}web)`),
  'labels named like keywords': listing('labelSelector', 'in', 'in in (in)', 'notin=notin'),
  'label selectors with bad syntax': listing(
    'labelSelector',
    'a b',
    '=a',
    'a,',
    'a in b',
    'a in (b',
    '!a=b',
    'a=b=c',
    'a in (b c)',
    '(',
  ),
  'label selectors with bad keys or values': listing('labelSelector', '-a=b', 'a=-b', 'a>b', 'a in (b,-c)'),
  'fields by name and namespace': listing(
    'fieldSelector',
    'metadata.name=a',
    'metadata.name!=a',
    'metadata.name==b,metadata.namespace!=x',
    'metadata.namespace=x',
    'metadata.name=',
    'metadata.name=a,metadata.name=b',
  ),
  'field selectors with escapes': listing(
    'fieldSelector',
    'metadata.name!=a\\,b',
    'metadata.name=a\\=',
    ',metadata.name=a,',
  ),
  'field selectors with bad syntax': listing(
    'fieldSelector',
    'metadata.name',
    'metadata.name=a\\b',
    'metadata.name=a=b',
    'metadata.name=a\\',
  ),
  'fields that cannot be selected': listing('fieldSelector', 'data.key=value', 'metadata.uid=a', 'constructor=a'),
}

const pages: Cases = {
  'pages count what remains': async (api) => {
    await fill(api)
    await listPages(api, { limit: 1 })
  },
  'limits at and beyond the size': listing('limit', 4, 5, 0, -1),
  'pages under a selector': async (api) => {
    await fill(api)
    await listPages(api, { limit: 1, labelSelector: 'size' })
  },
  'pages keep to their snapshot': async (api) => {
    await fill(api)
    const { metadata } = await api.list(configMaps, { limit: 1 })
    await api.delete(configMap('b'))
    await api.create(configMap('bb'))
    await api.patch(configMap('c'), 'merge', { data: { key: 'changed' } })
    const rest = await api.list(configMaps, { continue: metadata.continue })
    api.record('the same version', rest.metadata.resourceVersion === metadata.resourceVersion)
  },
  'a token goes with no version but 0': async (api) => {
    const resourceVersion = await fill(api)
    const token = (await api.quiet.list(configMaps, { limit: 3 })).metadata.continue
    await api.list(configMaps, { continue: token, resourceVersion })
    await api.list(configMaps, { continue: token, resourceVersion: 0 })
    await api.list(configMaps, { continue: token, resourceVersion: 0, resourceVersionMatch: 'NotOlderThan' })
  },
  'a token that is none': async (api) => {
    const { code, body } = await api.unchecked.raw('GET', api.collectionPath(configMaps), undefined, { continue: '!' })
    api.record('refusal', [code, body.reason, body.message.split(':')[0]])
  },
  'a limit that is no number': listing('limit', 'many', '1.5'),
}

const versions: Cases = {
  'a list at an exact version': async (api) => {
    const resourceVersion = await fill(api)
    await api.delete(configMap('a'))
    const { metadata } = await api.list(configMaps, { resourceVersion, resourceVersionMatch: 'Exact' })
    api.record('the same version', metadata.resourceVersion === resourceVersion)
  },
  'a version with a limit is exact': async (api) => {
    const resourceVersion = await fill(api)
    await api.delete(configMap('a'))
    await api.list(configMaps, { resourceVersion, limit: 2 })
  },
  'a list or get not older than a version': async (api) => {
    const { resourceVersion } = (await api.create(configMap())).metadata
    await api.list(configMaps, { resourceVersion })
    await api.list(configMaps, { resourceVersion, resourceVersionMatch: 'NotOlderThan' })
    await api.get(configMap(), { resourceVersion })
  },
  'a list or get from the future': async (api) => {
    await api.list(configMaps, { resourceVersion: 9e12 })
    await api.get(configMap(), { resourceVersion: 9e12 })
  },
  'a version that is no number': (api) => api.list(configMaps, { resourceVersion: 'new', limit: 1 }),
  'invalid uses of resourceVersionMatch': async (api) => {
    await api.list(configMaps, { resourceVersionMatch: 'Exact' })
    await api.list(configMaps, { resourceVersionMatch: 'Exact', resourceVersion: 0 })
    await api.list(configMaps, { resourceVersionMatch: 'Roughly', resourceVersion: 1 })
    await api.list(configMaps, { sendInitialEvents: true })
  },
}

const accepting = (accept: string) => ({ headers: { accept } })

const forms: Cases = {
  'a Table of a list, of one object and of none': async (api) => {
    await api.table(configMaps)
    await fill(api)
    await api.table(configMaps, { limit: 2 })
    await api.table(configMap())
    await api.table(configMap('missing'))
  },
  'what a Table includes': async (api) => {
    await api.quiet.create(configMap())
    for (const includeObject of ['None', 'Metadata', 'Object', 'All']) await api.table(configMaps, { includeObject })
  },
  'a v1beta1 Table': async (api) =>
    api.get(await api.quiet.create(configMap()), accepting('application/json;as=Table;v=v1beta1;g=meta.k8s.io')),
  'a Table answers a write': async (api) => {
    await api.create(configMap(), accepting(acceptAs('Table')))
    await api.delete(configMap(), accepting(acceptAs('Table')))
  },
  'a Table of a status': async (api) => api.table(await api.quiet.create(deployment()), { sub: 'status' }),
  'a Table of a Scale': differs('table-details', /columnDefinitions\[0\]\.format$/, async (api) =>
    api.table(await api.quiet.create(deployment()), { sub: 'scale' }),
  ),
  PartialObjectMetadata: async (api) => {
    await api.create(configMap(), accepting(acceptAs('PartialObjectMetadata')))
    await api.get(configMap(), accepting(acceptAs('PartialObjectMetadata')))
    await api.list(configMaps, accepting(acceptAs('PartialObjectMetadataList')))
    await api.delete(configMap(), accepting(acceptAs('PartialObjectMetadata')))
  },
  'the wrong PartialObjectMetadata': differs('go-wording', /message$/, async (api) => {
    await api.quiet.create(configMap())
    await api.get(configMap(), accepting(acceptAs('PartialObjectMetadataList')))
    await api.list(configMaps, accepting(acceptAs('PartialObjectMetadata')))
  }),
  'the first form that is served wins': async (api) => {
    await api.quiet.create(configMap())
    await api.get(configMap(), accepting(`${acceptAs('Unknown')},text/html,${acceptAs('Table')},application/json`))
    await api.get(configMap(), accepting(`${acceptAs('Table')};q=0.5,application/json`))
    for (const accept of ['*/*', '']) await api.get(configMap(), accepting(accept))
  },
  'gzip for large answers only': async (api) => {
    const headers = { 'accept-encoding': 'gzip' }
    await api.create(configMap('small'), { headers })
    await api.list(configMaps, { headers })
    await api.create(configMap('large', {}, { key: '-'.repeat(200_000) }), { headers })
    await api.get(configMap('large'), { headers })
    await api.list(configMaps, { headers })
    await api.list(configMaps)
  },
}

export default { ...selectors, ...pages, ...versions, ...forms } satisfies Cases
