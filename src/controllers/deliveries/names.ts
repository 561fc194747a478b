import { createHash } from 'node:crypto'
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import { labels } from '../../../apis/cellplane/names.js'
import type { KubeObject } from '../../../apis/meta.js'
import type { TargetRef } from '../../../apis/workload/sync-target.js'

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

export function deliveryName({ kind, metadata }: KubeObject, target: TargetRef): string {
  const hash = createHash('sha256').update(`${metadata.uid}/${target.uid}`).digest('hex').slice(0, 8)
  return `${deliveryPrefix(kind, metadata.name)}${target.name}-${hash}`
}

export function targetRefOf({ metadata, spec }: Delivery): TargetRef {
  return { cluster: spec.targetWorkspace, name: spec.target, uid: metadata.labels?.[labels.targetUID] ?? '' }
}
