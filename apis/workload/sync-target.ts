import {
  boolean,
  choice,
  defaulted,
  define,
  integer,
  keyedBy,
  list,
  map,
  object,
  required,
  string,
  time,
} from '../define.js'
import type { ObjectOf, ValueOf } from '../define.js'
import { conditions, workspacePath } from '../fields.js'

/** The export of Kubernetes' own workload kinds, which every workspace has. */
export const KUBERNETES_EXPORT = 'kubernetes'

const resourceName = {
  group: defaulted(string('The API group. Empty for the core group.'), ''),
  resource: required(string('The plural name, such as cronjobs.', { minLength: 1 })),
}

const syncedResource = object('What was offered and agreed for one resource.', {
  ...resourceName,
  versions: required(list('The versions that the hub offers, best first.', string())),
  identityHash: string('Identifies the export that the resource comes from.'),
  definitionHash: string("Identifies the hub's own definition of a custom resource."),
  state: required(choice('How negotiation stands.', ['Pending', 'Accepted', 'Incompatible'])),
  negotiatedVersion: string('The version in which objects reach the cluster.'),
  message: string('Why no better version was taken, or none at all.'),
  schemaHash: string("Identifies the cluster's schema for the negotiated version."),
})
export type SyncedResource = ValueOf<typeof syncedResource>

const copyOnCluster = {
  ...resourceName,
  namespace: string('Its namespace on the cluster. Unset for a cluster-scoped kind.'),
  name: required(string('Its name.')),
}

const stray = object("A copy that has this target's marks and no Delivery.", {
  ...copyOnCluster,
  uid: required(string('Its UID on the cluster, for spec.prune.')),
})
export type Stray = ValueOf<typeof stray>

const takeover = object('Why the syncer has paused by itself, and what it would do if it went on.', {
  id: required(string('Put this in spec.takeOver to go on.')),
  reason: required(choice('What is unfamiliar about this hub.', ['OtherHub', 'OlderHub'])),
  changes: list(
    'What would change on the cluster: the first 500.',
    object('One change.', {
      ...copyOnCluster,
      action: required(choice('A Stray is left running.', ['Create', 'Update', 'Delete', 'Stray'])),
      fields: list('With Update: the paths of the fields that would change.', string()),
    }),
  ),
  changeCount: integer('How many changes there are in all.'),
})
export type Takeover = ValueOf<typeof takeover>

