import { hash } from 'node:crypto'
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import { CLUSTER_SCOPED_HOME, labels } from '../../../apis/cellplane/names.js'
import { resourceOfOrder } from '../../../apis/cellplane/syncer-protocol.js'
import type { GroupResource, KubeObject } from '../../../apis/meta.js'
import type { TargetRef } from '../../../apis/workload/sync-target.js'
import type { Address } from '../../registry/keys.js'
import type { Kind } from '../../registry/kind.js'

/** Leaves room, within 253 characters, for the kind, the target and a hash. */
const LONGEST_OBJECT_NAME = 110

/** What the names of one object's Deliveries start with, so that they can be read as one range. Others' may too. */
export function deliveryPrefix(kind: string, name: string): string {
  const words = name
    .toLowerCase()
    .slice(0, LONGEST_OBJECT_NAME)
    .match(/[a-z0-9]+/g)
  return `${kind.toLowerCase()}.${words?.join('-') ?? 'x'}.`
}

/** One for each place: an object whose namespace on the target changes has two Deliveries for a while. */
export function deliveryName({ kind, metadata }: KubeObject, target: TargetRef, namespaceOnTarget: string): string {
  const place = hash('sha256', `${metadata.uid}/${target.uid}/${namespaceOnTarget}`).slice(0, 8)
  return `${deliveryPrefix(kind, metadata.name)}${target.name}-${place}`
}

export function targetRefOf({ metadata, spec }: Pick<Delivery, 'metadata' | 'spec'>): TargetRef {
  return { cluster: spec.targetWorkspace, name: spec.target, uid: metadata.labels?.[labels.targetUID] ?? '' }
}

/** An object on the hub, whose kind its workspace may no longer have. */
export interface Subject extends Address, GroupResource {
  kind: string
}

export const isNamespace = ({ group, resource }: GroupResource): boolean => group === '' && resource === 'namespaces'

/** The namespace that holds an object's Deliveries. A Namespace's own are inside it. */
export const homeOf = (subject: Subject): string =>
  subject.namespace || (isNamespace(subject) ? subject.name : CLUSTER_SCOPED_HOME)

export function subjectOfDelivery(cluster: string, delivery: Delivery): Subject {
  const { metadata, spec } = delivery
  const resource = resourceOfOrder(delivery)
  const namespace = isNamespace(resource) || spec.clusterScoped ? '' : (metadata.namespace ?? '')
  return { cluster, ...resource, kind: spec.object.kind, namespace, name: spec.object.name }
}

export function subjectAt({ group, plural, kind }: Kind, { cluster, namespace, name }: Address): Subject {
  return { cluster, group, resource: plural, kind, namespace, name }
}
