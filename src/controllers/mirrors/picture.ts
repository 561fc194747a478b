/** Pure: from an object on a target to its mirror. */
import { setMirrorMark, type MirrorMark } from '../../../apis/cellplane/mirror.js'
import type { KubeObject, Labels } from '../../../apis/meta.js'
import type { Kind } from '../../registry/kind.js'
import { eventKind, type Event } from '../../registry/kinds/core/event.js'
import { withoutHubMarks } from '../../render/portable.js'
import { clone, valueAt } from '../../runtime/json.js'
import type { Relative } from './home.js'
import { mirrorUID } from './names.js'

export interface Setting {
  namespace: string
  name: string
  mark: MirrorMark
  parent?: Relative
  delivered: Relative
  isTargetReady: boolean
}

/** Nothing that a syncer says of names, owners or finalizers counts on the hub. */
function metadataOf({ metadata }: KubeObject, { namespace, name, mark }: Setting): KubeObject['metadata'] {
  const { creationTimestamp, generation, deletionTimestamp, deletionGracePeriodSeconds } = metadata
  const [labels, annotations] = [metadata.labels, metadata.annotations].map((marks) => withoutHubMarks(marks))
  const lifetime = { creationTimestamp, generation, deletionTimestamp, deletionGracePeriodSeconds }
  return { name, namespace, uid: mirrorUID(mark), ...lifetime, labels, annotations }
}

function adopt({ metadata }: KubeObject, owner: Relative | undefined, { isOperators }: MirrorMark): void {
  if (!owner) return
  metadata.ownerReferences = [{ ...owner.reference, controller: true }]
  if (isOperators) return
  // A cluster generates parts of a selector, and clients look for Pods by the hub's.
  const selected = valueAt(owner.object, ['spec', 'selector', 'matchLabels']) as Labels | undefined
  metadata.labels = { ...metadata.labels, ...selected }
}

/** `source` may also be an earlier mirror of it. */
export function pictureOf(kind: Kind, source: KubeObject, setting: Setting): KubeObject {
  const { namespace, parent, delivered, isTargetReady } = setting
  const mirror = clone({ ...source, metadata: metadataOf(source, setting) })
  if (kind === eventKind) {
    const event = mirror as Event
    event.involvedObject = { ...(parent ?? delivered).reference, namespace, fieldPath: event.involvedObject.fieldPath }
    event.related = undefined
  } else {
    adopt(
      mirror,
      [parent, delivered].find((relative) => relative?.object),
      setting.mark,
    )
  }

  const mark = { ...setting.mark }
  if (isTargetReady && mark.isUnknown) delete mark.version
  if (!isTargetReady && kind.mirrors?.doubt?.(mirror, `the target ${mark.target.name} is not Ready`))
    mark.isUnknown = true
  setMirrorMark(mirror, mark)
  return mirror
}
