/** One definition that combines what operators' definitions lean on, in the manner of the Gateway API and cert-manager. */
import { crdOf, int, intOrString, keyedBy, listOf, mapOf, object, ruled, text, versionOf } from '../../support/crds.js'
import type { Api, Cases } from '../api.js'

const short = { ...text, maxLength: 63 }
const few = (items, more?) => listOf(items, { maxItems: 8, ...more })
const duration = { ...text, pattern: '^([0-9]{1,5}(h|m|s|ms)){1,4}$' }
const port = { ...int, format: 'int32', minimum: 1, maximum: 65535 }

const parent = object(
  { group: { ...short, default: 'example.com' }, name: short, namespace: short, port },
  { required: ['name'] },
)
const path = ruled(
  object(
    { type: { ...text, enum: ['Exact', 'Prefix'], default: 'Prefix' }, value: { ...short, default: '/' } },
    { default: { type: 'Prefix', value: '/' } },
  ),
  "(self.type in ['Exact','Prefix']) ? self.value.startsWith('/') : true",
  { rule: "!self.value.contains('//')", messageExpression: "'bad path %s'.format([self.value])", fieldPath: '.value' },
  { rule: 'self.value.matches(r"""^(?:[-A-Za-z0-9/._~!$&\'()*+,;=:@]|[%][0-9a-fA-F]{2})+$""")', message: 'characters' },
)
const timeouts = ruled(object({ request: duration, backend: duration }), {
  rule: "!(has(self.request) && has(self.backend) && duration(self.request) != duration('0s') && duration(self.backend) > duration(self.request))",
  reason: 'FieldValueForbidden',
})
const address = object(
  { type: { ...short, default: 'IP' }, value: short },
  {
    oneOf: [
      { properties: { type: { enum: ['IP'] }, value: { anyOf: [{ format: 'ipv4' }, { format: 'ipv6' }] } } },
      { properties: { type: { not: { enum: ['IP'] } } } },
    ],
  },
)
const spec = object({
  class: ruled(short, { rule: 'self == oldSelf', message: 'Value is immutable' }),
  parents: ruled(
    few(parent),
    'self.all(a, self.exists_one(b, a.name == b.name && has(a.__namespace__) == has(b.__namespace__)))',
  ),
  rules: ruled(
    few(
      object({ path, timeouts, headers: { ...keyedBy(['name'], object({ name: short }, { required: ['name'] })) } }),
      {
        default: [{ path: { type: 'Prefix', value: '/' } }],
      },
    ),
    "self.filter(r, r.path.type == 'Exact').size() <= 1",
  ),
  addresses: few(address),
  labels: ruled(mapOf(short, { maxProperties: 8 }), 'self.all(key, key.split("/")[0].size() < 5)'),
  memory: { ...intOrString, anyOf: [int, text], pattern: '^[0-9]+(Mi|Gi)?$' },
  bundle: { ...text, format: 'byte' },
})
const condition = object(
  { type: short, status: short, lastTransitionTime: { ...text, format: 'date-time' } },
  { required: ['type', 'status'] },
)
const pending = { type: 'Ready', status: 'Unknown', lastTransitionTime: '1970-01-01T00:00:00Z' }
const status = object({ conditions: keyedBy(['type'], condition) }, { default: { conditions: [pending] } })
const ready = '.status.conditions[?(@.type=="Ready")]'

const version = versionOf(spec, {
  schema: { openAPIV3Schema: object({ spec, status }, { required: ['spec'] }) },
  subresources: { status: {} },
  selectableFields: [{ jsonPath: '.spec.class' }],
  additionalPrinterColumns: [
    { name: 'Ready', type: 'string', jsonPath: `${ready}.status` },
    { name: 'Spaced', type: 'string', jsonPath: '.status.conditions[?(@.type == "Ready")].status', priority: 1 },
    { name: 'Address', type: 'string', jsonPath: '.spec.addresses[*].value' },
    { name: 'Team', type: 'string', jsonPath: '.metadata.labels.example\\.com/team' },
    { name: 'Quoted', type: 'string', jsonPath: ".metadata.labels['tier']" },
    { name: 'Memory', type: 'integer', jsonPath: '.spec.memory' },
  ],
})

async function defineRoutes(api: Api) {
  api.causesInAnyOrder()
  await api.define(crdOf(api.group, [version], { names: { plural: 'routes', kind: 'Route' } }))
  const metadata = { name: 'web', labels: { 'example.com/team': 'a', tier: 'b' } }
  return (spec?) => ({ apiVersion: `${api.group}/v1`, kind: 'Route', metadata, spec })
}

export default {
  async 'are checked'(api) {
    const route = await defineRoutes(api)
    for (const spec of [
      undefined,
      {},
      { parents: [{ name: 'a' }, { name: 'a', namespace: 'b' }], rules: null, memory: '1Gi', bundle: 'YQ==' },
      { parents: [{ name: 'a' }, { name: 'a', port: 80 }] },
      { parents: [{ port: 0 }], memory: '1G', bundle: '?' },
      { rules: [{ path: { value: 'a//b c' } }, { timeouts: { request: '1s', backend: '1m30s' } }] },
      { rules: [{ path: { type: 'Exact' } }, { path: { type: 'Exact' }, headers: [{ name: 'a' }, { name: 'a' }] }] },
      { addresses: [{ value: '::1' }, { type: 'Host', value: 'a' }] },
      { addresses: [{ value: 'a' }] },
      { labels: { 'example.com/a': 'b', constructor: 'c' } },
    ])
      await api.create(route(spec), { dryRun: 'All' })
  },

  async 'live under an applier and a controller'(api) {
    const route = await defineRoutes(api)
    const wanted = { class: 'a', memory: 5, parents: [{ name: 'a' }], addresses: [{ value: '::1' }, { value: '::2' }] }
    await api.apply(route(wanted))
    await api.table(route(), { includeObject: 'None' })
    const conditions = [{ type: 'Ready', status: 'True' }]
    await api.apply({ ...route(), status: { conditions } }, { sub: 'status', manager: 'controller' })
    await api.apply(route({ ...wanted, class: 'b' }))
    await api.apply(route({ class: 'a', rules: [{ headers: [{ name: 'a' }] }] }))
    await api.apply(route({ class: 'a' }))
    await api.patch(route(), 'merge', { status: null }, { sub: 'status' })
    await api.list(route(), { fieldSelector: 'spec.class=a' })
  },
} satisfies Cases
