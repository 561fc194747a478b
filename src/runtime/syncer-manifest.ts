/** What runs a target's syncer inside its cluster, with no more rights than it uses. Valid from Kubernetes 1.20 on. */
import { createHash } from 'node:crypto'
import type { V1DeploymentSpec, V1PolicyRule } from '@kubernetes/client-node'
import type { GroupResource, KubeObject } from '../../apis/meta.js'
import type { SyncTarget } from '../../apis/workload/sync-target.js'

const RBAC = 'rbac.authorization.k8s.io'
const NAME = 'cellplane-syncer'
const LONGEST_NAMESPACE = 63
const NOBODY = 65532
const HUB_FOLDER = '/etc/cellplane'
const METRICS_PORT = 8080

/** Server-side apply is a patch, and needs `create` where there is no object yet. */
const COPY_VERBS = ['get', 'list', 'watch', 'create', 'patch', 'delete']

/** Kubernetes lets nobody write a role, or a binding, that gives more than the writer has, but for these verbs. */
const GRANTING = new Map([
  ['roles', { verbs: ['escalate'], resources: ['roles'] }],
  ['clusterroles', { verbs: ['escalate'], resources: ['clusterroles'] }],
  ['rolebindings', { verbs: ['bind'], resources: ['clusterroles', 'roles'] }],
  ['clusterrolebindings', { verbs: ['bind'], resources: ['clusterroles'] }],
])

const tunnelRules = (): V1PolicyRule[] => [
  { apiGroups: [''], resources: ['pods', 'pods/log'], verbs: ['get'] },
  { apiGroups: [''], resources: ['pods/attach', 'pods/exec', 'pods/portforward'], verbs: ['get', 'create'] },
  { apiGroups: [''], resources: ['pods/ephemeralcontainers'], verbs: ['patch'] },
]

/** To show what belongs to a copy, and to delete the Pod or Job whose mirror a user deletes. */
const mirrorRules = (hasOperators: boolean): V1PolicyRule[] => [
  { apiGroups: [''], resources: ['events'], verbs: ['get', 'list', 'watch'] },
  { apiGroups: [''], resources: ['pods'], verbs: ['get', 'list', 'watch', 'delete'] },
  { apiGroups: ['batch'], resources: ['jobs'], verbs: ['get', 'list', 'watch', 'delete'] },
  { apiGroups: ['apps'], resources: ['replicasets'], verbs: ['list', 'watch'] },
  ...(hasOperators
    ? [
        { apiGroups: ['apps'], resources: ['daemonsets', 'deployments', 'statefulsets'], verbs: ['list', 'watch'] },
        { apiGroups: ['batch'], resources: ['cronjobs'], verbs: ['list', 'watch'] },
      ]
    : []),
]

const BUILT_IN_GROUPS = [RBAC, 'networking.k8s.io', 'scheduling.k8s.io', 'storage.k8s.io']

/** Of the resources that a syncer may copy: whether a CustomResourceDefinition defines it. */
export const isCustom = ({ group }: GroupResource): boolean => group.includes('.') && !BUILT_IN_GROUPS.includes(group)

const sortedSet = (texts: string[]) => [...new Set(texts)].sort()

