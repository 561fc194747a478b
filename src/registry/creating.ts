import { randomInt, randomUUID } from 'node:crypto'
import { timestamp, type KubeObject } from '../../apis/meta.js'
import { ApiError, errors } from '../runtime/errors.js'
import { StaleRevision } from '../storage/store.js'
import { subjectOf } from './api.js'
import { admit, commit, untilCommitted } from './committing.js'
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

function forgetServerFields({ metadata }: KubeObject): void {
  if (metadata.deletionTimestamp) delete metadata.deletionTimestamp
  if (metadata.deletionGracePeriodSeconds !== undefined) delete metadata.deletionGracePeriodSeconds
}

function prepare({ api }: ObjectRequest, object: KubeObject): void {
  const { kind } = api
  forgetServerFields(object)
  Object.assign(object.metadata, { uid: randomUUID(), creationTimestamp: timestamp() })
  if (kind.generationOf) object.metadata.generation = 1
  if (api.hasStatus) delete object.status
  kind.prepareCreate?.(object)
  normalize(kind, object)
}

async function refuseIfTaken({ store }: Registry, request: ObjectRequest): Promise<void> {
  const existing = await readStored(store, request.api.kind, request)
  if (!existing) return
  const prefix = existing.object.metadata.deletionTimestamp && 'object is being deleted: '
  throw errors.alreadyExists(subjectOf(request.api, request.name), prefix)
}

/** Stores a new object that is decoded, and whose field ownership is settled. */
export async function insert(
  registry: Registry,
  asked: ObjectRequest,
  object: KubeObject,
  options: WriteOptions,
): Promise<Stored> {
  const { metadata } = object
  const guard = await guardCreation(registry.store, { ...asked, name: metadata.name || (metadata.generateName ?? '') })
  if (!metadata.name && metadata.generateName) metadata.name = await unusedName(registry, asked, metadata.generateName)
  const request = { ...asked, name: metadata.name }
  prepare(request, object)
  const attempt = await admit(registry, request, { object }, options)
  // A client's name is mostly free, so the store's own check will do. The hub often makes sure of what is there.
  if (options.dryRun || !request.caller) await refuseIfTaken(registry, request)
  try {
    return await commit(attempt, 0, guard)
  } catch (error) {
    // A taken name is the first reason to give. After any other failure, the name may be taken by this very write.
    const isRefusal = error instanceof StaleRevision || (error instanceof ApiError && error.code < 500)
    if (isRefusal) await refuseIfTaken(registry, request)
    throw error
  }
}

/** `request.name` is empty: the body, which this alters, names the object. */
export async function create(
  registry: Registry,
  request: ObjectRequest,
  body: unknown,
  options: WriteOptions,
): Promise<Stored> {
  const object = decode(request, body, options)
  if (Number(object.metadata.resourceVersion) > 0) {
    throw errors.badRequest('resourceVersion should not be set on objects to be created')
  }
  forgetServerFields(object)
  recordOwnership(request, object, undefined, options)
  return untilCommitted(() => insert(registry, request, object, options))
}
