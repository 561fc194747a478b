import { acceptAs, type Cases, differs } from '../api.js'
import { casesOf } from '../kind-cases.js'

const base64 = (text: string) => Buffer.from(text).toString('base64')
const annotated = (annotations) => ({ metadata: { annotations } })

const namespace = casesOf('v1', 'Namespace')
const otherNamespace = (api, fields = {}) => ({ ...fields, metadata: { name: `${api.namespace}-b` } })
const namespaces: Cases = {
  ...namespace.creates({
    defaults: (api) => otherNamespace(api),
    'finalizers of its own': (api) => otherNamespace(api, { spec: { finalizers: ['example.com/a'] } }),
    'bad finalizers': (api) => otherNamespace(api, { spec: { finalizers: ['a', 'b c'] } }),
    'a name with dots': { metadata: { name: 'a.b' } },
  }),
  ...namespace.changes({
    'the label and the finalizers stay': [
      otherNamespace,
      { metadata: { labels: { 'kubernetes.io/metadata.name': 'other', a: 'b' } }, spec: { finalizers: null } },
    ],
    'the phase follows deletion': [otherNamespace, { status: { phase: 'Terminating' } }],
  }),
  'Namespace: field selectors': async (api) => {
    for (const phase of ['Active', 'Terminating']) {
      const fieldSelector = `metadata.name=${api.namespace},status.phase=${phase}`
      await api.list({ apiVersion: 'v1', kind: 'Namespace' }, { fieldSelector })
    }
  },
}

const configMap = casesOf('v1', 'ConfigMap')
const configMaps: Cases = {
  ...configMap.creates({
    'text and bytes': { data: { 'a.b_C-1': 'x' }, binaryData: { b: base64('y') } },
    'a key with a space': { data: { 'a b': '' } },
    'a key that leaves its folder': { data: { '..': '' }, binaryData: { '..a': '' } },
    'a long key': { data: { ['k'.repeat(254)]: '' } },
    'a key in both maps': { data: { a: '' }, binaryData: { a: '' } },
    'too much data': { data: { a: 'é'.repeat(2 ** 19) }, binaryData: { b: base64('y') } },
  }),
  ...configMap.changes({
    immutable: [
      { immutable: true, data: { a: 'x' } },
      { metadata: { labels: { a: 'b' } } },
      { immutable: false, data: { a: 'y' }, binaryData: { b: '' } },
    ],
  }),
  'ConfigMap: verbs': configMap.verbs(),
}

const secret = casesOf('v1', 'Secret')
const typed = (type: string, stringData?) => ({ type: `kubernetes.io/${type}`, stringData })
const secrets: Cases = {
  ...secret.creates({
    'stringData wins over data': { data: { a: base64('old'), b: base64('kept') }, stringData: { a: 'né' } },
    'a bad key': { stringData: { 'a/b': 'x' } },
    'too much data': { stringData: { a: 'x'.repeat(2 ** 20 + 1) } },
    'a token without an account': typed('service-account-token'),
    'a token': { ...typed('service-account-token'), ...annotated({ 'kubernetes.io/service-account.name': 'a' }) },
    'dockercfg without its key': typed('dockercfg'),
    dockerconfigjson: typed('dockerconfigjson', { '.dockerconfigjson': '{"auths":{}}' }),
    'empty dockerconfigjson': typed('dockerconfigjson', { '.dockerconfigjson': '' }),
    'basic-auth with neither key': typed('basic-auth'),
    'basic-auth with one key': typed('basic-auth', { username: '' }),
    'ssh-auth with an empty key': typed('ssh-auth', { 'ssh-privatekey': '' }),
    'tls without keys': typed('tls'),
    'tls that is no PEM': typed('tls', { 'tls.crt': 'a', 'tls.key': 'b' }),
  }),
  ...secret.changes({
    'the type is fixed': [{}, { type: 'example.com/other' }],
    'stringData in a patch': [{ stringData: { a: 'x' } }, { stringData: { b: 'y' } }],
    immutable: [{ immutable: true }, { immutable: null, stringData: { a: 'y' } }],
  }),
  'Secret: applying stringData': async (api) => {
    await api.apply(secret.make(api, { stringData: { a: 'x', b: 'y' } }))
    await api.apply(secret.make(api, { stringData: { a: 'z' } }))
  },
  'Secret: malformed JSON is not quoted': differs(
    'secret-values',
    /message$/,
    secret.create(typed('dockerconfigjson', { '.dockerconfigjson': 'x' })),
  ),
  'Secret: field selectors': secret.select([{}, { type: 'a' }], ['type=Opaque', 'type!=Opaque', 'data=a']),
  'Secret: verbs': secret.verbs(),
}

