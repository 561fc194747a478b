/** The last steps of every write: checks on the finished object, and the store. */
import { isMirror } from '../../apis/cellplane/mirror.js'
import type { KubeObject } from '../../apis/meta.js'
import { errors } from '../runtime/errors.js'
import type { FieldError } from '../runtime/field-errors.js'
import { limits } from '../runtime/limits.js'
import { GuardFailed, StaleRevision, type Guard } from '../storage/store.js'
import { fromStorage } from './api.js'
import { forgetAuthor, recordAuthor } from './authorship.js'
import { keyOf } from './keys.js'
import { guardMirrors } from './mirror-guards.js'
import type { Attempt, ObjectRequest, Registry, WriteOptions } from './registry.js'
import { encode, Stored } from './stored.js'
import { validateStructure } from './structural/index.js'
import { collect } from './validation/checks.js'
import { validateMetadata } from './validation/metadata.js'

const DELETION_MARK_BYTES = 4096

async function problemsWith(request: ObjectRequest, object: KubeObject, old?: KubeObject): Promise<FieldError[]> {
  const { api, subresource } = request
  const { kind } = api
  const ofMetadata = validateMetadata(object.metadata, old?.metadata, kind)
  if (kind.mirrors && !subresource && isMirror(object)) return ofMetadata
  if (kind.custom) {
    const schema = api.version.schema()
    const ofStructure = await validateStructure(fromStorage(api, object), schema, old && fromStorage(api, old))
    // The kind's own checks rely on the schema's types.
    if (ofStructure.length > 0) return [...ofMetadata, ...ofStructure]
  }
  const ofKind =
    old && subresource === 'status'
      ? kind.validateStatus?.(object, old)
      : await kind.validate?.(object, old, subresource)
  const ofVersion = subresource === 'status' ? undefined : api.version.validate?.(object, old)
  return collect(ofMetadata, ofKind, ofVersion)
}

/** Throws unless the object is valid, and passes on what its writer should know. */
export async function admit(
  registry: Registry,
  request: ObjectRequest,
  { object, old }: { object: KubeObject; old?: KubeObject },
  { warn, dryRun }: WriteOptions,
): Promise<Attempt> {
  const { kind } = request.api
  const { group } = kind
  const { caller } = request
  if (request.permit) await request.permit(object, old)
  if (kind.mirrors) guardMirrors(request, object, old)
  if (kind.recordsAuthor) recordAuthor(object, old, caller)
  else if (kind.identity !== undefined) forgetAuthor(object)
  const problems = (await problemsWith(request, object, old)).slice(0, limits.faultsReported)
  if (problems.length > 0) throw errors.invalid({ group, kind: kind.kind, name: object.metadata.name }, problems)
  const attempt = { registry, request, object, old, caller, dryRun }
  // Most rules have nothing to do for most writes, and an await of nothing is not free.
  for (const rule of registry.admission) {
    const checking = rule.check?.(attempt)
    if (checking) await checking
  }
  if (!warn || (request.subresource && request.subresource !== 'scale')) return attempt
  kind.warnings?.(object, old).forEach((warning) => warn(warning))
  for (const rule of registry.admission) {
    const found = rule.warnings?.(attempt)
    if (found) for (const warning of Array.isArray(found) ? found : await found) warn(warning)
  }
  return attempt
}

/** Stores the object in place of `expected` (0 means absent). A dry run only shows what would be stored. */
export async function save(
  { store }: Registry,
  request: ObjectRequest,
  object: KubeObject,
  { expected, guard, dryRun }: { expected: number; guard?: Guard; dryRun?: boolean },
): Promise<Stored> {
  const { kind } = request.api
  const key = keyOf(kind, request)
  const value = encode(object)
  // An object that is already stored must remain deletable, although the deletion's marks make it larger.
  if (value.length > limits.storedObjectBytes + (object.metadata.deletionTimestamp ? DELETION_MARK_BYTES : 0)) {
    throw errors.tooLarge(`the limit for a stored object is ${limits.storedObjectBytes} bytes`)
  }
  // Not shared, which would keep what the answer decodes for as long as the entry is cached.
  return new Stored(kind, dryRun ? { key, value, revision: expected } : await store.put(key, value, expected, guard))
}

/** Saves what `admit` has let through. */
export function commit(attempt: Attempt, expected: number, guard?: Guard): Promise<Stored> {
  const { registry, request, object, caller, dryRun } = attempt
  const from = (index: number): Promise<Stored> => {
    const rule = caller && registry.admission[index]
    if (!rule) return save(registry, request, object, { expected, guard, dryRun })
    return rule.around ? rule.around(attempt, () => from(index + 1)) : from(index + 1)
  }
  return from(0)
}

/** Runs a read-then-write again for as long as another writer gets in between. */
export async function untilCommitted<T>(attempt: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await attempt()
    } catch (error) {
      if (!(error instanceof StaleRevision || error instanceof GuardFailed)) throw error
    }
  }
}
