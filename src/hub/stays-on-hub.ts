import type { KubeObject } from '../../apis/meta.js'
import { storageApi } from '../registry/api.js'
import { builtInKinds } from '../registry/kinds/index.js'

/** Why a namespaced object of one of Kubernetes' own kinds goes to no target wherever it is placed, if it does not. */
export function whyItStaysOnHub(object: KubeObject): string | undefined {
  const kind = builtInKinds.find(
    (known) => known.kind === object.kind && storageApi(known).apiVersion === object.apiVersion,
  )
  if (!kind?.namespaced) return undefined
  return kind.sync ? kind.sync.staysOnHub?.(object) : `${kind.plural} are not synced`
}
