/** What Cluster API's kinds share. */
import { define, integer, object, required, string, type Definition, type Field, type ValueOf } from '../define.js'

export const CLUSTER_GROUP = 'cluster.x-k8s.io'
export const CONTROL_PLANE_GROUP = `controlplane.${CLUSTER_GROUP}`
export const INFRASTRUCTURE_GROUP = `infrastructure.${CLUSTER_GROUP}`

/** On all that belongs to a Cluster: its name. */
export const CLUSTER_NAME_LABEL = `${CLUSTER_GROUP}/cluster-name`
/** On a Cluster or a NestedControlPlane, with any value: the hub leaves it as it is. */
export const PAUSED_ANNOTATION = `${CLUSTER_GROUP}/paused`
export const CLUSTER_SECRET_TYPE = `${CLUSTER_GROUP}/secret`

export function defineV1alpha4<T>(group: string, kind: string, body: Field<T>): Definition<T> {
  return { ...define(group, kind, 'Namespaced', body), version: 'v1alpha4', apiVersion: `${group}/v1alpha4` }
}

export const reference = (description: string) =>
  object(description, {
    apiVersion: string('Its API version.'),
    kind: string('Its kind.'),
    name: string('Its name.'),
    namespace: string('Its namespace, which must be that of this object.'),
    uid: string('Not used.'),
    resourceVersion: string('Not used.'),
    fieldPath: string('Not used.'),
  })
export type Reference = ValueOf<ReturnType<typeof reference>>

export const endpoint = (description: string) =>
  object(description, {
    host: required(string('A DNS name or an IP address. Empty means that the endpoint is unset.')),
    port: required(integer('The port.', { minimum: 0, maximum: 65535 })),
  })
export type Endpoint = ValueOf<ReturnType<typeof endpoint>>

/** Where a control plane is reached, as its status and its Cluster's say. */
export const whereServed = {
  controlPlaneEndpoint: endpoint('The host and port in its kubeconfig.'),
  endpoint: string("The server in its kubeconfig. A workspace's has a path."),
}
