import { type Cases, differs } from '../api.js'
import { casesOf } from '../kind-cases.js'

const RBAC = 'rbac.authorization.k8s.io/v1'
const reading = { apiGroups: [''], resources: ['pods'], verbs: ['get'] }
const role = casesOf(RBAC, 'Role')
const clusterRole = casesOf(RBAC, 'ClusterRole')
const roleRef = { kind: 'ClusterRole', name: 'view' }
const binding = casesOf(RBAC, 'RoleBinding', { roleRef })
const clusterBinding = casesOf(RBAC, 'ClusterRoleBinding', { roleRef })

const rbac: Cases = {
  ...role.creates({
    'a name with colons': { metadata: { name: 'system:Reader' }, rules: [reading] },
    'bad rules': { rules: [{}, { ...reading, nonResourceURLs: ['/'] }] },
  }),
  'Role: verbs': role.verbs(),
  ...clusterRole.creates({
    URLs: { rules: [{ nonResourceURLs: ['/healthz'], verbs: ['get'] }] },
    'aggregation of nothing': { aggregationRule: {} },
    'a bad aggregation': { aggregationRule: { clusterRoleSelectors: [{ matchLabels: { a: '-' } }] } },
  }),
  ...binding.creates({
    subjects: {
      subjects: [
        { kind: 'User', name: 'a' },
        { kind: 'User', name: 'b' },
        { kind: 'Group', name: 'c' },
        { kind: 'ServiceAccount', name: 'd' },
      ],
    },
    'a bad role': { roleRef: { apiGroup: 'x' } },
    'bad subjects': {
      subjects: [{}, { kind: 'ServiceAccount', name: 'A', apiGroup: 'x' }, { kind: 'User', apiGroup: 'x' }],
    },
  }),
  ...binding.changes({ 'the role is fixed': [{}, { roleRef: { name: 'edit' } }] }),
  ...clusterBinding.creates({
    'an account': { subjects: [{ kind: 'ServiceAccount', name: 'a', namespace: 'b' }] },
    'what belongs to a namespace': {
      roleRef: { kind: 'Role', name: 'a' },
      subjects: [{ kind: 'ServiceAccount', name: 'a' }],
    },
  }),
  'ClusterRoleBinding: verbs': clusterBinding.verbs(),
}

const storageClass = casesOf('storage.k8s.io/v1', 'StorageClass', { provisioner: 'example.com/Disk' })
const topology = (...matchLabelExpressions) => ({ allowedTopologies: [{ matchLabelExpressions }] })
const priorityClass = casesOf('scheduling.k8s.io/v1', 'PriorityClass', { value: 5 })

const classes: Cases = {
  ...storageClass.creates({
    defaults: { metadata: { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } } },
    'bad values': { provisioner: '', parameters: { '': 'a' }, reclaimPolicy: 'Recycle', volumeBindingMode: 'x' },
    'a bad topology': topology({ key: '-' }, { key: 'a', values: ['b', 'b'] }, { key: 'a', values: ['b'] }),
  }),
  ...storageClass.changes({
    'only expansion may change': [
      {},
      { allowVolumeExpansion: true },
      { provisioner: 'b', parameters: { a: 'b' }, reclaimPolicy: 'Retain', volumeBindingMode: 'WaitForFirstConsumer' },
    ],
  }),
  'StorageClass: verbs': storageClass.verbs(),
  ...priorityClass.creates({
    defaults: {},
    'bad values': { value: 2e9, preemptionPolicy: 'x' },
    'a reserved name': { metadata: { name: 'system-a' } },
    'a system class with another value': { metadata: { name: 'system-node-critical' } },
  }),
  ...priorityClass.changes({
    'the value is fixed': [{}, { description: 'a' }, { value: 6, preemptionPolicy: 'Never' }],
  }),
  'PriorityClass: verbs': priorityClass.verbs(),
}

