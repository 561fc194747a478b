/** Short ways to write schemas and CustomResourceDefinitions. */

export const text = { type: 'string' }
export const int = { type: 'integer' }
export const object = (properties, more = {}) => ({ type: 'object', properties, ...more })
export const listOf = (items, more = {}) => ({ type: 'array', items, ...more })
export const mapOf = (additionalProperties, more = {}) => ({ type: 'object', additionalProperties, ...more })
export const setOf = (items) => listOf(items, { 'x-kubernetes-list-type': 'set' })
export const keyedBy = (keys, items) =>
  listOf(items, { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': keys })
export const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true }
export const embedded = { ...anything, 'x-kubernetes-embedded-resource': true }
export const intOrString = { 'x-kubernetes-int-or-string': true }

export const ruled = (schema, ...rules) => ({
  ...schema,
  'x-kubernetes-validations': rules.map((rule) => (typeof rule === 'string' ? { rule } : rule)),
})

/** Version v1, unless `more` says otherwise, with this schema for `spec`. */
export const versionOf = (spec, more = {}) => ({
  name: 'v1',
  served: true,
  storage: true,
  schema: { openAPIV3Schema: object({ spec, status: anything }) },
  ...more,
})

/** Defines Widgets, unless `more` gives other names. */
export function crdOf(group, versions, more = {}) {
  const spec = { group, scope: 'Namespaced', names: { plural: 'widgets', kind: 'Widget' }, versions, ...more }
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${spec.names.plural}.${spec.group}` },
    spec,
  }
}

export const widgetOf = (group, spec, more = {}) => ({
  apiVersion: `${group}/v1`,
  kind: 'Widget',
  metadata: { name: 'a' },
  spec,
  ...more,
})
