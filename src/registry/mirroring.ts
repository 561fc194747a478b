/** How a mirror is stored. Its cluster has judged the source by that release's rules, so only metadata is checked. */
import type { KubeObject } from '../../apis/meta.js'
import { errors } from '../runtime/errors.js'
import { GuardFailed, StaleRevision } from '../storage/store.js'
import { subjectOf } from './api.js'
import { save } from './committing.js'
import { normalize } from './decoding.js'
import { guardCreation } from './lifecycle.js'
import type { ObjectRequest, Registry } from './registry.js'
import { encode, type Stored } from './stored.js'
import { validateMetadata } from './validation/metadata.js'

/** Takes the place of `old`, or of nothing, and throws a Conflict if something else is there by now. */
export async function saveMirror(registry: Registry, request: ObjectRequest, object: KubeObject, old?: Stored) {
  const { api, name } = request
  normalize(api.kind, object)
  if (old?.entry.value.equals(encode(object))) return
  const problems = validateMetadata(object.metadata, undefined, api.kind)
  if (problems.length > 0) throw errors.invalid({ group: api.group, kind: api.kind.kind, name }, problems)
  const guard = old ? undefined : await guardCreation(registry.store, request)
  try {
    await save(registry, request, object, { expected: old?.entry.revision ?? 0, guard })
  } catch (error) {
    throw error instanceof StaleRevision || error instanceof GuardFailed ? errors.conflict(subjectOf(api, name)) : error
  }
}
