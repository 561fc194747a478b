/** The objects that the cases on patches and apply work on. */
import type { Api } from './api.js'

export const configMap = (data?, metadata?) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'settings', ...metadata },
  data,
})

export const service = (spec?) => ({ apiVersion: 'v1', kind: 'Service', metadata: { name: 'web' }, spec })

/** With nothing but what it is given. */
export const partialDeployment = (spec?, metadata?) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web', ...metadata },
  spec,
})

export function deployment(podSpec?, spec?) {
  const labels = { app: 'web' }
  const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'web:1' }], ...podSpec } }
  return partialDeployment({ selector: { matchLabels: labels }, template, ...spec })
}

export const scale = (replicas?) => ({
  apiVersion: 'autoscaling/v1',
  kind: 'Scale',
  metadata: { name: 'web' },
  spec: { replicas },
})

const text = { type: 'string' }
const integer = { type: 'integer' }
const struct = (properties, more?) => ({ type: 'object', properties, ...more })
const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true }
const keyedList = (properties, keys) => ({
  type: 'array',
  items: struct(properties, { required: keys.slice(0, 1) }),
  'x-kubernetes-list-type': 'map',
  'x-kubernetes-list-map-keys': keys,
})

function withNullableParts(schema) {
  if (schema.type !== 'object' && schema.type !== 'array') return schema
  const fields = Object.entries(schema.properties ?? {}).map(([name, field]) => [name, withNullableParts(field)])
  return { ...schema, nullable: true, properties: schema.properties && Object.fromEntries(fields) }
}

function widgetSchema({ specChanges = {}, nullable = false }) {
  const spec = struct({
    replicas: integer,
    color: text,
    mode: { ...text, default: 'fast' },
    note: { ...text, nullable: true },
    enabled: { type: 'boolean' },
    args: { type: 'array', items: text },
    tags: { type: 'array', items: text, 'x-kubernetes-list-type': 'set' },
    ports: keyedList({ port: integer, protocol: { ...text, default: 'TCP' }, name: text }, ['port', 'protocol']),
    options: struct({ a: text, b: text, inner: struct({ c: text }) }),
    limits: { type: 'object', additionalProperties: integer },
    selector: { type: 'object', additionalProperties: text, 'x-kubernetes-map-type': 'atomic' },
    extra: open,
    anything: { 'x-kubernetes-preserve-unknown-fields': true },
    template: { ...open, 'x-kubernetes-embedded-resource': true },
    ...specChanges,
  })
  const conditions = keyedList({ type: text, status: text }, ['type'])
  const parts = struct({ spec, status: struct({ replicas: integer, phase: text, conditions }) })
  return nullable ? struct(withNullableParts(parts).properties) : parts
}

export function widgetDefinition(group: string, options = {}) {
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: ['v1', 'v2'].map((name) => ({
        name,
        served: true,
        storage: name === 'v1',
        schema: { openAPIV3Schema: widgetSchema(options) },
        subresources: {
          status: {},
          scale: { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' },
        },
      })),
    },
  }
}

/** Defines the Widget kind, and gives a function that makes one. */
export async function defineWidgets(api: Api, options?) {
  await api.define(widgetDefinition(api.group, options))
  return (spec?, { version = 'v1', ...more }: Record<string, unknown> = {}) => ({
    apiVersion: `${api.group}/${version}`,
    kind: 'Widget',
    metadata: { name: 'web' },
    spec,
    ...more,
  })
}

/** For the malformed patches that kube-apiserver answers with a 500 and a hub with a 400. */
export async function refusal(api: Api, request: ReturnType<Api['get']>): Promise<void> {
  const { code, message } = await request
  api.record('refusal', { code: code === 500 ? 400 : code, message })
}
