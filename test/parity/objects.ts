/** Small valid objects for cases that are about something other than their kind. */

export const configMaps = { apiVersion: 'v1', kind: 'ConfigMap' }

export const configMap = (name = 'a', metadata = {}, data: object = { key: 'value' }) => ({
  ...configMaps,
  metadata: { name, ...metadata },
  data,
})

export const deployment = (spec = {}, metadata = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web', ...metadata },
  spec: {
    selector: { matchLabels: { app: 'web' } },
    template: { metadata: { labels: { app: 'web' } }, spec: { containers: [{ name: 'web', image: 'web:1' }] } },
    ...spec,
  },
})

/** A copy of an answer with some of its metadata replaced. Undefined removes a field. */
export const withMetadata = (object, metadata: object) => ({ ...object, metadata: { ...object.metadata, ...metadata } })