export const syncTargets = define(
  'workload.kcp.io',
  'SyncTarget',
  'Cluster',
  object('A physical cluster that workloads can be placed on.', {
    spec: defaulted(
      object('What the cluster takes, and where it stands.', {
        supportedAPIExports: defaulted(
          list(
            'The exports whose resources are synced.',
            object('An export. {workspace: {path, exportName}} is accepted too.', {
              export: required(string('The name of the export.', { minLength: 1 })),
              path: workspacePath('The workspace of the export. Unset: this one.'),
            }),
          ),
          [{ export: KUBERNETES_EXPORT }],
        ),
        cells: map('The cell of each type that the cluster is in. A list of {type, id} is accepted too.', string()),
        versionPreferences: list(
          'Narrows and orders the versions offered for a resource.',
          object('The versions to offer for one resource.', {
            ...resourceName,
            versions: required(
              list('Best first. A version that is not listed is never used.', string(undefined, { minLength: 1 }), {
                minItems: 1,
              }),
            ),
          }),
          keyedBy('group', 'resource'),
        ),
        onFieldLoss: defaulted(
          choice('What happens to an object with a field that the cluster lacks.', ['Block', 'Drop']),
          'Block',
        ),
        namespaceMapping: defaulted(
          choice('Same keeps namespace names, Isolated adds a hash, and Auto keeps only those of this workspace.', [
            'Auto',
            'Same',
            'Isolated',
          ]),
          'Auto',
        ),
        unschedulable: defaulted(boolean('No further namespaces are assigned. Those that it has stay.'), false),
        evictAfter: time('From then on its namespaces move to other targets, each once its replacement is ready.'),
        paused: boolean('Nothing is applied, deleted or failed over. Status is still reported.'),
        disableTunnel: boolean('No logs, exec, attach, port-forward or debug containers reach its Pods from the hub.'),
        namespaceGrants: list(
          "Other workspaces' namespaces that keep their names under Auto, and may be entered and adopted.",
          object('A grant to one workspace.', {
            workspace: required(workspacePath('Its path or id.')),
            namespaces: required(list('The names of the namespaces.', string(undefined, { minLength: 1 }))),
          }),
        ),
        extraResources: list(
          'The Roles, RoleBindings and cluster-scoped kinds that the cluster takes.',
          object('A resource.', resourceName),
          keyedBy('group', 'resource'),
        ),
        importedAPIs: list(
          "The cluster's CustomResourceDefinitions that join this workspace's kubernetes export.",
          object('A resource.', resourceName),
          keyedBy('group', 'resource'),
        ),
        takeOver: string('The id from status.takeover: lets a syncer that has paused by itself go on.'),
        prune: list('The UIDs, from status.strays, of the stray copies to delete.', string(), { maxItems: 500 }),
        removal: choice('Releases or deletes every copy. The condition Vacated says when that is done.', [
          'KeepWorkloads',
          'DeleteWorkloads',
        ]),
      }),
      {},
    ),
    status: object('What the hub and the syncer know about the cluster.', {
      kubernetesVersion: string('The version of its API server.'),
      clusterUID: string('The UID of its kube-system namespace. A syncer on any other cluster is refused.'),
      syncedResources: list('Each resource of the supported exports.', syncedResource),
      capacity: map('The summed capacity of its Nodes.', string()),
      allocatable: map('How much of that Pods may use.', string()),
      lastSyncerHeartbeatTime: time('The last heartbeat as of the last change of health. A Lease holds the newest.'),
      virtualWorkspaces: list(
        'Where its syncer connects.',
        object('An endpoint.', { syncerURL: required(string('The URL of the endpoint.')) }),
      ),
      strays: list('Copies that no Delivery accounts for: the first 500.', stray),
      strayCount: integer('How many there are in all.'),
      takeover,
      conditions: conditions(
        'Ready sums up HeartbeatHealthy and SyncerReady. Paused and Vacated appear when they apply.',
      ),
    }),
  }),
)
export type SyncTarget = ObjectOf<typeof syncTargets>

/** Names a SyncTarget for good: one that is deleted and made again is another target. */
export interface TargetRef {
  /** The id of its workspace. */
  cluster: string
  name: string
  uid: string
}

export const addressOfTarget = ({ cluster, name }: TargetRef) => ({ cluster, namespace: '', name })

/** The `ownerReferences` of what goes when the target does. */
export const ownedByTarget = ({ name, uid }: TargetRef) => [
  { apiVersion: syncTargets.apiVersion, kind: syncTargets.kind, name, uid },
]

export const isReady = ({ status }: SyncTarget): boolean =>
  status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false

/** By its admin, or by its syncer before an unfamiliar hub. */
export const isPaused = ({ spec, status }: SyncTarget): boolean =>
  spec.paused === true || status?.takeover !== undefined

export const syncerUrl = (hubUrl: string, { cluster, name, uid }: TargetRef): string =>
  `${hubUrl}/services/syncer/${cluster}/${name}/${uid}`

/** The body of a POST on a SyncTarget's `token` subresource. Without an action, earlier tokens stay good. */
export interface SyncerCredentialRequest {
  /** Both end every earlier token and its open watches. Only Rotate answers with a new one; Revoke with a Status. */
  action?: 'Rotate' | 'Revoke'
}

/** The answer to a POST on a SyncTarget's `token` subresource: what its syncer needs to connect. */
export interface SyncerCredential {
  server: string
  token: string
  /** The hub's CA, as PEM. */
  certificateAuthority: string
}
