import { GROUP } from '../../apis/cellplane/names.js'
import type { KubeObject } from '../../apis/meta.js'
import type { Kind } from '../registry/kind.js'
import { clone } from '../runtime/json.js'

/**
 * Marks of the hub and its tools. On a target, a GitOps tool of its own would take them for its own and prune the copy.
 * An entry that ends in a slash stands for every key below it.
 */
const HUB_MARKS = [
  `${GROUP}/`,
  'kcp.io/',
  'kubernetes.io/metadata.name',
  'kubectl.kubernetes.io/last-applied-configuration',
  'applyset.kubernetes.io/',
  'argocd.argoproj.io/',
  'kustomize.toolkit.fluxcd.io/',
  'helm.toolkit.fluxcd.io/',
  'config.k8s.io/owning-inventory',
]

export const isHubMark = (key: string) =>
  HUB_MARKS.some((mark) => (mark.endsWith('/') ? key.startsWith(mark) : key === mark))

export function withoutHubMarks(marks: Record<string, string> = {}): Record<string, string> | undefined {
  const kept = Object.entries(marks).filter(([key]) => !isHubMark(key))
  return kept.length > 0 ? Object.fromEntries(kept) : undefined
}

/** A copy of the object without what belongs to the hub, its tools, or any one cluster. */
export function portable(kind: Kind, object: KubeObject): KubeObject {
  const { name, labels, annotations } = object.metadata
  const metadata = { name, labels: withoutHubMarks(labels), annotations: withoutHubMarks(annotations) }
  const copy = clone({ ...object, metadata, status: undefined })
  kind.sync?.prepare?.(copy, object)
  return copy
}