const ADMISSION = 'admissionregistration.k8s.io/v1'
/** It matches no request that any case makes. */
const rule = { operations: ['CREATE'], apiGroups: ['unused.example.com'], apiVersions: ['*'], resources: ['*'] }
const webhooks = (...all) => ({
  webhooks: all.map((fields) => ({
    name: 'a.example.com',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    clientConfig: { service: { namespace: 'a', name: 'b' } },
    rules: [rule],
    ...fields,
  })),
})
const mutating = casesOf(ADMISSION, 'MutatingWebhookConfiguration')
const validating = casesOf(ADMISSION, 'ValidatingWebhookConfiguration')
const policy = casesOf(ADMISSION, 'ValidatingAdmissionPolicy', {
  spec: { matchConstraints: { resourceRules: [rule] }, validations: [{ expression: 'object.?spec.hasValue()' }] },
})
const policyBinding = casesOf(ADMISSION, 'ValidatingAdmissionPolicyBinding', {
  spec: { policyName: 'unused', validationActions: ['Deny'] },
})
const warned = (run) => differs('admission-kinds', /^warnings/, run)

const admission: Cases = {
  'MutatingWebhookConfiguration: defaults': warned(mutating.create(webhooks({}))),
  'ValidatingWebhookConfiguration: generation': warned(
    validating.change([webhooks({}), webhooks({ timeoutSeconds: 5 })]),
  ),
  'ValidatingWebhookConfiguration: verbs': warned(validating.verbs()),
  ...mutating.creates({
    'bad values': webhooks({
      name: 'a.b',
      failurePolicy: 'x',
      matchPolicy: 'x',
      sideEffects: 'Some',
      timeoutSeconds: 31,
      reinvocationPolicy: 'x',
    }),
    'a repeated name': webhooks({}, { sideEffects: null, admissionReviewVersions: ['X', 'X'] }),
    'bad rules': webhooks({
      rules: [
        {},
        {
          operations: ['*', 'x'],
          apiGroups: ['*', 'a'],
          apiVersions: [''],
          resources: ['*/*', '', 'a/*', 'a/b', '*', 'c'],
          scope: 'x',
        },
      ],
    }),
  }),
  ...validating.creates({
    'no client': webhooks({ clientConfig: {}, admissionReviewVersions: [] }),
    'a bad URL': webhooks({ clientConfig: { url: 'http://user@/a?b#c' } }),
    'a bad service': webhooks({ clientConfig: { service: { port: 0, path: '/a//B' } } }),
    'bad conditions': webhooks({
      matchConditions: [{}, { name: '-', expression: 'true' }, { name: '-', expression: 'true' }],
    }),
  }),
  'ValidatingAdmissionPolicy: defaults': warned(
    policy.create({ spec: { paramKind: { apiVersion: 'v1', kind: 'ConfigMap' } } }),
  ),
  'ValidatingAdmissionPolicy: an expression that does not parse': differs(
    'admission-kinds',
    /message$/,
    policy.create({ spec: { validations: [{ expression: '1 +' }] } }),
  ),
  ...policy.creates({
    empty: { spec: { matchConstraints: null, validations: [] } },
    'a bad parameter kind': { spec: { failurePolicy: 'x', paramKind: { apiVersion: 'A/B', kind: 'a_' } } },
    'bad constraints': {
      spec: { matchConstraints: { excludeResourceRules: [{ ...rule, resourceNames: ['/', '/'] }] } },
    },
    'bad variables': { spec: { variables: [{}, { name: 'a-b', expression: '1' }] } },
    'bad validations': {
      spec: {
        validations: [
          { message: ' ', reason: 'x' },
          { expression: 'true', message: 'a\nb' },
        ],
      },
    },
    'bad audit annotations': { spec: { auditAnnotations: [{ key: '-' }, { key: '-', valueExpression: "'a'" }] } },
  }),
  'ValidatingAdmissionPolicyBinding: defaults': warned(
    policyBinding.create({ spec: { matchResources: {}, paramRef: { name: 'a', parameterNotFoundAction: 'Deny' } } }),
  ),
  ...policyBinding.creates({
    empty: { spec: { policyName: '', validationActions: [], paramRef: {} } },
    'bad parameters': { spec: { paramRef: { name: '/', selector: {}, parameterNotFoundAction: 'x' } } },
    'bad actions': { spec: { validationActions: ['x', 'Deny', 'Deny', 'Warn'] } },
  }),
}

export default { ...rbac, ...classes, ...admission }
