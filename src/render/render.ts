/** The one pure function from an object on the hub to what a target should hold. */
import type { DeliveryStatus } from '../../apis/cellplane/delivery.js'
import { annotations, labels } from '../../apis/cellplane/names.js'
import { apiVersionOfOffer, type OrderBody } from '../../apis/cellplane/syncer-protocol.js'
import { qualified, type KubeObject } from '../../apis/meta.js'
import { findApi, type Api } from '../registry/api.js'
import type { Kind } from '../registry/kind.js'
import { namespaceKind } from '../registry/kinds/core/namespace.js'
import { isTargetsOwn, namespaceOnTarget, syncedResourceOf, type Destination } from './destination.js'
import { isCovered, removeLacking } from './lacking.js'
import { portable } from './portable.js'

/** With a body, the target is to apply it. Without one it leaves its copy as it is, and the rest says why. */
export interface Rendering extends Pick<DeliveryStatus, 'phase' | 'version' | 'reason' | 'message' | 'lostFields'> {
  body?: OrderBody
}

function renderNamespace(object: KubeObject, destination: Destination): Rendering {
  const { metadata, apiVersion, kind } = portable(namespaceKind, object)
  metadata.name = namespaceOnTarget(destination)
  metadata.labels = {
    ...metadata.labels,
    [labels.workspace]: destination.workspace,
    [labels.namespace]: destination.namespace,
  }
  const body = { object: { apiVersion, kind, metadata }, defaulted: [], mayEnter: isTargetsOwn(destination) }
  return { phase: 'Pending', version: 'v1', body: { ...body, onFieldLoss: 'Block' } }
}

function convert(api: Api, object: KubeObject): { object: KubeObject; lost: string[] } {
  const { conversion } = api.version
  const converted = conversion?.forTarget?.(object) ?? { object: conversion?.fromStorage(object) ?? object, lost: [] }
  converted.object.apiVersion = api.apiVersion
  return converted
}

export function lossMessage(action: OrderBody['onFieldLoss'], lostFields: readonly string[]): string {
  const lacking = `the cluster cannot hold ${lostFields.join(', ')}`
  if (action === 'Drop') return `${lacking}; the rest is applied`
  return `${lacking}; to apply the rest, annotate the object with ${annotations.onFieldLoss}=Drop`
}

function renderIn(api: Api, version: string, original: KubeObject, destination: Destination): Rendering {
  const { kind } = api
  const onFieldLoss = original.metadata.annotations?.[annotations.onFieldLoss] ?? destination.target.spec.onFieldLoss
  if (onFieldLoss !== 'Block' && onFieldLoss !== 'Drop') {
    const message = `the annotation ${annotations.onFieldLoss} must be Block or Drop`
    return { phase: 'Blocked', version, reason: 'InvalidAnnotation', message }
  }

  const prepared = portable(kind, original)
  prepared.metadata.namespace = namespaceOnTarget(destination)
  const defaulted = kind.sync?.defaulted?.(prepared) ?? []
  const { object, lost } = convert(api, prepared)
  const lostFields = [...lost, ...removeLacking(object, destination.shape)].filter(
    (path) => !isCovered(path, defaulted),
  )
  const body: OrderBody = { object, defaulted, onFieldLoss }
  if (lostFields.length === 0) return { phase: 'Pending', version, body }

  const loss = { version, lostFields, reason: 'FieldLoss', message: lossMessage(onFieldLoss, lostFields) }
  return onFieldLoss === 'Drop' ? { phase: 'Pending', ...loss, body } : { phase: 'Blocked', ...loss }
}

export function render(kind: Kind, object: KubeObject, destination: Destination): Rendering {
  if (kind === namespaceKind) return renderNamespace(object, destination)
  const { target } = destination
  const resource = qualified(kind.plural, kind.group)
  const synced = syncedResourceOf(target, kind)
  if (!synced && target.status?.syncedResources) {
    return {
      phase: 'Skipped',
      reason: 'NotExported',
      message: `${resource} is in none of the target's supportedAPIExports`,
    }
  }
  if (synced?.state === 'Incompatible') {
    return { phase: 'Blocked', reason: 'Incompatible', message: `no version of ${resource} fits: ${synced.message}` }
  }
  const version = synced?.negotiatedVersion
  const api = version && findApi(kind, apiVersionOfOffer(kind.group, version))
  if (!api)
    return { phase: 'Pending', reason: 'Negotiating', message: `the syncer has yet to choose a version of ${resource}` }
  return renderIn(api, version, object, destination)
}
