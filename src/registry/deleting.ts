import { isMirror } from '../../apis/cellplane/mirror.js'
import { timestamp, type KubeObject } from '../../apis/meta.js'
import { errors } from '../runtime/errors.js'
import { jsonEqual, valueAt } from '../runtime/json.js'
import { subjectOf } from './api.js'
import { save, untilCommitted } from './committing.js'
import type { Kind } from './kind.js'
import { orderDeletion } from './mirror-guards.js'
import { readStored, type ObjectRequest, type Registry } from './registry.js'
import type { Stored } from './stored.js'

export interface Preconditions {
  uid?: string
  resourceVersion?: string
}

export interface DeleteOptions {
  preconditions?: Preconditions
  propagationPolicy?: 'Background' | 'Foreground' | 'Orphan'
  /** Matters only to a mirror's source: nothing runs on the hub that would need the time. */
  gracePeriodSeconds?: number
  dryRun?: boolean
  /** The hub deletes even what clients may not. */
  byHub?: boolean
  warn?: (warning: string) => void
}

interface Deletion {
  stored: Stored
  /** False while a finalizer holds the object. */
  gone: boolean
}

/** The finalizers by which the garbage collector learns what to do with an object's dependents. */
export const POLICY_FINALIZERS = { Foreground: 'foregroundDeletion', Orphan: 'orphan', Background: undefined }

function checkPreconditions({ api, name }: ObjectRequest, object: KubeObject, wanted: Preconditions = {}): void {
  const { uid, resourceVersion } = object.metadata
  const failed = (why: string) => errors.conflict({ group: api.group, resource: api.kind.kind, name }, why)
  if (wanted.uid && wanted.uid !== uid) {
    throw failed(
      `the UID in the precondition (${wanted.uid}) does not match the UID in record (${uid}). The object might have been deleted and then recreated`,
    )
  }
  if (wanted.resourceVersion && wanted.resourceVersion !== resourceVersion) {
    throw failed(
      `the ResourceVersion in the precondition (${wanted.resourceVersion}) does not match the ResourceVersion in record (${resourceVersion}). The object might have been modified`,
    )
  }
}

/** Whether a finalizer keeps the object from going. */
export function isHeld(kind: Kind, object: KubeObject): boolean {
  const inSpec = kind.hasSpecFinalizers ? valueAt(object, ['spec', 'finalizers']) : undefined
  return [object.metadata.finalizers, inSpec].some((finalizers) => Array.isArray(finalizers) && finalizers.length > 0)
}

/** With no policy asked for, the one that the object already carries stands, or else the kind's. */
function withPolicy(kind: Kind, finalizers: string[], asked: DeleteOptions['propagationPolicy']): string[] {
  const others = finalizers.filter((name) => !Object.values(POLICY_FINALIZERS).includes(name))
  if (!asked && others.length < finalizers.length) return finalizers
  const wanted = POLICY_FINALIZERS[asked ?? (kind.orphansByDefault ? 'Orphan' : 'Background')]
  return wanted ? [...others, wanted] : others
}

async function startDeletion(
  registry: Registry,
  request: ObjectRequest,
  object: KubeObject,
  { warn, dryRun }: DeleteOptions,
): Promise<string[]> {
  const { kind } = request.api
  const { metadata } = object
  metadata.deletionTimestamp = timestamp()
  if (!kind.hasSpecFinalizers && !kind.marksDeletionOnly) {
    metadata.deletionGracePeriodSeconds = 0
    if (metadata.generation) metadata.generation++
  }
  kind.prepareDelete?.(object)
  const finalizers = kind.finalizerOnDelete ? [kind.finalizerOnDelete] : []
  const attempt = { registry, request, object, caller: request.caller, dryRun }
  for (const rule of registry.admission) {
    finalizers.push(...((await rule.finalizers?.(attempt)) ?? []))
    if (warn) for (const warning of (await rule.deletionWarnings?.(attempt)) ?? []) warn(warning)
  }
  return finalizers
}

export function remove(registry: Registry, request: ObjectRequest, options: DeleteOptions): Promise<Deletion> {
  const { kind } = request.api
  const { dryRun } = options
  return untilCommitted(async () => {
    const stored = await readStored(registry.store, kind, request)
    if (!stored) throw errors.notFound(subjectOf(request.api, request.name))
    const object = stored.copy()
    checkPreconditions(request, object, options.preconditions)
    const refusal = options.byHub ? undefined : kind.undeletable?.(object)
    if (refusal) throw errors.forbidden(subjectOf(request.api, request.name), refusal)

    const { key, revision } = stored.entry
    const keep = async () => {
      if (jsonEqual(object, stored.object)) return { stored, gone: false }
      return { stored: await save(registry, request, object, { expected: revision, dryRun }), gone: false }
    }
    if (request.caller && kind.mirrors && isMirror(object)) {
      orderDeletion(request, object, options)
      return keep()
    }

    const { metadata } = object
    const added = metadata.deletionTimestamp ? [] : await startDeletion(registry, request, object, options)
    const finalizers = withPolicy(
      kind,
      [...new Set([...(metadata.finalizers ?? []), ...added])],
      options.propagationPolicy,
    )
    metadata.finalizers = finalizers.length > 0 ? finalizers : undefined

    if (isHeld(kind, object)) return keep()
    return { stored: dryRun ? stored : stored.at(await registry.store.delete(key, revision)), gone: true }
  })
}
