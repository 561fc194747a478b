/** A mirror is the hub's read-only picture of an object that a target made, such as a Deployment's Pod. */
import type { KubeObject, Labels } from '../meta.js'
import type { TargetRef } from '../workload/sync-target.js'
import { GROUP, labels } from './names.js'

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

export const MIRRORED_RESOURCES = ['jobs', 'pods', 'events'] as const
export type MirroredResource = (typeof MIRRORED_RESOURCES)[number]

/** What a source's owner is, or what an Event is about. With neither field, it is the delivered object. */
export interface Parent {
  /** A Pod or Job that is mirrored itself, by its name and UID on the target. */
  mirrored?: { resource: 'jobs' | 'pods'; name: string; uid: string }
  /** The ReplicaSet of this revision of the delivered object. */
  revision?: string
}

/** What a syncer says of a source. */
export interface MirrorReport {
  /** Of the Delivery whose copy it belongs to. */
  uid: string
  object: KubeObject
  parent: Parent
  /** The cluster's words, if it will not delete the source. */
  deletionRefused?: string
}

/** What the annotation holds. */
export interface MirrorMark extends RealObject {
  /** The name of the Delivery whose copy the source belongs to. */
  delivery: string
  parent: Parent
  /** That copy is a custom resource, so an operator chose what the source may do. */
  isOperators?: boolean
  /** The source's resourceVersion. Unset: the hub wants to be told again. */
  version?: string
  /** A user has deleted the mirror, and so the source. */
  deletion?: { gracePeriodSeconds?: number; orphan?: boolean }
  /** The target is not Ready, and the mirror's status says so. */
  isUnknown?: boolean
}

export const hasMirrorLabel = (found: Labels | undefined): boolean => found?.[MIRROR_LABEL] !== undefined

export const isMirror = ({ metadata }: Pick<KubeObject, 'metadata'>): boolean => hasMirrorLabel(metadata.labels)

export function whyMirrorStays(object: KubeObject): string | undefined {
  const mark = mirrorMarkOf(object)
  return mark && `it mirrors ${mark.namespace}/${mark.name} on the target ${mark.target.name}`
}

export function mirrorMarkOf(object: Pick<KubeObject, 'metadata'>): MirrorMark | undefined {
  const mark = isMirror(object) && object.metadata.annotations?.[MIRROR_ANNOTATION]
  return mark ? (JSON.parse(mark) as MirrorMark) : undefined
}

export function setMirrorMark({ metadata }: KubeObject, mark: MirrorMark): void {
  metadata.labels = { ...metadata.labels, [labels.target]: mark.target.name, [MIRROR_LABEL]: mark.target.uid }
  metadata.annotations = { ...metadata.annotations, [MIRROR_ANNOTATION]: JSON.stringify(mark) }
}