/** An offered version such as `extensions/v1beta1` lies in another group, where it needs rights of its own. */
function copiedResources({ spec, status }: SyncTarget): GroupResource[] {
  const offered = (status?.syncedResources ?? []).flatMap(({ group, resource, versions }) =>
    versions.map((version) => ({ group: /^(.*)\//.exec(version)?.[1] ?? group, resource })),
  )
  const all = [
    { group: '', resource: 'namespaces' },
    ...offered,
    ...(spec.extraResources ?? []),
    ...(spec.importedAPIs ?? []),
  ]
  return all.filter(({ group, resource }) => !`${group}${resource}`.includes('*'))
}

/** Discovery, `/version` and OpenAPI need no rule: Kubernetes opens them to everyone who is signed in. */
export function syncerRules(target: SyncTarget): V1PolicyRule[] {
  const copied = copiedResources(target)
  const resourcesOf = (group: string) => sortedSet(copied.filter((it) => it.group === group).map((it) => it.resource))
  const custom = copied.filter(isCustom).map(({ group, resource }) => `${resource}.${group}`)
  const definitions = { apiGroups: ['apiextensions.k8s.io'], resources: ['customresourcedefinitions'] }
  return [
    ...sortedSet(copied.map(({ group }) => group)).map((group) => ({
      apiGroups: [group],
      resources: resourcesOf(group),
      verbs: [...COPY_VERBS],
    })),
    { apiGroups: [''], resources: ['nodes'], verbs: ['list', 'watch'] },
    { apiGroups: [''], resources: ['persistentvolumeclaims'], verbs: ['list'] },
    { apiGroups: ['autoscaling'], resources: ['horizontalpodautoscalers'], verbs: ['list', 'watch'] },
    ...mirrorRules(custom.length > 0),
    ...(target.spec.disableTunnel ? [] : tunnelRules()),
    ...resourcesOf(RBAC)
      .flatMap((resource) => GRANTING.get(resource) ?? [])
      .map((rule) => ({ apiGroups: [RBAC], ...rule })),
    // Operators write connection details, also on a target that is given no Secrets.
    ...(custom.length > 0 ? [{ apiGroups: [''], resources: ['secrets'], verbs: ['get', 'list', 'watch'] }] : []),
    ...(custom.length > 0 ? [{ ...definitions, resourceNames: sortedSet(custom), verbs: ['list', 'watch'] }] : []),
  ]
}

/** With a part of the UID, so that same-named targets of two workspaces can share a cluster. */
function installationName({ metadata: { name, uid = '' } }: SyncTarget): string {
  const suffix = `-${uid.slice(0, 8)}`
  return `${NAME}-${name.replaceAll('.', '-')}`.slice(0, LONGEST_NAMESPACE - suffix.length) + suffix
}

interface ManifestInput {
  /** With the hub's offers in its status. */
  target: SyncTarget
  hubKubeconfigText: string
  /** Has `cellplane-syncer` on its PATH. */
  image: string
  /** Further replicas of the hub. */
  hubAddresses?: readonly string[]
}

function deploymentSpec({ hubKubeconfigText, image, hubAddresses = [] }: ManifestInput): V1DeploymentSpec {
  const labels = { 'app.kubernetes.io/name': NAME }
  // The syncer reads its credential once, so a new one must restart it.
  const annotations = { 'checksum/hub-kubeconfig': createHash('sha256').update(hubKubeconfigText).digest('hex') }
  const replicas = hubAddresses.flatMap((address) => ['--hub-address', address])
  const container = {
    name: 'syncer',
    image,
    command: [NAME],
    args: ['--hub-kubeconfig', `${HUB_FOLDER}/kubeconfig`, '--metrics-listen', `:${METRICS_PORT}`, ...replicas],
    ports: [{ name: 'metrics', containerPort: METRICS_PORT }],
    // A restart mends no side that is away, so only readiness depends on them.
    livenessProbe: { httpGet: { path: '/livez', port: 'metrics' }, timeoutSeconds: 5, failureThreshold: 6 },
    readinessProbe: { httpGet: { path: '/readyz', port: 'metrics' }, timeoutSeconds: 5 },
    resources: { requests: { cpu: '50m', memory: '128Mi' }, limits: { memory: '1Gi' } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    volumeMounts: [{ name: 'hub', mountPath: HUB_FOLDER, readOnly: true }],
  }
  const identity = { runAsNonRoot: true, runAsUser: NOBODY, runAsGroup: NOBODY, fsGroup: NOBODY }
  return {
    replicas: 1,
    // Two syncers of one target must never run at once.
    strategy: { type: 'Recreate' },
    selector: { matchLabels: { ...labels } },
    template: {
      metadata: { labels, annotations },
      spec: {
        serviceAccountName: NAME,
        securityContext: { ...identity, seccompProfile: { type: 'RuntimeDefault' } },
        containers: [container],
        volumes: [{ name: 'hub', secret: { secretName: NAME, defaultMode: 0o440 } }],
      },
    },
  }
}

/** In the order in which to apply them. */
export function syncerManifest(input: ManifestInput): KubeObject[] {
  const name = installationName(input.target)
  const inside = () => ({ name: NAME, namespace: name })
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' }
  const kubeconfig = Buffer.from(input.hubKubeconfigText).toString('base64')
  const objects = [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } },
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: inside() },
    { apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata: { name }, rules: syncerRules(input.target) },
    {
      apiVersion: `${RBAC}/v1`,
      kind: 'ClusterRoleBinding',
      metadata: { name },
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name },
      subjects: [{ kind: 'ServiceAccount', ...inside() }],
    },
    { apiVersion: 'v1', kind: 'Secret', metadata: inside(), data: { kubeconfig } },
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata: inside(), spec: deploymentSpec(input) },
  ]
  return objects
}
