import { boolean, choice, defaulted, define, keyedBy, list, map, object, required, string, time } from '../define.js'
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
  state: required(choice('How negotiation stands.', ['Pending', 'Accepted', 'Incompatible'])),
  negotiatedVersion: string('The version in which objects reach the cluster.'),
  message: string('Why no better version was taken, or none at all.'),
  schemaHash: string("Identifies the cluster's schema for the negotiated version."),
})
export type SyncedResource = ValueOf<typeof syncedResource>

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
      conditions: conditions('Ready sums up HeartbeatHealthy and SyncerReady. The others cover the spec.'),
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

export const isReady = ({ status }: SyncTarget): boolean =>
  status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false

export const syncerUrl = (hubUrl: string, { cluster, name, uid }: TargetRef): string =>
  `${hubUrl}/services/syncer/${cluster}/${name}/${uid}`

/** The answer to a POST on a SyncTarget's `token` subresource: what its syncer needs to connect. */
export interface SyncerCredential {
  server: string
  token: string
  /** The hub's CA, as PEM. */
  certificateAuthority: string
}
