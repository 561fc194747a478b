import { differs, type Cases } from '../api.js'
import { configMap, defineWidgets, deployment, refusal, scale, service } from '../subjects.js'

const op = (name, path, value?) => ({ op: name, path, value })
const named = (names) => [...names].map((name) => ({ name }))
const inPod = (spec) => ({ spec: { template: { spec } } })
const inMain = (container) => inPod({ containers: [{ name: 'main', ...container }] })
const env = '/spec/template/spec/containers/0/env'

function web() {
  const main = { name: 'main', image: 'web:1', args: ['a'], env: named('ABCD'), ports: [{ containerPort: 80 }] }
  const object = deployment({ containers: [main], nodeSelector: { a: '1' }, volumes: [{ name: 'v', emptyDir: {} }] })
  return { ...object, metadata: { name: 'web', labels: { a: '1' }, finalizers: ['x.io/a', 'x.io/b'] } }
}

/** Tries each patch on the same Deployment. */
const tryEach =
  (type, ...patches) =>
  async (api) => {
    await api.quiet.create(web())
    for (const patch of patches) await api.patch(web(), type, patch, { manager: 'patcher', dryRun: 'All' })
  }

const refusesEach =
  (type, ...patches) =>
  async (api) => {
    await api.quiet.create(web())
    for (const patch of patches) await refusal(api, api.unchecked.patch(web(), type, patch))
  }

