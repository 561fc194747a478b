/** A mirror is the hub's read-only picture of an object that a target made, such as a Deployment's Pod. */
import type { KubeObject, Labels } from '../meta.js'
import type { TargetRef } from '../workload/sync-target.js'
import { GROUP } from './names.js'

/** Both are set by the server alone, which takes them off whatever a client writes. The label holds the target's UID. */
export const MIRROR_LABEL = `${GROUP}/mirror`
export const MIRROR_ANNOTATION = `${GROUP}/mirror-of`

/** An object on a target. */
export interface RealObject {
  target: TargetRef
  namespace: string
  name: string
  uid: string
}

/** What the annotation holds. */
export interface MirrorMark extends RealObject {
  /** The source's resourceVersion. Unset: the hub wants to be told again. */
  version?: string
  /** A user has deleted the mirror, and so the source. */
  deletion?: { gracePeriodSeconds?: number }
  /** The target is not Ready, and the mirror's status says so. */
  unknown?: boolean
}

export const hasMirrorLabel = (labels: Labels | undefined): boolean => labels?.[MIRROR_LABEL] !== undefined

export const isMirror = ({ metadata }: Pick<KubeObject, 'metadata'>): boolean => hasMirrorLabel(metadata.labels)

export function mirrorMarkOf(object: Pick<KubeObject, 'metadata'>): MirrorMark | undefined {
  const mark = isMirror(object) && object.metadata.annotations?.[MIRROR_ANNOTATION]
  return mark ? (JSON.parse(mark) as MirrorMark) : undefined
}
