/** The roles and bindings that every workspace has. They are never stored: all workspaces share these. */
import { ADMIN_GROUP, AUTHENTICATED_GROUP, READ_VERBS as READ } from '../../authority.js'
import { aggregatedRules } from './aggregation.js'
import type { Binding } from './bindings.js'
import { RBAC_GROUP, type ClusterRole, type Rule } from './roles.js'

const WRITE = ['create', 'delete', 'deletecollection', 'patch', 'update']
const WORKLOADS = ['daemonsets', 'deployments', 'replicasets', 'statefulsets']
const SCALES = ['deployments/scale', 'replicasets/scale', 'statefulsets/scale']
const INTO_PODS = ['pods/attach', 'pods/exec', 'pods/portforward']
const PUBLIC_PATHS = ['/healthz', '/livez', '/readyz', '/version', '/version/']

/** What is made for these is made with their writer's rights, so writing them gives nothing away. */
const NESTED = {
  'cluster.x-k8s.io': ['clusters'],
  'controlplane.cluster.x-k8s.io': [
    'nestedapiservers',
    'nestedcontrollermanagers',
    'nestedcontrolplanes',
    'nestedetcds',
  ],
  'infrastructure.cluster.x-k8s.io': ['nestedclusters'],
}

const withStatus = (...resources: string[]) => resources.flatMap((resource) => [resource, `${resource}/status`])

const allow = (verbs: string[], byGroup: Record<string, string[]>): Rule[] =>
  Object.entries(byGroup).map(([group, resources]) => ({ verbs, apiGroups: [group], resources }))

const viewRules = allow(READ, {
  '': [
    ...['configmaps', 'endpoints', 'events', 'limitranges', 'pods/log', 'replicationcontrollers', 'serviceaccounts'],
    ...withStatus('namespaces', 'persistentvolumeclaims', 'pods', 'resourcequotas', 'services'),
  ],
  apps: ['controllerrevisions', ...withStatus(...WORKLOADS), ...SCALES],
  autoscaling: withStatus('horizontalpodautoscalers'),
  batch: withStatus('cronjobs', 'jobs'),
  'discovery.k8s.io': ['endpointslices'],
  'events.k8s.io': ['events'],
  extensions: withStatus('ingresses'),
  'networking.k8s.io': [...withStatus('ingresses'), 'networkpolicies'],
  policy: withStatus('poddisruptionbudgets'),
  'apis.kcp.io': ['apibindings', 'apiconversions', 'apiexports', 'apiresourceschemas'],
  'cellplane.dev': ['assignments', 'cells', 'deliveries'],
  'kro.run': ['resourcegraphdefinitions'],
  'lib.projectsveltos.io': ['*'],
  'scheduling.kcp.io': ['locations', 'placements'],
  'tenancy.kcp.io': ['workspaces'],
  'workload.kcp.io': ['synctargets'],
  ...NESTED,
})

const editRules = [
  // An Override's patch may hold a Secret's data.
  ...allow([...READ, ...WRITE], { '': ['secrets'], 'cellplane.dev': ['overrides'], 'coordination.k8s.io': ['leases'] }),
  ...allow([...READ, ...WRITE], { '': [...INTO_PODS, 'pods/ephemeralcontainers'] }),
  ...allow(['impersonate'], { '': ['serviceaccounts'] }),
  ...allow(['create'], { '': ['serviceaccounts/token'] }),
  ...allow(WRITE, {
    '': ['configmaps', 'events', 'persistentvolumeclaims', 'pods', 'serviceaccounts', 'services'],
    apps: [...WORKLOADS, ...SCALES],
    autoscaling: ['horizontalpodautoscalers'],
    batch: ['cronjobs', 'jobs'],
    'events.k8s.io': ['events'],
    extensions: ['ingresses'],
    'networking.k8s.io': ['ingresses', 'networkpolicies'],
    policy: ['poddisruptionbudgets'],
    ...NESTED,
  }),
]

const adminRules = [
  ...allow(['create'], { 'authorization.k8s.io': ['localsubjectaccessreviews'] }),
  ...allow([...READ, ...WRITE], { [RBAC_GROUP]: ['rolebindings', 'roles'] }),
]

