import type { KubeObject } from '../../apis/meta.js'
import { errors } from '../runtime/errors.js'
import { excerpt } from '../runtime/excerpt.js'
import { canonicalJson, isObject, jsonEqual, type JsonObject } from '../runtime/json.js'
import { limits } from '../runtime/limits.js'
import { storageApi, toStorage, type Api } from './api.js'
import { coerceBuiltIn, coerceMetadata } from './coerce.js'
import type { Kind } from './kind.js'
import type { ObjectRequest, WriteOptions } from './registry.js'
import { applySchemaDefaults, pruneUnknown } from './structural/index.js'

/** Gives the object, in place, the types and defaults of its schema. Returns the paths of the unknown fields it drops. */
function conform({ kind, version }: Api, object: object): string[] {
  const fields = object as JsonObject
  if (!kind.custom) return coerceBuiltIn(fields, version.schema())
  const unknown = [...coerceMetadata(fields), ...pruneUnknown(fields, version.schema())]
  applySchemaDefaults(fields, version.schema())
  return unknown
}

/** Tidies what defaults and the kind's own hooks have set, so that equal objects are stored alike. */
export function normalize(kind: Kind, object: KubeObject): void {
  conform(storageApi(kind), object)
}

export function respell({ kind, group }: Api, body: JsonObject, name: string): void {
  const problems = kind.respell?.(body) ?? []
  if (problems.length > 0) throw errors.invalid({ group, kind: kind.kind, name }, problems)
}

function checkType({ apiVersion, kind }: Api, body: JsonObject): void {
  if (kind.custom && !body.kind) throw errors.badRequest("Object 'Kind' is missing")
  body.apiVersion ||= apiVersion
  body.kind ||= kind.kind
  const shown = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value))
  if (body.apiVersion !== apiVersion) {
    throw errors.badRequest(
      `the API version in the data (${shown(body.apiVersion)}) does not match the expected API version (${apiVersion})`,
    )
  }
  if (body.kind !== kind.kind) {
    throw errors.badRequest(
      `the kind in the data (${shown(body.kind)}) does not match the expected kind (${kind.kind})`,
    )
  }
}

export function checkAddress({ api, namespace, name }: ObjectRequest, { metadata }: KubeObject): void {
  if (name && !metadata.name) {
    throw errors.badRequest(`the name of the object (${name} based on URL) was undeterminable: name must be provided`)
  }
  if (name && metadata.name !== name) {
    throw errors.badRequest(`the name of the object (${metadata.name}) does not match the name on the URL (${name})`)
  }
  if (!api.kind.namespaced) delete metadata.namespace
  else if ((metadata.namespace ??= namespace) !== namespace) {
    throw errors.badRequest('the namespace of the provided object does not match the namespace sent on the request')
  }
}

function reportStrayFields({ kind, version }: Api, unknown: string[], options: WriteOptions): void {
  const findings = [
    ...(options.duplicates ?? []).map((path) => `duplicate field ${JSON.stringify(excerpt(path))}`),
    ...unknown.map((path) => `unknown field ${JSON.stringify(excerpt(path))}`),
  ].slice(0, limits.faultsReported)
  if (findings.length === 0 || options.fieldValidation === 'Ignore') return
  if (options.fieldValidation !== 'Strict') return findings.forEach((finding) => options.warn?.(finding))
  const subject = `${kind.kind} in version "${version.name}" cannot be handled as a ${kind.kind}`
  throw errors.badRequest(`${subject}: strict decoding error: ${findings.join(', ')}`)
}

function dropRepeatedOwners({ metadata }: KubeObject, { warn }: WriteOptions): void {
  if (!metadata.ownerReferences) return
  const seen = new Set<string>()
  const repeated: string[] = []
  metadata.ownerReferences = metadata.ownerReferences.filter((owner) => {
    const text = canonicalJson(owner)
    if (!seen.has(text)) return seen.add(text)
    repeated.push(owner.uid)
    return false
  })
  if (repeated.length === 0) return
  warn?.(
    `.metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: ${repeated.join(', ')}`,
  )
}

/** From what a client sent, which this alters, to a defaulted object in the storage version. */
export const decode = (request: ObjectRequest, body: unknown, options: WriteOptions): KubeObject =>
  settle(request, readFields(request, body, options), options)

/** The first half of `decode`, after which every field has the type that the request's version gives it. */
export function readFields(request: ObjectRequest, body: unknown, options: WriteOptions): KubeObject {
  const { api } = request
  if (!isObject(body)) throw errors.badRequest(`the body must be a ${api.kind.kind} object`)
  checkType(api, body)
  respell(api, body, request.name)
  body.metadata ??= {}
  // Both spellings clear managedFields, but an empty list would not survive coercion.
  if (isObject(body.metadata) && jsonEqual(body.metadata.managedFields, [])) body.metadata.managedFields = [{}]
  reportStrayFields(api, conform(api, body), options)
  return body as unknown as KubeObject
}

export function settle(request: ObjectRequest, sent: KubeObject, options: WriteOptions): KubeObject {
  const { api } = request
  checkAddress(request, sent)
  dropRepeatedOwners(sent, options)
  api.version.defaults?.(sent)
  const object = toStorage(api.kind, sent)
  if (!api.isStorage && !api.kind.custom) normalize(api.kind, object)
  api.kind.defaults?.(object)
  return object
}
