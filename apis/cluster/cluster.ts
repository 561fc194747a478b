import { boolean, choice, defaulted, integer, list, object, required, string, type ObjectOf } from '../define.js'
import { conditions } from '../fields.js'
import { CLUSTER_GROUP, defineV1alpha4, endpoint, INFRASTRUCTURE_GROUP, reference, whereServed } from './common.js'

/** Holds a Cluster until its control plane is gone. */
export const CLUSTER_FINALIZER = `cluster.${CLUSTER_GROUP}`

const ranges = (description: string) =>
  object(description, { cidrBlocks: required(list('In CIDR notation.', string(), { maxItems: 2 })) })

export const clusters = defineV1alpha4(
  CLUSTER_GROUP,
  'Cluster',
  object('A control plane for a tenant, whose kubeconfig is in the Secret NAME-kubeconfig.', {
    spec: defaulted(
      object('What it is made of.', {
        controlPlaneEndpoint: endpoint('Where clients reach a dedicated API server. If unset, the hub fills it in.'),
        controlPlaneRef: reference('Its NestedControlPlane. Immutable once set.'),
        infrastructureRef: reference('Its NestedCluster. Immutable once set.'),
        paused: boolean('The hub changes nothing of it, unless it is deleted.'),
        clusterNetwork: object('The network of a dedicated control plane.', {
          apiServerPort: integer('The port of the API server and its Service. Unset: 6443.', {
            minimum: 1,
            maximum: 65535,
          }),
          serviceDomain: string('The DNS domain of its Services. Unset: cluster.local.'),
          pods: ranges('The addresses of its Pods.'),
          services: ranges('The addresses of its Services. Unset: 10.32.0.0/16.'),
        }),
      }),
      {},
    ),
    status: object('Whether it can be used.', {
      phase: choice('Where it is in its life.', ['Pending', 'Provisioning', 'Provisioned', 'Deleting']),
      infrastructureReady: boolean('Its NestedCluster is ready.'),
      controlPlaneReady: boolean('Its NestedControlPlane is ready.'),
      ...whereServed,
      observedGeneration: integer('The generation that this describes.'),
      conditions: conditions('The state in detail.'),
    }),
  }),
)
export type Cluster = ObjectOf<typeof clusters>

export const nestedClusters = defineV1alpha4(
  INFRASTRUCTURE_GROUP,
  'NestedCluster',
  object('Stands for the infrastructure of a Cluster, of which a nested one needs none.', {
    spec: defaulted(
      object('Immutable.', { controlPlaneEndpoint: endpoint('The endpoint of a Cluster that names none.') }),
      {},
    ),
    status: object('Whether it can be used.', { ready: boolean("The Cluster's control plane is ready.") }),
  }),
)
export type NestedCluster = ObjectOf<typeof nestedClusters>
