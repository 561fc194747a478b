import { createHash } from 'node:crypto'
import type { KubeObject } from '../../apis/meta.js'
import { CLUSTER_ANNOTATION } from '../../apis/tenancy/workspace.js'
import { canonicalJson } from './json.js'

/**
 * Tells one state of an object from the next, so that a Delivery can say which it was rendered from. For a kind with
 * no generation it is a digest, salted with the UID, of what users write.
 */
export function objectGeneration(object: KubeObject): string {
  const { uid, generation, labels, annotations } = object.metadata
  if (generation) return String(generation)
  const metadata = { uid, labels, annotations: { ...annotations, [CLUSTER_ANNOTATION]: undefined } }
  const content = { ...object, apiVersion: undefined, kind: undefined, status: undefined, metadata }
  return createHash('sha256').update(canonicalJson(content)).digest('hex').slice(0, 16)
}
