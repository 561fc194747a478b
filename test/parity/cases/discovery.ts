import type { Api, Cases } from '../api.js'

const aggregated = { accept: 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList' }
const read = async (api: Api, path, headers?) => (await api.quiet.raw('GET', path, undefined, { headers })).body

/** The hash names the version in kube-apiserver's own storage. */
const withoutHash = ({ storageVersionHash, ...resource }) => resource

const resourcesOf =
  (path, names = /./) =>
  async (api: Api) => {
    const { resources, ...list } = await read(api, path)
    api.record(path, { ...list, resources: resources.filter(({ name }) => names.test(name)).map(withoutHash) })
  }

async function recordAggregated(api: Api, group) {
  const find = async () => (await read(api, '/apis', aggregated)).items.find(({ metadata }) => metadata.name === group)
  api.record(group, await api.until(`${group} to be discovered`, find))
}

/** Descriptions are upstream's prose, and a default of "" or {} tells a client nothing. */
function structureOf(schema) {
  const isStructure = (key, value) => key !== 'default' || (value && typeof value !== 'object')
  const text = JSON.stringify(schema, (key, value) => {
    if ((key === 'description' && typeof value === 'string') || key === 'x-kubernetes-unions') return undefined
    return isStructure(key, value)
      ? value?.allOf?.[0].$ref
        ? { ...value, allOf: undefined, ...value.allOf[0] }
        : value
      : undefined
  })
  return JSON.parse(text)
}

const schemasOf = (path, names) => async (api: Api) => {
  const document = await read(api, path)
  const schemas = document.definitions ?? document.components.schemas
  for (const name of Object.keys(schemas)
    .filter((name) => names.test(name))
    .sort())
    api.record(name, structureOf(schemas[name]))
}

function widgets({ group }: Api) {
  const spec = { type: 'object', required: ['size'], properties: { size: { type: 'integer', minimum: 1 } } }
  const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } }
  const subresources = { status: {}, scale: { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' } }
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets', shortNames: ['wg'], categories: ['toys'] },
      versions: [
        { name: 'v1beta1', served: true, storage: true, schema },
        { name: 'v1', served: true, storage: false, schema, subresources },
        { name: 'v2', served: false, storage: false, schema },
      ],
    },
  }
}

export default {
  'the core versions': async (api) =>
    api.record('/api', { ...(await read(api, '/api')), serverAddressByClientCIDRs: undefined }),
  'a group': (api) => api.raw('GET', '/apis/apps'),
  'an unknown version': (api) => api.raw('GET', '/apis/apps/v9'),
  'the order of groups': async (api) => {
    const names = (await read(api, '/apis')).groups.map(({ name }) => name)
    const shared =
      /^(apps|autoscaling|batch|policy|(events|networking|rbac\.\w+|storage|\w+extensions|coordination)\.k8s\.io)$/
    api.record(
      'groups',
      names.filter((name) => shared.test(name)),
    )
  },
  'core resources': resourcesOf(
    '/api/v1',
    /^(configmaps|endpoints|events|limitranges|namespaces|persistentvolumeclaims|pods|resourcequotas|secrets|serviceaccounts|services)(\/(status|finalize))?$/,
  ),
  ...Object.fromEntries(
    [
      'apps',
      'batch',
      'policy',
      'events.k8s.io',
      'rbac.authorization.k8s.io',
      'apiextensions.k8s.io',
      'coordination.k8s.io',
      'discovery.k8s.io',
      'scheduling.k8s.io',
    ].map((group) => [`resources of ${group}`, resourcesOf(`/apis/${group}/v1`)]),
  ),
  'resources of autoscaling': resourcesOf('/apis/autoscaling/v2'),
  'resources of networking.k8s.io': resourcesOf('/apis/networking.k8s.io/v1', /^(ingress|networkpol)/),
  'the aggregated form': (api) => recordAggregated(api, 'apps'),
  'a custom resource': async (api) => {
    await api.define(widgets(api))
    await recordAggregated(api, api.group)
    await api.raw('GET', `/apis/${api.group}`)
    await resourcesOf(`/apis/${api.group}/v1`)(api)
  },
  'OpenAPI v3 of the workloads': schemasOf(
    '/openapi/v3/apis/apps/v1',
    /^io\.k8s\.api\.(?!.*(List|\.PersistentVolumeClaim)$)|Quantity|IntOrString|ObjectMeta/,
  ),
  'OpenAPI v3 of a custom resource': async (api) => {
    await api.define(widgets(api))
    const path = `/openapi/v3/apis/${api.group}/v1`
    await api.until('the schema to be published', () => read(api, path))
    await schemasOf(path, /\.Widget$/)(api)
  },
} satisfies Cases
