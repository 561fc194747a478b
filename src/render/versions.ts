/** The version in which an object reaches a target, and what it loses on the way. */
import { annotations } from '../../apis/cellplane/names.js'
import { apiVersionOfOffer, type OrderBody, type Shape } from '../../apis/cellplane/syncer-protocol.js'
import { qualified, type KubeObject } from '../../apis/meta.js'
import type { SyncTarget } from '../../apis/workload/sync-target.js'
import { findApi, type Api } from '../registry/api.js'
import type { Kind } from '../registry/kind.js'
import { identityHashOf } from '../registry/kinds/exports/identity.js'
import { pruneUnknown } from '../registry/structural/index.js'
import { ApiError } from '../runtime/errors.js'
import { Blocked } from './blocked.js'
import { holdingDefaults } from './custom.js'
import { syncedResourceOf } from './destination.js'
import { isWithheld } from './extra.js'
import { isCovered, removeLacking } from './lacking.js'

interface Unavailable {
  phase: 'Skipped' | 'Blocked' | 'Pending'
  reason: string
  message: string
}

export function negotiated(kind: Kind, target: SyncTarget): { api: Api; version: string } | Unavailable {
  const resource = qualified(kind.plural, kind.group)
  if (isWithheld(kind, target)) {
    return { phase: 'Skipped', reason: 'Withheld', message: `the target's extraResources do not list ${resource}` }
  }
  const synced = syncedResourceOf(target, kind)
  // A listed built-in kind is offered in a moment.
  if (!synced && kind.sync && target.status?.syncedResources) {
    const message = `${resource} is in none of the target's supportedAPIExports`
    return { phase: 'Skipped', reason: 'NotExported', message }
  }
  if (synced && synced.identityHash !== identityHashOf(kind)) {
    const message = `the target syncs ${resource} of another export than the one that this workspace has bound`
    return { phase: 'Skipped', reason: 'OtherIdentity', message }
  }
  if (synced?.state === 'Incompatible') {
    return { phase: 'Blocked', reason: 'Incompatible', message: `no version of ${resource} fits: ${synced.message}` }
  }
  const version = synced?.negotiatedVersion
  const api = version && findApi(kind, apiVersionOfOffer(kind.group, version))
  if (api) return { api, version }
  return { phase: 'Pending', reason: 'Negotiating', message: `the syncer has yet to choose a version of ${resource}` }
}

function convert({ version, apiVersion }: Api, object: KubeObject): { object: KubeObject; lost: string[] } {
  const { conversion } = version
  try {
    const converted = conversion?.forTarget?.(object) ?? { object: conversion?.fromStorage(object) ?? object, lost: [] }
    converted.object.apiVersion = apiVersion
    return converted
  } catch (error) {
    throw error instanceof ApiError ? new Blocked('ConversionFailed', error.message) : error
  }
}

/** Converts `prepared`, which it may alter, and takes out what the version or the cluster has no field for. */
export function fitted(api: Api, prepared: KubeObject, shape: Shape | undefined) {
  const { kind } = api
  const defaulted = kind.sync?.defaulted?.(prepared) ?? []
  const { object, lost } = convert(api, prepared)
  if (kind.custom && !api.isStorage) {
    lost.push(...pruneUnknown(object, api.version.schema()))
    defaulted.push(...holdingDefaults(object, api.version.schema()))
  }
  const lostFields = [...lost, ...removeLacking(object, shape)].filter((path) => !isCovered(path, defaulted))
  return { object, defaulted: [...new Set(defaulted)], lostFields: [...new Set(lostFields)] }
}

export function lossMessage(action: OrderBody['onFieldLoss'], lostFields: readonly string[]): string {
  const lacking = `the cluster cannot hold ${lostFields.join(', ')}`
  if (action === 'Drop') return `${lacking}; the rest is applied`
  return `${lacking}; to apply the rest, annotate the object with ${annotations.onFieldLoss}=Drop`
}