const partOf = (role: string) => ({ [`${RBAC_GROUP}/aggregate-to-${role}`]: 'true' })

/** The roles that extend `view` and `edit` to these resources, given by group. */
export const rolesCovering = (byGroup: Record<string, string[]>) =>
  Object.entries({ view: READ, edit: WRITE }).map(([role, verbs]) => ({
    role,
    labels: partOf(role),
    rules: allow(verbs, byGroup),
  }))

const objectNamed = (kind: string, name: string, labels?: Record<string, string>) => ({
  apiVersion: `${RBAC_GROUP}/v1`,
  kind,
  metadata: {
    name,
    uid: `standard-${kind.toLowerCase()}-${name}`,
    creationTimestamp: '2025-01-01T00:00:00Z',
    labels: { 'kubernetes.io/bootstrapping': 'rbac-defaults', ...labels },
  },
})

const role = (name: string, rules: Rule[], labels?: Record<string, string>): ClusterRole => ({
  ...objectNamed('ClusterRole', name, labels),
  rules,
})

const aggregate = (name: string, labels?: Record<string, string>): ClusterRole => ({
  ...objectNamed('ClusterRole', name, labels),
  aggregationRule: { clusterRoleSelectors: [{ matchLabels: partOf(name) }] },
})

/** Each comes after all that it aggregates. */
const ROLES = [
  role('cluster-admin', [...allow(['*'], { '*': ['*'] }), { verbs: ['*'], nonResourceURLs: ['*'] }]),
  role('system:basic-user', [
    ...allow(['create'], { 'authorization.k8s.io': ['selfsubjectaccessreviews', 'selfsubjectrulesreviews'] }),
    ...allow(['create'], { 'authentication.k8s.io': ['selfsubjectreviews'] }),
  ]),
  role('system:discovery', [
    {
      verbs: ['get'],
      nonResourceURLs: ['/api', '/api/*', '/apis', '/apis/*', '/openapi', '/openapi/*', ...PUBLIC_PATHS].sort(),
    },
  ]),
  role('system:public-info-viewer', [{ verbs: ['get'], nonResourceURLs: PUBLIC_PATHS }]),
  role('system:monitoring', [{ verbs: ['get'], nonResourceURLs: ['/healthz', '/livez', '/metrics', '/readyz'] }]),
  role(
    'system:auth-delegator',
    allow(['create'], { 'authentication.k8s.io': ['tokenreviews'], 'authorization.k8s.io': ['subjectaccessreviews'] }),
  ),
  role('system:cellplane:member', [
    ...allow(READ, { 'core.kcp.io': ['logicalclusters'] }),
    ...allow(['create'], { 'cellplane.dev': ['deliveries/plan'] }),
  ]),
  role('system:aggregate-to-view', viewRules, partOf('view')),
  role('system:aggregate-to-edit', editRules, partOf('edit')),
  role('system:aggregate-to-admin', adminRules, partOf('admin')),
  aggregate('view', partOf('edit')),
  aggregate('edit', partOf('admin')),
  aggregate('admin'),
]

function completed(own: readonly ClusterRole[]): ClusterRole[] {
  const done: ClusterRole[] = []
  for (const next of ROLES) {
    done.push(next.aggregationRule ? { ...next, rules: aggregatedRules(next, [...done, ...own]) } : next)
  }
  return done
}

const unextended = completed([])

/** The standard roles as they are in a workspace that has these ClusterRoles of its own. */
export const standardRoles = (own: readonly ClusterRole[]): readonly ClusterRole[] =>
  own.some(({ metadata }) => metadata.labels) ? completed(own) : unextended

const bindingOf = (name: string, group: string): Binding => ({
  ...objectNamed('ClusterRoleBinding', name),
  subjects: [{ kind: 'Group', apiGroup: RBAC_GROUP, name: group }],
  roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name },
})

/** These count only for a workspace's members. */
export const standardBindings: readonly Binding[] = [
  bindingOf('cluster-admin', ADMIN_GROUP),
  bindingOf('system:monitoring', 'system:monitoring'),
  ...['system:basic-user', 'system:cellplane:member', 'system:discovery', 'system:public-info-viewer'].map((name) =>
    bindingOf(name, AUTHENTICATED_GROUP),
  ),
]
