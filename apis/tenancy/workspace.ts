import { choice, defaulted, define, object, required, string, type ObjectOf } from '../define.js'
import { conditions, workspacePath } from '../fields.js'

/** The id and the path of the workspace that holds all others. */
export const ROOT = 'root'

/** On objects read across workspaces: the id of the workspace that holds the object. */
export const CLUSTER_ANNOTATION = 'kcp.io/cluster'
/** On a LogicalCluster: the workspace's path, such as `root:team`. */
export const PATH_ANNOTATION = 'kcp.io/path'
/** On a Workspace that is a NestedControlPlane's: the namespace, name and UID of that, with slashes between. */
export const NESTED_ANNOTATION = 'cellplane.dev/nested-control-plane'
/** Holds a Workspace until its content is gone. */
export const WORKSPACE_FINALIZER = 'core.kcp.io/logicalcluster'
/** Every workspace holds one LogicalCluster, under this name. */
export const LOGICAL_CLUSTER_NAME = 'cluster'

const phase = choice('Where the workspace is in its life.', ['Scheduling', 'Initializing', 'Ready', 'Terminating'])

export const workspaces = define(
  'tenancy.kcp.io',
  'Workspace',
  'Cluster',
  object('A child of this workspace, which behaves as a Kubernetes API server of its own.', {
    spec: defaulted(
      object('What kind of workspace it is, and where it is served.', {
        type: object('A label for the purpose of the workspace. Every type behaves alike. Immutable.', {
          name: required(string('The name of the type.')),
          path: workspacePath('The workspace that the type belongs to.'),
        }),
        cluster: string('The id of the workspace. Set by the hub.'),
        URL: string('Where the workspace is served. Set by the hub.'),
      }),
      {},
    ),
    status: object('Whether it can be used.', { phase, conditions: conditions('The state in detail.') }),
  }),
)
export type Workspace = ObjectOf<typeof workspaces>

export const logicalClusters = define(
  'core.kcp.io',
  'LogicalCluster',
  'Cluster',
  object('Describes, from the inside, the workspace that holds it.', {
    spec: object('Where the workspace comes from.', {
      owner: object('The Workspace that it belongs to. Unset in root.', {
        apiVersion: required(string('The API version of the owner.')),
        resource: required(string('The resource of the owner.')),
        name: required(string('The name of the owner.')),
        cluster: required(string('The id of the parent workspace.')),
        uid: required(string('The UID of the owner.')),
      }),
    }),
    status: object('Whether it can be used.', { phase, URL: string('Where the workspace is served by its id.') }),
  }),
)
export type LogicalCluster = ObjectOf<typeof logicalClusters>