const account = casesOf('v1', 'ServiceAccount')
const accounts: Cases = {
  ...account.creates({
    'secrets are named only': { secrets: [{ name: 'a', namespace: 'b' }], imagePullSecrets: [{ name: 'c' }] },
    'a deprecated annotation': annotated({ 'kubernetes.io/enforce-mountable-secrets': 'true' }),
  }),
  'ServiceAccount: verbs': account.verbs(),
}

const size = (storage) => ({ resources: { requests: { storage } } })
const claim = casesOf('v1', 'PersistentVolumeClaim', { spec: { accessModes: ['ReadWriteOnce'], ...size('1Gi') } })
const bound = {
  status: { phase: 'Bound', accessModes: ['ReadWriteMany', 'ReadWriteOnce'], capacity: { storage: '1Gi' } },
}
const classAnnotation = (name) => annotated({ 'volume.beta.kubernetes.io/storage-class': name })
const claims: Cases = {
  ...claim.creates({
    defaults: { status: { phase: 'Bound' } },
    'nothing asked for': { spec: { accessModes: [], resources: {} } },
    'bad modes': { spec: { accessModes: ['x', 'ReadWriteOncePod', 'ReadWriteOnce'], volumeMode: 'x' } },
    'no size': { spec: size('0') },
    'a fraction of a byte': { spec: size('1.0001') },
    'bad class names': { spec: { storageClassName: 'A', volumeAttributesClassName: 'B' } },
    'a bad selector': { spec: { selector: { matchExpressions: [{ key: 'a', operator: 'In' }] } } },
    'the class annotation': classAnnotation('fast'),
    'a data source is mirrored': { spec: { dataSource: { kind: 'PersistentVolumeClaim', name: 'a' } } },
    'a data source reference is mirrored': { spec: { dataSourceRef: { apiGroup: 'a.b', kind: 'C', name: 'd' } } },
    'an unknown data source is dropped': { spec: { dataSource: { apiGroup: 'a.b', kind: 'C', name: 'd' } } },
    'a source in another namespace is dropped': {
      spec: { dataSourceRef: { apiGroup: '', kind: 'PersistentVolumeClaim', name: 'a', namespace: 'b' } },
    },
    'sources that disagree': { spec: { dataSource: { kind: 'A' }, dataSourceRef: { apiGroup: 'B', name: 'c' } } },
  }),
  ...claim.changes({
    'the spec is fixed': [{}, { spec: size('2Gi') }, { spec: { volumeMode: 'Block' } }],
    'class and volume are set once': [
      {},
      { spec: { storageClassName: 'a', volumeName: 'v' } },
      { spec: { storageClassName: 'b' } },
      { spec: { volumeName: 'w' } },
    ],
    'a bound claim grows': [
      { spec: { volumeName: 'v' } },
      bound,
      { spec: size('3Gi') },
      { spec: size('2Gi') },
      { spec: size('1Gi') },
    ],
    'the class annotation is fixed': [classAnnotation('a'), classAnnotation('b'), { spec: { storageClassName: 'a' } }],
    'a negative capacity': [{}, { status: { capacity: { storage: '-1' } } }],
  }),
  'PersistentVolumeClaim: verbs': claim.verbs(),
}

