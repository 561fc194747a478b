/** Short ways to write definitions, and to follow their instances. */
import { eventually } from '../support/eventually.js'
import { objectsIn } from '../support/synced-pair.js'
import { must } from '../support/users.js'

export const DEFINITIONS = '/apis/kro.run/v1alpha1/resourcegraphdefinitions'

/** Of the kind App, unless `schema` says otherwise. */
export function aDefinition(resources, schema = {}, more = {}) {
  const whole = { apiVersion: 'v1', kind: 'App', ...schema }
  const metadata = { name: whole.kind.toLowerCase() }
  return {
    apiVersion: 'kro.run/v1alpha1',
    kind: 'ResourceGraphDefinition',
    metadata,
    spec: { schema: whole, resources, ...more },
  }
}

export const configMap = (id, data = {}, more = {}, name = id) => ({
  id,
  template: { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data },
  ...more,
})

export const external = (id, kind, metadata, more = {}) => ({
  id,
  externalRef: { apiVersion: 'v1', kind, metadata },
  ...more,
})

export const anApp = (spec = {}, name = 'a') => ({ apiVersion: 'kro.run/v1', kind: 'App', metadata: { name }, spec })

export const conditionOf = ({ status }, type = 'Ready') => status?.conditions?.find((it) => it.type === type)

export function graphsIn(request, namespace = 'default') {
  const objects = objectsIn(request, namespace, { apps: 'apis/kro.run/v1', inners: 'apis/kro.run/v1' })

  /** The object, once its Ready condition speaks of its present spec, with this state and a matching message. */
  const reaches = (read, state, pattern = /(?:)/) =>
    eventually(
      `the state is ${state}, with ${pattern}`,
      async () => {
        const object = await read()
        const { observedGeneration, message = '' } = conditionOf(object) ?? {}
        const isIt = observedGeneration === object.metadata.generation && object.status.state === state
        if (!isIt || !pattern.test(message)) throw new Error(JSON.stringify(object.status))
        return object
      },
      { timeoutMs: 30_000 },
    )
  const definition = (state, pattern?, name = 'app') =>
    reaches(() => must(request, 'GET', `${DEFINITIONS}/${name}`), state, pattern)

  return {
    ...objects,
    definition,
    app: (state, pattern?, name = 'a') => reaches(() => objects.get(`apps/${name}`), state, pattern),
    async define(...args: Parameters<typeof aDefinition>) {
      const { metadata } = await must(request, 'POST', DEFINITIONS, aDefinition(...args))
      return definition('Active', undefined, metadata.name)
    },
    redefine: (patch, name = 'app') => must(request, 'PATCH', `${DEFINITIONS}/${name}`, patch),
    names: async (resource) => (await objects.get(resource)).items.map(({ metadata }) => metadata.name),
  }
}

export const kubeconfigFor = (server, ca, user, cluster = {}) =>
  JSON.stringify({
    'current-context': 'c',
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster: { server, 'certificate-authority-data': btoa(ca), ...cluster } }],
    users: [{ name: 'u', user }],
  })
