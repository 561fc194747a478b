import { differs, type Cases } from '../api.js'
import {
  configMap,
  defineWidgets,
  deployment,
  partialDeployment,
  refusal,
  scale,
  service,
  widgetDefinition,
} from '../subjects.js'

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration'
const named = (names) => [...names].map((name) => ({ name }))
const main = (more) => ({ containers: [{ name: 'main', image: 'web:1', ...more }] })
const inMain = (more) => partialDeployment({ template: { spec: { containers: [{ name: 'main', ...more }] } } })

/** Each step is a manager, what it applies, and any options. */
const applies =
  (...steps) =>
  async (api) => {
    api.causesInAnyOrder()
    for (const [manager, object, options] of steps) await api.apply(object, { manager, ...options })
  }

/** The same with the spec of a Widget. */
const appliesSpecs =
  (...steps) =>
  async (api) => {
    const widget = await defineWidgets(api)
    await applies(
      ...steps.map(([manager, spec, { version, ...options } = {}]) => [manager, widget(spec, { version }), options]),
    )(api)
  }

const refusesEach =
  (...objects) =>
  async (api) => {
    for (const object of objects) await refusal(api, api.unchecked.apply(object))
  }

const force = { force: true }

async function applyScale(api, target, manager, replicas, options?) {
  await api.patch(target, 'apply', scale(replicas), { sub: 'scale', manager, ...options })
  await api.get(target)
}

