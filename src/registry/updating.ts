import type { KubeObject } from '../../apis/meta.js'
import { errors, hasReason } from '../runtime/errors.js'
import { invalid } from '../runtime/field-errors.js'
import { clone, jsonEqual } from '../runtime/json.js'
import { StaleRevision } from '../storage/store.js'
import { subjectOf } from './api.js'
import { admit, commit, untilCommitted } from './committing.js'
import { insert } from './creating.js'
import { decode, normalize } from './decoding.js'
import { isHeld } from './deleting.js'
import { changesNothing, recordOwnership } from './ownership.js'
import { readStored, type ObjectRequest, type Registry, type WriteOptions } from './registry.js'
import { encode, Stored } from './stored.js'

export interface Outcome {
  stored: Stored
  created: boolean
}

/** Keeps, of what was sent, only what this endpoint may change. */
function confine({ api, subresource }: ObjectRequest, sent: KubeObject, old: KubeObject): KubeObject {
  if (subresource === 'finalize') return { ...sent, status: clone(old.status) }
  if (subresource === 'status') {
    const kept = clone(old)
    const metadata = api.kind.custom ? { ...kept.metadata, managedFields: sent.metadata.managedFields } : sent.metadata
    for (const field of api.kind.statusKeeps ?? []) Object.assign(metadata, { [field]: kept.metadata[field] })
    const next = { ...kept, metadata, status: sent.status }
    api.kind.carryStatus?.(sent, next)
    return next
  }
  if (api.hasStatus) sent.status = clone(old.status)
  api.kind.carryStatus?.(old, sent)
  return sent
}

function prepare(request: ObjectRequest, sent: KubeObject, old: KubeObject): KubeObject {
  const { kind } = request.api
  const next = confine(request, sent, old)
  const { uid, resourceVersion, generation, creationTimestamp, deletionTimestamp } = old.metadata
  Object.assign(next.metadata, { resourceVersion, generation, creationTimestamp })
  next.metadata.uid ??= uid
  if (deletionTimestamp) next.metadata.deletionTimestamp = deletionTimestamp
  next.metadata.deletionGracePeriodSeconds ??= old.metadata.deletionGracePeriodSeconds

  const changesSpec = request.subresource === undefined || request.subresource === 'scale'
  if (changesSpec) kind.prepareUpdate?.(next, old)
  normalize(kind, next)
  if (changesSpec && kind.generationOf && !jsonEqual(kind.generationOf(next), kind.generationOf(old))) {
    next.metadata.generation = (generation ?? 0) + 1
  }
  return next
}

/** The UID in the body of a PUT is a precondition. */
function checkUid({ api, name }: ObjectRequest, wanted: string | undefined, old: KubeObject | undefined): void {
  const uid = old?.metadata.uid ?? ''
  if (!wanted || wanted === uid) return
  const why = `Precondition failed: UID in precondition: ${wanted}, UID in object meta: ${uid}`
  throw errors.conflict(subjectOf(api, name), why)
}

async function supersede(
  registry: Registry,
  request: ObjectRequest,
  { sent, stored }: { sent: KubeObject; stored: Stored },
  options: WriteOptions,
): Promise<Stored> {
  const old = stored.object
  const { uid, resourceVersion } = sent.metadata
  if (request.subresource === 'scale') checkUid(request, uid, old)
  if (resourceVersion && resourceVersion !== '0' && resourceVersion !== old.metadata.resourceVersion) {
    throw errors.conflict(subjectOf(request.api, request.name))
  }
  const object = prepare(request, sent, old)
  const attempt = await admit(registry, request, { object, old }, options)

  const { key, revision } = stored.entry
  if (old.metadata.deletionTimestamp && !isHeld(request.api.kind, object)) {
    if (!options.dryRun) await registry.store.delete(key, revision)
    return new Stored(stored.kind, { key, revision, value: encode(object) })
  }
  if (changesNothing(object, old)) return stored
  return commit(attempt, revision)
}

/**
 * The read-change-write loop behind every update and patch. `propose` gets the stored object, which it may not alter,
 * and gives a decoded one with its field ownership settled. It is asked again if another writer gets in between.
 */
export function modify(
  registry: Registry,
  request: ObjectRequest,
  options: WriteOptions & { mayCreate?: boolean },
  propose: (old: KubeObject | undefined) => KubeObject,
): Promise<Outcome> {
  return untilCommitted(async () => {
    const stored = await readStored(registry.store, request.api.kind, request)
    if (!stored && (!options.mayCreate || request.subresource))
      throw errors.notFound(subjectOf(request.api, request.name))
    const sent = propose(stored?.object)
    if (stored) return { stored: await supersede(registry, request, { sent, stored }, options), created: false }
    try {
      return { stored: await insert(registry, request, sent, options), created: true }
    } catch (error) {
      throw hasReason(error, 'AlreadyExists') ? new StaleRevision() : error
    }
  })
}

/** A PUT. This alters `body`. */
export async function update(
  registry: Registry,
  request: ObjectRequest,
  body: unknown,
  options: WriteOptions,
): Promise<Outcome> {
  const { kind, group } = request.api
  const sent = decode(request, body, options)
  return modify(registry, request, { ...options, mayCreate: kind.createOnUpdate }, (old) => {
    checkUid(request, sent.metadata.uid, old)
    if (old && kind.updateNeedsVersion && !sent.metadata.resourceVersion) {
      const problem = invalid('metadata.resourceVersion', 0, 'must be specified for an update')
      throw errors.invalid({ group, kind: kind.plural, name: request.name }, [problem])
    }
    const next = clone(sent)
    recordOwnership(request, next, old, options)
    return next
  })
}
