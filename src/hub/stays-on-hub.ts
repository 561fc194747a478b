import type { KubeObject } from '../../apis/meta.js'
import type { SyncTarget } from '../../apis/workload/sync-target.js'
import { storageApi } from '../registry/api.js'
import { builtInKinds } from '../registry/kinds/index.js'
import { extraKinds, isOrdered, isWithheld } from '../render/extra.js'

/** Why an object of one of Kubernetes' own kinds goes to none of these targets wherever it is placed, if it does not. */
export function whyItStaysOnHub(object: KubeObject, targets: readonly SyncTarget[]): string | undefined {
  const kind = builtInKinds.find(
    (known) => known.kind === object.kind && storageApi(known).apiVersion === object.apiVersion,
  )
  if (!kind) return undefined
  if (!extraKinds.includes(kind)) {
    if (!kind.namespaced) return undefined
    return kind.sync ? kind.sync.staysOnHub?.(object) : `${kind.plural} are not synced`
  }
  if (targets.some((target) => isOrdered(kind, object, target))) return undefined
  return targets.every((target) => isWithheld(kind, target))
    ? `${kind.plural} go only to targets that list them in spec.extraResources`
    : 'it binds no ServiceAccount'
}