export default {
  'creates, and then changes nothing': applies(['one', deployment()], ['one', deployment()]),
  'a dry run creates nothing': applies(
    ['one', configMap({ a: '1' }), { dryRun: 'All' }],
    ['two', configMap({ a: '2' })],
  ),
  'an empty configuration owns nothing': applies(
    ['one', configMap()],
    ['one', configMap({ a: '1' })],
    ['one', configMap()],
  ),
  'empty and null values': applies(
    ['one', configMap({}, { labels: null, finalizers: [] })],
    ['one', configMap({ a: '' })],
    ['two', configMap(null)],
    ['one', configMap({ a: null })],
  ),
  'one conflict': applies(
    ['one', configMap({ a: '1' })],
    ['two', configMap({ a: '2' })],
    ['two', configMap({ a: '2' }), force],
  ),
  'conflicts with several managers': applies(
    ['one', configMap({ a: '1', b: '1' })],
    ['two', configMap({ b: '1', c: '1' })],
    ['three', configMap({ a: '2', b: '2', c: '2' })],
  ),
  'a shared field stays until its last owner drops it': applies(
    ['one', configMap({ a: '1' })],
    ['two', configMap({ a: '1' })],
    ['one', configMap()],
    ['two', configMap()],
  ),
  'a dropped field gets its default back': applies(
    ['one', deployment({}, { replicas: 3, strategy: { type: 'Recreate' } })],
    ['one', deployment()],
  ),
  'a dropped item takes its defaults along': applies(
    ['one', deployment(main({ ports: [{ containerPort: 80 }], readinessProbe: { tcpSocket: { port: 80 } } }))],
    ['one', deployment()],
  ),
  'managers share a list of containers': applies(
    ['one', deployment()],
    ['two', partialDeployment({ template: { spec: { containers: [{ name: 'side', image: 'side:1' }] } } })],
    ['two', inMain({ image: 'web:2' })],
    ['two', partialDeployment()],
  ),
  'items keep their order': applies(
    ['one', deployment(main({ env: named('ABCD') }))],
    ['two', inMain({ env: named('XC') })],
    ['two', inMain({ env: named('DYA') })],
    ['one', deployment(main({ env: named('CB') }))],
  ),
  'an atomic list conflicts as a whole': applies(
    ['one', deployment(main({ args: ['a'] }))],
    ['two', inMain({ args: ['a', 'b'] })],
  ),
  'an atomic map conflicts as a whole': applies(
    ['one', service({ selector: { a: '1' }, ports: [{ port: 80 }] })],
    ['two', service({ selector: { b: '1' } })],
    ['two', service({ selector: { b: '1' } }), force],
  ),
  'a key has a default': applies(
    ['one', service({ ports: [{ name: 'tcp', port: 53 }] })],
    ['two', service({ ports: [{ name: 'udp', port: 53, protocol: 'UDP' }] })],
    ['two', service({ ports: [{ name: 'dns', port: 53, protocol: 'TCP' }] })],
  ),
  'finalizers are a set': applies(
    ['one', configMap({}, { finalizers: ['x.io/a'] })],
    ['two', configMap({}, { finalizers: ['x.io/b', 'x.io/a'] })],
    ['two', configMap()],
    ['one', configMap()],
  ),
  'a quantity that is written another way': applies(
    ...['one', 'one', 'two'].map((manager) => [manager, deployment(main({ resources: { limits: { cpu: 0.5 } } }))]),
  ),
  'zero values': applies(
    ['one', deployment({ hostNetwork: false }, { replicas: 0, paused: false })],
    ['two', partialDeployment({ paused: false })],
    ['two', partialDeployment({ replicas: 1 })],
  ),
  'a null timestamp, as generated manifests have': applies(
    ...['one', 'one'].map((manager) => [
      manager,
      { ...deployment(), metadata: { name: 'web', creationTimestamp: null }, status: {} },
    ]),
  ),
  stringData: applies(
    ...[{ a: '1' }, { a: '1' }, { b: '2' }].map((stringData) => [
      'one',
      { ...configMap(), kind: 'Secret', stringData },
    ]),
  ),
  'a raw extension is atomic': applies([
    'one',
    { ...partialDeployment(), kind: 'ControllerRevision', revision: 1, data: { a: { b: 1 } } },
  ]),
  'keys that Go escapes': applies(
    ['one', deployment(main({ env: named(['a<b&c']) }))],
    ['two', inMain({ env: [{ name: 'a<b&c', value: '1' }] })],
  ),
  'keys that JavaScript objects inherit': applies(
    ['one', configMap(JSON.parse('{"__proto__":"1","constructor":"2"}'))],
    ['one', configMap({ constructor: '3' })],
  ),
  'an invalid result': applies(['one', deployment({}, { replicas: -1 })]),
  'a stale resourceVersion': applies(['one', configMap()], ['one', configMap({ a: '1' }, { resourceVersion: '1' })]),
  'a uid, for an absent object': applies(['one', configMap({}, { uid: 'gone' })]),
  'a resourceVersion, for an absent object': applies(['one', configMap({}, { resourceVersion: '1' })]),
  'managedFields in the configuration': applies(['one', configMap({}, { managedFields: [{ manager: 'x' }] })]),
  'no manager': applies([undefined, configMap()]),
  'an absent object has no status to apply': applies(['one', deployment(), { sub: 'status' }]),
  'status and spec have endpoints of their own': applies(
    ['one', { ...deployment(), status: { replicas: 1 } }],
    [
      'two',
      { ...partialDeployment({ replicas: 5 }), status: { replicas: 2, conditions: [{ type: 'A', status: 'True' }] } },
      { sub: 'status' },
    ],
    ['one', { ...partialDeployment(), status: { replicas: 3 } }, { sub: 'status' }],
    ['two', partialDeployment(), { sub: 'status' }],
  ),

  'fields that are not declared': refusesEach(deployment({ bogus: 1 }), deployment(main({ bogus: 1 })), {
    ...configMap(),
    bogus: 1,
  }),
  'scalars of the wrong type': refusesEach(
    deployment({}, { replicas: '1' }),
    deployment({}, { paused: 'yes' }),
    configMap({ a: 1 }),
    configMap({ a: true }),
  ),
  'containers of the wrong type': refusesEach(
    deployment({ containers: { a: 1 } }),
    configMap(['a']),
    configMap({ a: { b: 'c' } }),
    deployment(main({ args: [1] })),
  ),
  'duplicate keys': refusesEach(
    deployment(main({ env: named('AA') })),
    configMap({}, { finalizers: ['x.io/a', 'x.io/a'] }),
    service({ ports: [{ port: 1 }, { port: 1, protocol: 'TCP' }] }),
  ),
  'items without keys': refusesEach(
    deployment(main({ env: [null] })),
    deployment(main({ env: ['A'] })),
    deployment({}, { template: { metadata: { finalizers: [null] } } }),
  ),
  async 'another kind, version or name'(api) {
    for (const changes of [
      { kind: 'Secret' },
      { apiVersion: 'v2' },
      { kind: undefined },
      { apiVersion: undefined },
      { metadata: { name: 'other' } },
      { metadata: undefined },
    ]) {
      await api.patch(configMap(), 'apply', { ...configMap(), ...changes }, { manager: 'one' })
    }
  },
  async 'a YAML configuration'(api) {
    await api.patch(
      configMap(),
      'apply',
      'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata:\n  a: "1"\n',
      { manager: 'one' },
    )
  },
  async 'force belongs to apply alone'(api) {
    await api.quiet.create(configMap())
    await api.patch(configMap(), 'merge', {}, force)
  },

  async 'an update takes fields from an applier'(api) {
    await api.apply(configMap({ a: '1', b: '1' }))
    await api.update(configMap({ a: '2' }), { manager: 'editor' })
    await api.apply(configMap({ a: '1', b: '1' }))
  },
  async 'one manager as updater and as applier'(api) {
    await api.create(configMap({ a: '1' }), { manager: 'applier' })
    await api.apply(configMap({ a: '2' }))
    await api.apply(configMap({ a: '1' }))
    await api.apply(configMap())
  },
  async 'duplicates that an update made'(api) {
    await api.create(deployment(main({ env: named('ABA') })))
    await api.update(deployment(main({ env: [...named('AB'), { name: 'A', value: '1' }] })), { manager: 'editor' })
    await api.apply(inMain({ env: named('C') }))
    await api.apply(inMain({ env: named('A') }))
    await api.apply(inMain({ env: named('A') }), force)
  },
  async 'cleared managedFields stay so until an apply'(api) {
    await api.create(deployment())
    await api.patch(deployment(), 'merge', { metadata: { managedFields: [{}] } })
    await api.patch(deployment(), 'merge', { spec: { replicas: 2 } })
    await api.apply(partialDeployment({ replicas: 3 }))
    await api.apply(partialDeployment({ paused: true }))
  },
  async 'managedFields may be rewritten'(api) {
    const { metadata } = await api.create(configMap({ a: '1' }))
    const [entry] = metadata.managedFields
    for (const changes of [
      { manager: 'applier', operation: 'Apply' },
      { operation: 'Other' },
      { fieldsV1: { bogus: {} } },
      { apiVersion: 'v9' },
      { manager: 'a\nb\tc' },
      { manager: 'é'.repeat(65) },
      { subresource: 's'.repeat(257) },
    ]) {
      await api.patch(configMap(), 'merge', { metadata: { managedFields: [{ ...entry, ...changes }] } })
    }
  },
  async 'a manager is made of any user agent'(api) {
    await api.quiet.create(configMap())
    for (const [i, agent] of ['my\ttool/1.0', 'x'.repeat(200)].entries())
      await api.patch(configMap(), 'merge', { data: { [`k${i}`]: '1' } }, { headers: { 'user-agent': agent } })
  },
  async 'an empty list of managedFields'(api) {
    await api.create(configMap({ a: '1' }))
    await api.update(configMap({ a: '1' }, { managedFields: [] }))
  },
  async 'the oldest updaters are folded together'(api) {
    await api.quiet.create(configMap({ a: '1' }), { manager: 'a' })
    for (const manager of 'bcdefghijkl')
      await api.quiet.patch(configMap(), 'merge', { data: { [manager]: '1' } }, { manager })
    await api.get(configMap())
  },
  async 'kubectl takes over from client-side apply'(api) {
    const annotations = { [LAST_APPLIED]: JSON.stringify(configMap({ a: '1', b: '1' })) }
    await api.create(configMap({ a: '1', b: '1' }, { annotations }), { manager: 'kubectl-client-side-apply' })
    await api.patch(configMap(), 'merge', { data: { b: 'edited' } }, { manager: 'editor' })
    await api.apply(configMap({ a: '2' }), { manager: 'helm' })
    await api.apply(configMap({ a: '2', b: '2' }), { manager: 'kubectl' })
    await api.apply(configMap({ a: '<2>' }), { manager: 'kubectl' })
  },
  async 'managers in two versions of a built-in kind'(api) {
    const autoscaler = (version, spec) => ({
      apiVersion: `autoscaling/${version}`,
      kind: 'HorizontalPodAutoscaler',
      metadata: { name: 'web' },
      spec,
    })
    const base = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxReplicas: 3 }
    const metrics = [
      { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 70 } } },
    ]
    await api.apply(autoscaler('v1', { ...base, targetCPUUtilizationPercentage: 50 }), { manager: 'old' })
    await api.apply(autoscaler('v2', { metrics }), { manager: 'new' })
    await api.apply(autoscaler('v2', { metrics, minReplicas: 2 }), { manager: 'new', ...force })
    await api.apply(autoscaler('v2', base), { manager: 'old' })
    await api.apply(autoscaler('v1', { targetCPUUtilizationPercentage: 70 }), { manager: 'new' })
  },

  async 'an autoscaler takes replicas from an applier'(api) {
    await api.apply(deployment({}, { replicas: 2 }))
    await api.patch(deployment(), 'merge', { spec: { replicas: 3 } }, { sub: 'scale', manager: 'autoscaler' })
    await api.apply(deployment({}, { replicas: 2 }))
    await api.apply(deployment())
  },
  async 'scale conflicts with an applier'(api) {
    await api.apply(deployment({}, { replicas: 2 }))
    await applyScale(api, deployment(), 'autoscaler', 3)
    await applyScale(api, deployment(), 'autoscaler', 2)
    await applyScale(api, deployment(), 'autoscaler', 3, force)
    await applyScale(api, deployment(), 'other', 4)
  },
  async 'scale conflicts with an updater'(api) {
    await api.create(deployment())
    await applyScale(api, deployment(), 'autoscaler', 3)
    await applyScale(api, deployment(), 'autoscaler', 0, force)
  },
  async 'scale when nobody owns replicas'(api) {
    await api.apply(deployment())
    await api.patch(deployment(), 'merge', { spec: { replicas: 2 } }, { sub: 'scale', manager: 'editor' })
    await applyScale(api, deployment(), 'autoscaler', 3)
    await applyScale(api, deployment(), 'autoscaler', 2)
  },
  'scale to the same count': differs('scale-no-op', /^body\.metadata\.(managedFields|resourceVersion)/, async (api) => {
    await api.create(deployment())
    await api.patch(deployment(), 'merge', { spec: { replicas: 1 } }, { sub: 'scale' })
    await api.get(deployment())
  }),
  async 'scale without replicas'(api) {
    await api.apply(deployment({}, { replicas: 2 }))
    await applyScale(api, deployment(), 'autoscaler', undefined)
  },

  'custom: every type of field': appliesSpecs(
    [
      'one',
      {
        color: 'red',
        note: null,
        args: ['a'],
        tags: ['a'],
        ports: [{ port: 1 }],
        options: {},
        limits: { a: 1 },
        selector: { a: 'b' },
      },
    ],
    ['one', {}],
  ),
  'custom: sets and keyed lists': appliesSpecs(
    ['one', { tags: ['a', 'b'], ports: [{ port: 1, name: 'a' }] }],
    ['two', { tags: ['c', 'a'], ports: [{ port: 1, protocol: 'UDP' }, { port: 1 }] }],
    ['one', { color: 'red' }],
  ),
  'custom: atomic fields': appliesSpecs(
    ['one', { args: ['a'], selector: { a: '1' } }],
    ['two', { args: [], selector: {} }],
    ['two', { args: [], selector: {} }, force],
  ),
  'custom: a struct goes with its last field': appliesSpecs(
    ['one', { options: { a: '1', inner: { c: '1' } } }],
    ['two', { options: { b: '1' } }],
    ['one', { color: 'red' }],
    ['two', { enabled: true }],
  ),
  'custom: a struct is emptied': differs(
    'apply-empties-map',
    /^code$/,
    appliesSpecs(
      ['one', { options: { a: '1' }, limits: { a: 1 }, tags: ['a'] }],
      ['one', { options: {}, limits: {}, tags: [] }],
    ),
  ),
  'custom: an apply of scale': differs('apply-custom-scale', /^code$/, async (api) => {
    const widget = await defineWidgets(api)
    await api.apply(widget({ replicas: 1 }))
    await api.patch(widget(), 'apply', scale(2), { sub: 'scale', manager: 'autoscaler', ...force })
  }),
  'custom: a default has no owner': appliesSpecs(['one', {}], ['two', { mode: 'slow' }], ['two', { color: 'red' }]),
  'custom: unknown fields that are preserved': appliesSpecs(
    ['one', { extra: { a: { b: 1, list: [{ c: 1 }] } } }],
    ['two', { extra: { a: { d: 1 } } }],
    ['two', { extra: { a: { list: [] } } }],
    ['one', {}],
  ),
  'custom: a value changes its type': appliesSpecs(
    ['one', { anything: { a: 1 } }],
    ['two', { anything: 'text' }],
    ['two', { anything: 'text' }, force],
    ['one', { anything: { b: 1 } }],
    ['one', { anything: [1] }, force],
  ),
  'custom: an embedded resource': appliesSpecs(
    ['one', { template: configMap({ a: '1' }, { finalizers: ['x.io/a'] }) }],
    ['two', { template: { metadata: { finalizers: ['x.io/b'] } } }],
  ),
  'custom: managers in two versions': appliesSpecs(
    ['one', { color: 'red', replicas: 1 }],
    ['two', { color: 'blue' }, { version: 'v2' }],
    ['one', { color: 'red' }, { version: 'v2' }],
  ),
  async 'custom: configurations that do not fit'(api) {
    const widget = await defineWidgets(api)
    await refusesEach(
      widget({ bogus: 1 }),
      widget({ tags: ['a', 'a'] }),
      widget({ limits: { a: 'x' } }),
      widget({}, { metadata: { name: 'web', bogus: 1 } }),
    )(api)
  },
  async 'an item that lacks a key'(api) {
    const widget = await defineWidgets(api)
    await api.apply(deployment(main({ env: [{ value: '1' }] })))
    await api.apply(widget({ ports: [{ name: 'a' }] }))
    await api.apply(deployment({ imagePullSecrets: [{}], hostAliases: [{ hostnames: ['a'] }] }))
    await refusal(api, api.unchecked.apply(deployment({ hostAliases: [{}], volumes: [{}, {}] })))
  },
  async 'custom: an updater has an entry for each version'(api) {
    const widget = await defineWidgets(api)
    await api.create(widget({ color: 'red' }))
    await api.patch(widget({}, { version: 'v2' }), 'merge', { spec: { replicas: 1 } })
    await api.apply(widget({ replicas: 2 }))
  },
  async 'custom: status and scale'(api) {
    const widget = await defineWidgets(api)
    const status = (type) => ({ status: { conditions: [{ type, status: 'True' }] } })
    await api.apply(widget({ replicas: 1 }, status('A')))
    await api.apply(widget({ replicas: 9 }, status('B')), { sub: 'status', manager: 'one' })
    await api.apply(widget(undefined, status('C')), { sub: 'status', manager: 'two' })
    await applyScale(api, widget(), 'autoscaler', 2)
  },
  async 'custom: the definition changes under its owners'(api) {
    const widget = await defineWidgets(api)
    await api.apply(widget({ limits: { a: 1 } }), { manager: 'one' })
    await api.apply(widget({ color: 'red' }, { version: 'v2' }), { manager: 'two' })
    const limits = { type: 'object', additionalProperties: { type: 'integer' }, 'x-kubernetes-map-type': 'atomic' }
    const changed = widgetDefinition(api.group, { specChanges: { limits, size: { type: 'integer' } } })
    await api.quiet.patch(changed, 'merge', changed)
    await api.until('the new schema', () => api.quiet.apply(widget({ size: 1 }), { dryRun: 'All' }))
    await api.apply(widget({ limits: { b: 1 } }))
    await api.apply(widget({ size: 1 }))
  },
} satisfies Cases
