import { timestamp, type KubeObject } from '../../apis/meta.js'
import { clone, jsonEqual } from '../runtime/json.js'
import { findApi, fromStorage, toStorage } from './api.js'
import { trackUpdate, type FieldContext } from './apply/index.js'
import type { ObjectRequest, WriteOptions } from './registry.js'

function resetPaths({ api: { kind, hasStatus }, subresource }: ObjectRequest): FieldContext['ignored'] {
  if (subresource !== 'status') return hasStatus ? [['status']] : []
  return [['spec'], ...(kind.statusKeeps ?? []).map((field) => ['metadata', field])]
}

export function fieldContext(request: ObjectRequest, { manager }: WriteOptions): FieldContext {
  const { api, subresource } = request
  const { kind } = api
  return {
    apiVersion: api.apiVersion,
    manager,
    subresource,
    now: timestamp(),
    custom: kind.custom ?? false,
    ignored: resetPaths(request),
    schemaOf: (apiVersion) => findApi(kind, apiVersion)?.version.schema(),
    convert: (object, apiVersion) => fromStorage(findApi(kind, apiVersion) ?? api, toStorage(kind, clone(object))),
  }
}

/** Gives the writer the fields that `next` changes. Both objects are in the storage version. */
export function recordOwnership(
  request: ObjectRequest,
  next: KubeObject,
  old: KubeObject | undefined,
  options: WriteOptions,
): void {
  const { api } = request
  const live = old && fromStorage(api, old)
  next.metadata.managedFields = trackUpdate(live, fromStorage(api, next), fieldContext(request, options))
}

/** A write that would only move the times in managedFields changes nothing, unless it reorders them, as in kube-apiserver. */
export function changesNothing(next: KubeObject, old: KubeObject): boolean {
  if (next.metadata.generation !== old.metadata.generation) return false
  const timeless = ({ metadata, ...rest }: KubeObject) => ({
    ...rest,
    metadata: { ...metadata, managedFields: metadata.managedFields?.map((entry) => ({ ...entry, time: undefined })) },
  })
  return jsonEqual(timeless(next), timeless(old))
}
