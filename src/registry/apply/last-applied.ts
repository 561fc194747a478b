/** Lets kubectl move an object between client-side and server-side apply, in either direction. */
import { LAST_APPLIED, type KubeObject } from '../../../apis/meta.js'
import { clone, isObject, valueAt, type JsonObject } from '../../runtime/json.js'
import { limits } from '../../runtime/limits.js'
import { compare, fieldsOf } from './compare.js'
import { configurationProblem } from './configuration.js'
import { difference, NOTHING, union, type FieldSet } from './field-set.js'
import type { FieldType } from './field-type.js'
import { goJson } from './fields-v1.js'

/** The fields that still hold what client-side apply put there. kubectl takes them over without a conflict. */
export function appliedClientSide(live: KubeObject, type: FieldType): FieldSet {
  const text = live.metadata.annotations?.[LAST_APPLIED]
  if (!text) return NOTHING
  try {
    const applied: unknown = JSON.parse(text)
    if (valueAt(applied, ['apiVersion']) !== live.apiVersion || configurationProblem(applied, type)) return NOTHING
    const { changed, removed } = compare(applied, live, type)
    return difference(fieldsOf(applied, type), union([changed, removed]))
  } catch {
    // The annotation is any text that a client chose to put there.
    return NOTHING
  }
}

/** Keeps the annotation, where the object has one, in step with what was applied server-side. */
export function recordLastApplied({ metadata: { annotations } }: KubeObject, configuration: JsonObject): void {
  if (!annotations?.[LAST_APPLIED]) return
  const recorded = clone(configuration)
  const own = valueAt(recorded, ['metadata', 'annotations'])
  if (isObject(own)) delete own[LAST_APPLIED]
  annotations[LAST_APPLIED] = `${goJson(recorded)}\n`
  const bytes = Buffer.byteLength(Object.entries(annotations).flat().join(''))
  if (bytes > limits.annotationBytes) delete annotations[LAST_APPLIED]
}
