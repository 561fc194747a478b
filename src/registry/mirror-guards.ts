/** What clients can and cannot do to a mirror. */
import { isMirror, MIRROR_ANNOTATION, MIRROR_LABEL, mirrorMarkOf, setMirrorMark } from '../../apis/cellplane/mirror.js'
import { timestamp, type KubeObject } from '../../apis/meta.js'
import { errors } from '../runtime/errors.js'
import { subjectOf } from './api.js'
import type { DeleteOptions } from './deleting.js'
import type { ObjectRequest } from './registry.js'

function readOnly({ api, name }: ObjectRequest, mirror: KubeObject) {
  const target = mirrorMarkOf(mirror)?.target.name
  return errors.forbidden(
    subjectOf(api, name),
    `it is a read-only mirror of the ${api.kind.kind} on the target ${target}`,
  )
}

function without(key: string, marks: Record<string, string> | undefined) {
  if (marks?.[key] === undefined) return marks
  const others = Object.entries(marks).filter(([name]) => name !== key)
  return others.length > 0 ? Object.fromEntries(others) : undefined
}

/** No update turns an object into a mirror, not even the hub's own: a Job takes labels from its template. */
export function guardMirrors(request: ObjectRequest, { metadata }: KubeObject, old: KubeObject | undefined): void {
  if (old && isMirror(old)) {
    if (request.caller) throw readOnly(request, old)
    return
  }
  metadata.labels = without(MIRROR_LABEL, metadata.labels)
  metadata.annotations = without(MIRROR_ANNOTATION, metadata.annotations)
}

/** Tells the syncer to delete the source. The mirror stays until that is gone. A grace period can only shrink. */
export function orderDeletion(request: ObjectRequest, mirror: KubeObject, options: DeleteOptions): void {
  const mark = mirrorMarkOf(mirror)
  if (!mark || !request.api.kind.mirrors?.deletesSource) throw readOnly(request, mirror)
  const periods = [mark.deletion?.gracePeriodSeconds, options.gracePeriodSeconds].filter(
    (period) => period !== undefined,
  )
  const gracePeriodSeconds = periods.length > 0 ? Math.min(...periods.map((it) => (it < 0 ? 1 : it))) : undefined
  const orphan = mark.deletion?.orphan ?? (options.propagationPolicy === 'Orphan' || undefined)
  setMirrorMark(mirror, { ...mark, deletion: { gracePeriodSeconds, orphan } })
  mirror.metadata.deletionTimestamp ??= timestamp()
}
