import { randomInt, randomUUID } from 'node:crypto'
import { timestamp, type KubeObject } from '../../apis/meta.js'
import { errors } from '../runtime/errors.js'
import { subjectOf } from './api.js'
import { admit, save, untilCommitted } from './committing.js'
import { decode, normalize } from './decoding.js'
import { guardCreation } from './lifecycle.js'
import { recordOwnership } from './ownership.js'
import { readStored, type ObjectRequest, type Registry, type WriteOptions } from './registry.js'
import type { Stored } from './stored.js'

/** No vowels, so that no words come about. */
const SUFFIX_ALPHABET = 'bcdfghjklmnpqrstvwxz2456789'
const LONGEST_PREFIX = 58

async function unusedName({ store }: Registry, request: ObjectRequest, prefix: string): Promise<string> {
  for (;;) {
    const suffix = Array.from({ length: 5 }, () => SUFFIX_ALPHABET[randomInt(SUFFIX_ALPHABET.length)])
    const name = prefix.slice(0, LONGEST_PREFIX) + suffix.join('')
    if (!(await readStored(store, request.api.kind, { ...request, name }))) return name
  }
}

function prepare({ api }: ObjectRequest, object: KubeObject): void {
  const { kind } = api
  Object.assign(object.metadata, {
    uid: randomUUID(),
    creationTimestamp: timestamp(),
    generation: kind.generationOf ? 1 : undefined,
    deletionTimestamp: undefined,
    deletionGracePeriodSeconds: undefined,
  })
  if (api.hasStatus) delete object.status
  kind.prepareCreate?.(object)
  normalize(kind, object)
}

/** Stores a new object that is decoded, and whose field ownership is settled. */
export async function insert(
  registry: Registry,
  asked: ObjectRequest,
  object: KubeObject,
  options: WriteOptions,
): Promise<Stored> {
  const { metadata } = object
  if (!metadata.name && metadata.generateName) metadata.name = await unusedName(registry, asked, metadata.generateName)
  const request = { ...asked, name: metadata.name }
  const guard = await guardCreation(registry.store, request)
  prepare(request, object)
  await admit(registry, request, { object }, options)
  const existing = await readStored(registry.store, request.api.kind, request)
  if (existing) {
    const prefix = existing.object.metadata.deletionTimestamp && 'object is being deleted: '
    throw errors.alreadyExists(subjectOf(request.api, request.name), prefix)
  }
  return save(registry, request, object, { expected: 0, guard, dryRun: options.dryRun })
}

/** `request.name` is empty: the body, which this alters, names the object. */
export async function create(
  registry: Registry,
  request: ObjectRequest,
  body: unknown,
  options: WriteOptions,
): Promise<Stored> {
  const object = decode(request, body, options)
  if (object.metadata.resourceVersion)
    throw errors.badRequest('resourceVersion should not be set on objects to be created')
  recordOwnership(request, object, undefined, options)
  return untilCommitted(() => insert(registry, request, object, options))
}
