import { boolean, choice, define, integer, list, object, opaque, required, string, time } from '../define.js'
import type { ObjectOf, ValueOf } from '../define.js'
import { GROUP } from './names.js'

const copy = object('What the target says about its copy.', {
  apiVersion: required(string('The API version in which it was read.')),
  uid: required(string('Its UID on the target.')),
  generation: integer('Its generation on the target.'),
  replicas: integer('Its spec.replicas, which an autoscaler on the target may have set.'),
  status: opaque('Its status, in that API version.'),
  allocations: opaque('What the target chose for it, such as addresses, node ports or a volume.'),
})
export type CopyState = ValueOf<typeof copy>

export const DELIVERY_PHASES = ['Pending', 'Synced', 'Blocked', 'Skipped', 'Failed', 'Deleting'] as const

const outcome = {
  phase: required(choice('How it stands.', [...DELIVERY_PHASES])),
  reason: string('Why it stands so, as one word for programs.'),
  message: string('Why it stands so, for people.'),
}

export const deliveries = define(
  GROUP,
  'Delivery',
  'Namespaced',
  object('The order to hold one object on one target, and what became of it. Written by the hub and the syncer.', {
    spec: required(
      object('The order.', {
        object: required(
          object('The object on the hub. It is in this namespace, is this namespace, or is cluster-scoped.', {
            apiVersion: required(string('Its API version.')),
            kind: required(string('Its kind.')),
            name: required(string('Its name.')),
            uid: required(string('Its UID.')),
          }),
        ),
        resource: required(string('The plural name of its kind.')),
        clusterScoped: boolean('The object is in no namespace, and is none itself.'),
        target: required(string('The name of the SyncTarget.')),
        targetWorkspace: required(string('The id of the workspace that holds the SyncTarget.')),
        namespace: required(
          string('The namespace on the target. Empty for a cluster-scoped kind other than Namespace.'),
        ),
        action: required(
          choice('Apply the object, Hold the copy as it is, Delete it, or Release it to run on without our marks.', [
            'Apply',
            'Hold',
            'Delete',
            'Release',
          ]),
        ),
        identityHash: string('Identifies the export that its kind comes from. Unset for a built-in kind.'),
        keepClaims: boolean('A move may remove no claim, nor a namespace that holds one. Binds a Delete order.'),
        orphan: boolean('With Delete: what the copy owns on the target stays.'),
        hash: string('Identifies what is to be applied. Only with Apply.'),
        unscaledHash: string('The same without its replica count, for which a rollout does not wait.'),
        replicas: integer('The replica count in it.'),
        share: integer('The part of the replicas that Divide gave the target, before any Override.'),
        orderedAt: time('When a version was last ordered. Unset: the target was never told to apply it.'),
        droppedFields: list('The fields that the hub left out of it, because the target cannot hold them.', string()),
      }),
    ),
    status: required(
      object('What became of the order.', {
        ...outcome,
        version: string('The version that was negotiated for the object.'),
        namespace: string('The namespace on the target.'),
        overrides: list('The Overrides that shaped the copy, in the order applied.', string()),
        references: list(
          'The objects, as Kind/name, that the copy may need, in this version or an earlier one.',
          string(),
        ),
        standing: object('While the hub makes the Delivery wait: how the order that stands has fared.', outcome),
        lostFields: list('The fields that the target cannot hold.', string()),
        copy,
        fingerprint: string('Lets a restarted syncer see, without writing, that the copy has not drifted.'),
      }),
    ),
  }),
)
export type Delivery = ObjectOf<typeof deliveries>
export type DeliveryStatus = Delivery['status']

/** Such an order ends its Delivery once it is confirmed. */
export const isRemoval = ({ action }: Delivery['spec']): boolean => action === 'Delete' || action === 'Release'

/** The answer to a POST on a SyncTarget's `deliveries` subresource. */
export interface OpenDeliveries {
  items: OpenDelivery[]
  /** How many Deliveries the target has that are not Skipped, settled ones included. */
  total: number
}

/** A Delivery that is not yet settled. */
export interface OpenDelivery extends Pick<DeliveryStatus, 'phase' | 'reason' | 'message'> {
  /** The path of its workspace, or its id once that is gone. */
  workspace: string
  namespace: string
  kind: string
  name: string
  action: Delivery['spec']['action']
  /** While the hub makes it wait: the phase of the order that stands. */
  standing?: DeliveryStatus['phase']
  hasCopy: boolean
}
