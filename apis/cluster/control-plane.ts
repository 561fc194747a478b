import { boolean, choice, defaulted, integer, intOrString, list, map, object, opaque, string } from '../define.js'
import type { ObjectOf } from '../define.js'
import { conditions } from '../fields.js'
import { CONTROL_PLANE_GROUP, defineV1alpha4, reference, whereServed } from './common.js'

/** Holds a NestedControlPlane until all that was made for it is gone. */
export const CONTROL_PLANE_FINALIZER = `nested.${CONTROL_PLANE_GROUP}`

/** The fields of a NestedControlPlane that name its components. Each needs those before it. */
export const PARTS = ['etcd', 'apiserver', 'controllerManager'] as const
export type Part = (typeof PARTS)[number]

const addresses = list(
  'Where its members are reached from within their namespace.',
  object('A member.', { ip: string('Not set.'), hostname: string('Its DNS name.'), port: integer('Its port.') }),
)

export const nestedControlPlanes = defineV1alpha4(
  CONTROL_PLANE_GROUP,
  'NestedControlPlane',
  object("A Cluster's control plane: a child workspace or, if it names components, programs on a target.", {
    spec: defaulted(
      object('All three components, or none. Immutable.', {
        etcd: reference('Its NestedEtcd.'),
        apiserver: reference('Its NestedAPIServer.'),
        controllerManager: reference('Its NestedControllerManager.'),
      }),
      {},
    ),
    status: object('Whether it can be used.', {
      ready: boolean('It can be used now.'),
      initialized: boolean('Its kubeconfig has been written.'),
      ...whereServed,
      workspace: string('The path of the child workspace.'),
      target: string('The SyncTarget that runs the components.'),
      etcd: object('Its etcd.', { addresses }),
      apiserver: object('Its API server.', { serviceCidr: string('The addresses of its Services.') }),
      conditions: conditions('The state in detail.'),
    }),
  }),
)
export type NestedControlPlane = ObjectOf<typeof nestedControlPlanes>

const amounts = (description: string) => map(description, intOrString())

const component = (kind: string, description: string) =>
  defineV1alpha4(
    CONTROL_PLANE_GROUP,
    kind,
    object(description, {
      spec: defaulted(
        object('How it runs.', {
          replicas: integer('How many Pods it has. Unset or 0: one.', { minimum: 0, maximum: 9 }),
          resources: object('Of its container.', {
            limits: amounts('The most that it may use.'),
            requests: amounts('What is set aside for it.'),
          }),
          version: string('The tag of its image.', { pattern: '^(v?[0-9]+\\.[0-9]+\\.[0-9]+[-.A-Za-z0-9]*)?$' }),
          channel: string('Not used.'),
          patches: list(
            'Strategic merge patches for the objects that are made for it.',
            opaque('A patch for its objects of this `kind`. Without one: for its StatefulSet.'),
            { maxItems: 16 },
          ),
        }),
        {},
      ),
      status: object('Whether it runs.', {
        phase: choice('Ready while all of its Pods are.', ['Ready', 'Unready']),
        healthy: boolean('The phase is Ready.'),
        errors: list('Why it is not.', string()),
        addresses,
        apiserverService: reference("The API server's Service."),
      }),
    }),
  )

export const components = {
  etcd: component('NestedEtcd', 'The etcd of a dedicated control plane.'),
  apiserver: component('NestedAPIServer', 'The kube-apiserver of a dedicated control plane.'),
  controllerManager: component('NestedControllerManager', 'The kube-controller-manager of a dedicated control plane.'),
}
export type Component = ObjectOf<typeof components.etcd>

export const replicasOf = ({ spec }: Component): number => spec.replicas || 1
