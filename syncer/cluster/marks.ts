/** The labels and annotations that the syncer writes on a copy. */
import { createHash } from 'node:crypto'
import { GROUP, labels } from '../../apis/cellplane/names.js'
import type { KubeObject, ObjectMeta } from '../../apis/meta.js'

export const TARGET_KEY_LABEL = `${GROUP}/target-key`

/** In place of a source's UID, on a copy that was taken over and that no order has applied since. */
export const UNCLAIMED = 'unclaimed'

const LABELS = {
  targetUID: labels.targetUID,
  targetKey: TARGET_KEY_LABEL,
  /** Of a namespace: the workspace and the namespace on the hub that it stands for. */
  workspace: labels.workspace,
  hubNamespace: labels.namespace,
}

const ANNOTATIONS = {
  /** The UID of the hub's object. */
  sourceUID: `${GROUP}/source-uid`,
  /** The hash of the order that was last applied. */
  hash: `${GROUP}/hash`,
  /** The hub's counter at that time. */
  stamp: `${GROUP}/stamp`,
  /** Of a namespace: a released copy runs in it, so it is never deleted. */
  holdsReleased: `${GROUP}/holds-released`,
}

export type Marks = Partial<Record<keyof typeof LABELS | keyof typeof ANNOTATIONS, string>>

/** Names a target alike on a hub and on its replacement, in the form of a label's value. */
export function targetKeyOf(workspacePath: string, name: string): string {
  return `${name.slice(0, 46)}-${createHash('sha256').update(`${workspacePath}:${name}`).digest('hex').slice(0, 16)}`
}

export function marksOf(metadata: ObjectMeta): Marks {
  const read = (keys: Record<string, string>, found: Record<string, string> = {}) =>
    Object.fromEntries(Object.entries(keys).map(([mark, key]) => [mark, found[key]]))
  return { ...read(LABELS, metadata.labels), ...read(ANNOTATIONS, metadata.annotations) }
}

export function stampOf({ stamp }: Marks): number {
  return /^\d{1,15}$/.test(stamp ?? '') ? Number(stamp) : 0
}

/** As labels and annotations. In a merge patch, null removes a mark. */
export function asMetadata<Value extends string | null>(marks: Partial<Record<keyof Marks, Value>>) {
  const write = (keys: Record<string, string>) =>
    Object.fromEntries(Object.entries(marks).flatMap(([mark, value]) => (keys[mark] ? [[keys[mark], value]] : [])))
  return { labels: write(LABELS), annotations: write(ANNOTATIONS) }
}

/** A shallow copy of the object that carries these marks. */
export function withMarks(object: KubeObject, marks: Marks): KubeObject {
  const { metadata } = object
  const { labels, annotations } = asMetadata(marks)
  return {
    ...object,
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, ...labels },
      annotations: { ...metadata.annotations, ...annotations },
    },
  }
}

/** The merge patch that removes every label and annotation of ours. */
export function unmarking({ labels, annotations }: ObjectMeta) {
  const remove = (found: Record<string, string> = {}) =>
    Object.fromEntries(Object.keys(found).flatMap((key) => (key.startsWith(`${GROUP}/`) ? [[key, null]] : [])))
  return { labels: remove(labels), annotations: remove(annotations) }
}
