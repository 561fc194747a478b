import type { KubeObject } from '../../../apis/meta.js'

/** Annotations in which fields ride through a version that has no place for them. */

export function putAnnotation(object: KubeObject, key: string, value: string | undefined): void {
  if (value === undefined) return
  object.metadata = { ...object.metadata, annotations: { ...object.metadata?.annotations, [key]: value } }
}

/** Removes the annotation, and gives what it held. */
export function takeAnnotation({ metadata }: Partial<KubeObject>, key: string): string | undefined {
  const value = metadata?.annotations?.[key]
  if (!metadata?.annotations || value === undefined) return undefined
  delete metadata.annotations[key]
  if (Object.keys(metadata.annotations).length === 0) delete metadata.annotations
  return value
}
