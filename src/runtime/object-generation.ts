import { createHash } from 'node:crypto'
import type { KubeObject } from '../../apis/meta.js'
import { CLUSTER_ANNOTATION } from '../../apis/tenancy/workspace.js'
import { canonicalJson } from './json.js'

/**
 * Tells one state of an object from the next, so that a Delivery can say which it was rendered from. A write to the
 * status does not change it. Data is never part of a digest, from which a weak Secret could be guessed.
 */
export function objectGeneration({ metadata, spec }: KubeObject): string {
  const { generation, resourceVersion = '', labels, annotations } = metadata
  if (generation) return String(generation)
  if (spec === undefined) return resourceVersion
  const content = [spec, labels, { ...annotations, [CLUSTER_ANNOTATION]: undefined }]
  return createHash('sha256').update(canonicalJson(content)).digest('hex').slice(0, 16)
}