const lease = casesOf('coordination.k8s.io/v1', 'Lease')
const leases: Cases = {
  ...lease.creates({
    held: {
      spec: { holderIdentity: 'a', renewTime: '2020-01-01T00:00:00.000001Z', strategy: 'x', preferredHolder: 'b' },
    },
    'bad numbers': { spec: { leaseDurationSeconds: 0, leaseTransitions: -1 } },
  }),
  'Lease: verbs': lease.verbs(),
}

const limitRange = casesOf('v1', 'LimitRange')
const limits = (...items) => ({ spec: { limits: items } })
const limitRanges: Cases = {
  ...limitRange.creates({
    defaults: limits({ type: 'Container', max: { cpu: 2 }, min: { memory: '1Mi' } }, { type: 'Pod', max: { cpu: 4 } }),
    'amounts out of order': limits({
      type: 'Container',
      min: { cpu: 3 },
      max: { cpu: 1 },
      default: { cpu: 2 },
      defaultRequest: { cpu: 2.5 },
      maxLimitRequestRatio: { cpu: 0.5 },
    }),
    'bad types': limits({ type: 'x', max: { y: 1 } }, { type: 'PersistentVolumeClaim' }, { type: 'x' }),
    'defaults for a Pod': limits({ type: 'Pod', default: { cpu: 1 }, defaultRequest: { cpu: 1 }, max: { storage: 1 } }),
    'an overcommitted device': limits({ type: 'Container', default: { 'a.b/c': 2 }, defaultRequest: { 'a.b/c': 1 } }),
  }),
  'LimitRange: verbs': limitRange.verbs(),
}

const quota = casesOf('v1', 'ResourceQuota')
const selecting = (...matchExpressions) => ({ spec: { scopeSelector: { matchExpressions } } })
const quotas: Cases = {
  // Amounts and usage are dry runs, because the hub keeps a quota's status and the reference has no controller for it.
  'ResourceQuota: amounts': differs('quota-counts', /^warnings/, (api) => {
    const hard = { cpu: '0.5', 'count/jobs.batch': 3, 'requests.a.b/c': 0.5 }
    return api.create(quota.make(api, { spec: { hard } }), { dryRun: 'All' })
  }),
  async 'ResourceQuota: usage'(api) {
    const created = await api.create(quota.make(api))
    const status = { hard: { pods: 3, cpu: 1, 'limits.cpu': 2 }, used: { pods: 1 } }
    for (const accept of ['application/json', acceptAs('Table')])
      await api.patch(created, 'merge', { status }, { sub: 'status', dryRun: 'All', headers: { accept } })
  },
  ...quota.creates({
    'conflicting scopes': { spec: { scopes: ['x', 'BestEffort', 'NotBestEffort'] } },
    'a resource outside its scope': { spec: { hard: { cpu: 1 }, scopes: ['BestEffort'] } },
    'a priority scope': selecting({ scopeName: 'PriorityClass', operator: 'In', values: ['a'] }),
    'an unknown scope': selecting({ scopeName: 'x', operator: 'y' }),
    'bad operators': selecting(
      { scopeName: 'Terminating', operator: 'In' },
      { scopeName: 'NotTerminating', operator: 'Exists', values: ['a'] },
    ),
  }),
  'ResourceQuota: bad amounts': quota.unordered({ spec: { hard: { x: 1, pods: 1.5, storage: -1, 'a/b': 0.5 } } }),
  ...quota.changes({
    'scopes are fixed': [{}, { spec: { scopes: ['BestEffort'] } }],
  }),
  'ResourceQuota: verbs': quota.verbs(),
}

export default {
  ...namespaces,
  ...configMaps,
  ...secrets,
  ...accounts,
  ...claims,
  ...leases,
  ...limitRanges,
  ...quotas,
}
