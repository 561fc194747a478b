/** Carries out one rule of an Override. */
import type { KubeObject } from '../../../apis/meta.js'
import { fromStorage } from '../../registry/api.js'
import { readFields, settle } from '../../registry/decoding.js'
import { secretKind } from '../../registry/kinds/core/secret.js'
import { jsonPatch } from '../../registry/patch/json-patch.js'
import { mergePatch } from '../../registry/patch/merge-patch.js'
import { strategicMergePatch } from '../../registry/patch/strategic-merge.js'
import { ApiError } from '../../runtime/errors.js'
import { isObject, jsonEqual, type JsonObject } from '../../runtime/json.js'
import { Blocked } from '../blocked.js'
import { isHubMark } from '../portable.js'
import type { Step } from './select.js'

export const failure = ({ name }: Step, why: string) =>
  new Blocked('OverrideFailed', `the Override rule ${name} ${why}`)

/** What went wrong, in words that may quote the object. A Delivery has more readers than a Secret. */
export const quoting = ({ api }: Step, detail: string): string => (api.kind === secretKind ? '' : `: ${detail}`)

const keysOf = (value: unknown) => (isObject(value) ? Object.keys(value) : [])

/** The first thing that differs and is not a rule's to change. */
function identityChange(before: KubeObject, after: JsonObject): string | undefined {
  const { labels, annotations, ...rest } = isObject(after.metadata) ? after.metadata : ({} as JsonObject)
  const { name, namespace, ...others } = rest
  const changes = [
    ...(['apiVersion', 'kind', 'status'] as const).filter((field) => !jsonEqual(before[field], after[field])),
    ...(name === before.metadata.name ? [] : ['metadata.name']),
    ...(namespace === before.metadata.namespace ? [] : ['metadata.namespace']),
    ...Object.keys(others).map((field) => `metadata.${field}`),
    ...keysOf(labels).flatMap((key) => (isAddedMark(key, before.metadata.labels) ? `the label ${key}` : [])),
    ...keysOf(annotations).flatMap((key) =>
      isAddedMark(key, before.metadata.annotations) ? `the annotation ${key}` : [],
    ),
  ]
  return changes[0]
}

const isAddedMark = (key: string, before = {}) => isHubMark(key) && !Object.hasOwn(before, key)

function patched(step: Step, document: KubeObject): JsonObject {
  const { rule, api } = step
  try {
    if (rule.jsonPatch) return jsonPatch(document, rule.jsonPatch)
    if (api.kind.custom) return mergePatch(document, rule.patch)
    return strategicMergePatch(document, rule.patch, api.version.schema())
  } catch (error) {
    if (!(error instanceof ApiError) || !rule.jsonPatch || error.reason !== 'Invalid') throw error
    throw failure(step, 'does not apply: a path of its jsonPatch leads nowhere, or a test does not hold')
  }
}

/** Takes and gives the storage version, with no more metadata than a name, a namespace, labels and annotations. */
export function applyStep(step: Step, object: KubeObject): KubeObject {
  const { api } = step
  const { name, namespace } = object.metadata
  const request = { api, cluster: '', namespace: namespace ?? '', name }
  const unknown: string[] = []
  const options = { manager: '', warn: (finding: string) => void unknown.push(finding) }
  try {
    const { metadata, status, ...content } = fromStorage(api, object)
    // Both maps are always there, so that a JSON patch can add to them.
    const { labels = {}, annotations = {} } = metadata
    const document = { ...content, metadata: { name, namespace, labels, annotations } }
    const result = patched(step, document)
    const change = identityChange(document, result)
    if (change) throw new Blocked('OverrideChangesIdentity', `the Override rule ${step.name} may not change ${change}`)
    const read = readFields(request, result, options)
    if (unknown.length > 0) throw failure(step, `sets an ${unknown[0]}`)
    return settle(request, read, options)
  } catch (error) {
    throw error instanceof ApiError ? failure(step, `does not apply${quoting(step, error.message)}`) : error
  }
}