export default {
  'JSON patch adds': tryEach(
    'json',
    [op('add', '/metadata/labels/x.io~1b', '2')],
    [op('add', `${env}/1`, { name: 'X' })],
    [op('add', `${env}/-`, { name: 'X' })],
  ),
  'JSON patch removes': tryEach(
    'json',
    [op('remove', `${env}/1`)],
    [op('remove', '/metadata/labels')],
    [op('remove', '/metadata/labels/b')],
  ),
  'JSON patch replaces, even a missing member': tryEach(
    'json',
    [op('replace', '/spec/replicas', 3)],
    [op('replace', '/spec/paused', true)],
    [op('replace', `${env}/9`, {})],
  ),
  'JSON patch moves and copies': tryEach(
    'json',
    [{ op: 'move', from: `${env}/0`, path: `${env}/2` }],
    [{ op: 'copy', from: '/metadata/labels', path: '/metadata/annotations' }],
    [{ op: 'copy', from: '/metadata/absent', path: '/metadata/annotations' }],
    [{ op: 'move', from: '/metadata/absent', path: '/metadata/annotations' }],
  ),
  'JSON patch tests': tryEach(
    'json',
    [op('test', '/spec/replicas', 1)],
    [op('test', '/spec/replicas', 2)],
    [op('test', '/spec/paused', null)],
    [op('test', '/spec/no/such', null)],
  ),
  'JSON patch counts from the end of a list': tryEach(
    'json',
    [op('add', `${env}/-1`, { name: 'X' })],
    [op('remove', `${env}/-1`)],
    [op('replace', `${env}/-2/name`, 'X')],
    [op('remove', `${env}/-9`)],
  ),
  'JSON patch on the whole object': tryEach(
    'json',
    [op('replace', '', deployment())],
    [op('add', '', deployment())],
    [op('remove', '')],
  ),
  'JSON patch with odd operations': tryEach(
    'json',
    [],
    [op('frob', '/spec')],
    [{ op: 'remove' }],
    [op('add', 'spec', 1)],
    [op('add', '/metadata/labels/b')],
  ),
  'JSON patch that is malformed': tryEach('json', {}, [1], [op('add', 1, 1)]),
  'JSON patch with too many operations': tryEach('json', Array(10_001).fill(op('test', '/a', null))),
  'JSON patch that doubles and doubles': tryEach('json', Array(40).fill({ op: 'copy', from: env, path: `${env}/-` })),

  'merge patch sets and deletes': tryEach(
    'merge',
    { metadata: { labels: { a: null, b: '2' } }, spec: { replicas: 2 } },
    { spec: { strategy: null } },
    {},
  ),
  'merge patch replaces lists': tryEach('merge', inMain({ image: 'web:2' }), { metadata: { finalizers: [] } }),
  'merge patch that is no object': tryEach('merge', [], '1', 'null'),
  'merge patch with an unknown field': tryEach('merge', { spec: { bogus: 1 } }),
  'merge patch on metadata that the server sets': tryEach(
    'merge',
    { metadata: { creationTimestamp: null, generation: 7 } },
    { metadata: { resourceVersion: '1' } },
    { metadata: { resourceVersion: null } },
  ),
  'merge patch on the name or namespace': tryEach(
    'merge',
    { metadata: { name: 'other' } },
    { metadata: { namespace: 'other' } },
  ),
  'merge patch that makes the object invalid': tryEach('merge', { spec: { replicas: -1 } }),
  'merge patch leaves status alone': tryEach('merge', { status: { replicas: 3 } }),

  'strategic merge by key': tryEach(
    'strategic',
    inMain({ image: 'web:2', args: ['b'], env: [{ name: 'B', value: '1' }] }),
    inMain({ ports: [{ containerPort: 80, name: 'http' }, { containerPort: 81 }] }),
  ),
  'strategic merge orders new and moved items': tryEach(
    'strategic',
    ...['X', 'CX', 'XC', 'DA', 'CXBY'].map((names) => inMain({ env: named(names) })),
  ),
  'strategic merge with one key twice': tryEach(
    'strategic',
    inMain({
      env: [
        { name: 'X', value: '1' },
        { name: 'X', value: '2' },
      ],
    }),
  ),
  'strategic merge of a list of scalars': tryEach(
    'strategic',
    { metadata: { finalizers: ['x.io/c', 'x.io/b'] } },
    { metadata: { finalizers: [] } },
    { metadata: { finalizers: null } },
  ),
  'strategic merge deletes an item': tryEach(
    'strategic',
    inMain({
      env: [
        { name: 'B', $patch: 'delete' },
        { name: 'Z', $patch: 'delete' },
      ],
    }),
    inMain({
      env: [
        { name: 'B', $patch: 'delete' },
        { name: 'B', value: '1' },
      ],
    }),
  ),
  'strategic merge replaces a list': tryEach(
    'strategic',
    inMain({ env: [{ $patch: 'replace' }, ...named('XA')] }),
    inMain({ env: [{ $patch: 'replace' }] }),
  ),
  'strategic merge replaces or deletes a map': tryEach(
    'strategic',
    inPod({ nodeSelector: { $patch: 'replace', b: '2' } }),
    inPod({ nodeSelector: { $patch: 'delete' } }),
  ),
  'strategic merge has directives for absent fields': tryEach(
    'strategic',
    inPod({ affinity: { $patch: 'delete' }, initContainers: [{ name: 'x', $patch: 'delete' }] }),
    { metadata: { annotations: { a: null, b: '1' } } },
  ),
  'strategic merge retains keys': tryEach(
    'strategic',
    { spec: { strategy: { $retainKeys: ['type'], type: 'Recreate' } } },
    inPod({ volumes: [{ $retainKeys: ['name', 'secret'], name: 'v', secret: { secretName: 's' } }] }),
  ),
  'strategic merge deletes from a list of scalars': tryEach(
    'strategic',
    { metadata: { '$deleteFromPrimitiveList/finalizers': ['x.io/a', 'x.io/z'] } },
    inMain({ '$deleteFromPrimitiveList/args': ['a'] }),
  ),
  'strategic merge sets the order': tryEach(
    'strategic',
    inMain({ '$setElementOrder/env': named('DCBA') }),
    inMain({ '$setElementOrder/env': named('CXA'), env: named('X') }),
    inMain({ '$setElementOrder/env': named('XB'), env: [{ name: 'X' }, { name: 'A', $patch: 'delete' }] }),
    { metadata: { '$setElementOrder/finalizers': ['x.io/b', 'x.io/c', 'x.io/a'], finalizers: ['x.io/c'] } },
  ),
  'strategic merge with malformed directives': tryEach(
    'strategic',
    { spec: { $retainKeys: 'a' } },
    { spec: { $retainKeys: [], paused: true } },
    { spec: { $setElementOrderx: [] } },
    { spec: { $deleteFromPrimitiveListx: [] } },
    [],
  ),
  'strategic merge that makes no sense': refusesEach(
    'strategic',
    inMain({ env: [{ value: '1' }] }),
    inMain({ env: [{ $patch: 'merge' }] }),
    { spec: { $patch: 'shred' } },
    inMain({ '$setElementOrder/env': named('AB'), env: named('BA') }),
    inMain({ '$setElementOrder/env': 'A' }),
    { metadata: { finalizers: [1] } },
  ),
  'a patch that makes no sense is the fault of the client': differs(
    'bad-patch-is-400',
    /^code$/,
    tryEach('strategic', { spec: { $patch: 'shred' } }),
  ),

  async 'a patch whose result cannot be read'(api) {
    await api.quiet.create(web())
    const patches = [
      ['merge', { spec: { replicas: 'x' } }],
      ['json', [op('add', '/spec/replicas', 'x')]],
      ['merge', { spec: { bogus: 1 } }],
      ['strategic', { spec: { bogus: 1 } }],
    ] as const
    for (const [type, patch] of patches) {
      const { code, message } = await api.unchecked.patch(web(), type, patch, { fieldValidation: 'Strict' })
      // A hub quotes the patch, where kube-apiserver quotes the whole result.
      api.record(type, [code, message.replace(/Invalid value: "(\\.|[^"\\])*"/, '')])
    }
  },
  async 'a patch on the uid'(api) {
    await api.quiet.create(web())
    const { code, message } = await api.unchecked.patch(web(), 'merge', { metadata: { uid: 'other' } })
    api.record('refusal', [code, message])
  },
  async 'a patch of an absent object'(api) {
    await api.patch(configMap(), 'merge', {})
    await api.patch(configMap(), 'json', [])
  },
  async 'a patch that changes nothing'(api) {
    await api.create(configMap({ a: '1' }))
    await api.patch(configMap(), 'strategic', { data: { a: '1', b: null } }, { manager: 'patcher' })
  },
  async 'a patch with keys that JavaScript objects inherit'(api) {
    await api.create(configMap({ a: '1' }))
    await api.patch(configMap(), 'merge', '{"data":{"__proto__":"1"}}')
    await api.patch(configMap(), 'strategic', { data: { constructor: '2' } })
    await api.patch(configMap(), 'json', [op('remove', '/data/__proto__'), op('test', '/data/toString', null)])
  },
  async 'Service ports merge by number alone'(api) {
    await api.create(
      service({
        ports: [
          { name: 'tcp', port: 53 },
          { name: 'udp', port: 53, protocol: 'UDP' },
        ],
      }),
    )
    await api.patch(service(), 'strategic', { spec: { ports: [{ port: 53, targetPort: 5353 }] } })
  },
  async 'patches of status'(api) {
    await api.quiet.create(web())
    const options = { sub: 'status', manager: 'controller' }
    const conditions = (type) => ({ conditions: [{ type, status: 'True' }] })
    await api.patch(web(), 'merge', { spec: { replicas: 9 }, status: conditions('A') }, options)
    await api.patch(web(), 'strategic', { status: conditions('B') }, options)
    await api.patch(web(), 'json', [op('remove', '/status/conditions/0')], options)
  },
  async 'a patch of status may set annotations but not labels'(api) {
    await api.quiet.create(web())
    await api.patch(web(), 'merge', { metadata: { labels: { b: '1' }, annotations: { b: '1' } } }, { sub: 'status' })
  },
  async 'patches of scale'(api) {
    await api.quiet.create(web())
    const patches = {
      merge: { spec: { replicas: 2 } },
      strategic: { spec: { replicas: 0 } },
      json: [op('add', '/spec/replicas', 4)],
    }
    for (const [type, patch] of Object.entries(patches)) {
      await api.patch(web(), type, patch, { sub: 'scale', manager: type })
      await api.get(web())
    }
    await api.patch(web(), 'merge', { spec: { replicas: -1 } }, { sub: 'scale' })
  },
  async 'an update of scale'(api) {
    await api.quiet.create(web())
    for (const replicas of [2, 3]) {
      await api.raw('PUT', api.path(web()), scale(replicas), { sub: 'scale', manager: 'autoscaler' })
      await api.get(web())
    }
  },
  async 'patches of a custom resource'(api) {
    const widget = await defineWidgets(api)
    await api.create(widget({ color: 'red', tags: ['a'], extra: { a: { b: 1 } } }))
    await api.patch(widget(), 'merge', { spec: { mode: null, extra: { a: { b: null }, list: [{ x: null }, null] } } })
    await api.patch(widget(), 'merge', { spec: { extra: { a: [{ x: null }] } } })
    await api.patch(widget(), 'json', [op('add', '/spec/tags/0', 'b'), op('add', '/spec/note', null)])
    await api.patch(widget(), 'merge', { spec: { bogus: 1 } })
    await api.patch(widget(), 'strategic', {})
  },
  async 'patches of the subresources of a custom resource'(api) {
    const widget = await defineWidgets(api)
    await api.create(widget({ replicas: 1 }))
    await api.patch(widget(), 'merge', { metadata: { labels: { a: '1' } }, status: { replicas: 1 } }, { sub: 'status' })
    await api.patch(widget(), 'merge', { spec: { replicas: 2 } }, { sub: 'scale', manager: 'autoscaler' })
    await api.get(widget())
  },
} satisfies Cases
