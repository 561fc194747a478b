import type { ManagedFieldsEntry } from '../../../apis/meta.js'
import { union, type FieldSet } from './field-set.js'
import { fromFieldsV1, goJson, toFieldsV1 } from './fields-v1.js'

/** An entry of managedFields, decoded. */
export interface Owner {
  manager: string
  operation: 'Apply' | 'Update'
  apiVersion: string
  subresource?: string
  time?: string
  fields: FieldSet
}

/** Owns what an untracked object already holds, so that the first apply cannot overwrite it unawares. */
export const BEFORE_FIRST_APPLY = 'before-first-apply'

const MOST_UPDATERS = 10

/** An applier is the same in every version; an updater has one entry for each. */
export function ownerId({ manager, operation, apiVersion, subresource }: Omit<Owner, 'fields'>): string {
  const version = operation === 'Update' ? `,"version":${goJson(apiVersion)}` : ''
  const through = subresource ? `,"subresource":${goJson(subresource)}` : ''
  return `{"manager":${goJson(manager)},"operation":"${operation}"${version}${through}}`
}

/** None at all if any entry is malformed. */
export function decodeOwners(entries: readonly ManagedFieldsEntry[] | undefined): Owner[] {
  if (!entries) return []
  const owners = new Map<string, Owner>()
  for (const entry of entries) {
    const owner = decodeOwner(entry)
    if (!owner) return []
    owners.set(ownerId(owner), owner)
  }
  return [...owners.values()]
}

function decodeOwner(entry: ManagedFieldsEntry): Owner | undefined {
  const { manager = '', operation, apiVersion, subresource, time, fieldsType } = entry
  if ((operation !== 'Apply' && operation !== 'Update') || !apiVersion || fieldsType !== 'FieldsV1') return undefined
  try {
    return { manager, operation, apiVersion, subresource, time, fields: fromFieldsV1(entry.fieldsV1) }
  } catch {
    return undefined
  }
}

export function encodeOwners(owners: readonly Owner[]): ManagedFieldsEntry[] | undefined {
  if (owners.length === 0) return undefined
  return (owners.length > 1 ? owners.toSorted(inEntryOrder) : owners).map(encodeOwner)
}

function encodeOwner({ manager, operation, apiVersion, time, fields, subresource }: Owner): ManagedFieldsEntry {
  const entry: ManagedFieldsEntry = {
    manager,
    operation,
    apiVersion,
    time,
    fieldsType: 'FieldsV1',
    fieldsV1: toFieldsV1(fields),
  }
  if (subresource) entry.subresource = subresource
  if (!time) delete entry.time
  if (!manager) delete entry.manager
  return entry
}

function inEntryOrder(a: Owner, b: Owner): number {
  for (const key of ['operation', 'time', 'manager', 'apiVersion', 'subresource'] as const) {
    const [first, second] = [a[key] ?? '', b[key] ?? '']
    if (first !== second) return first < second ? -1 : 1
  }
  return 0
}

/** Folds the oldest updaters into one entry for each version, until few enough are left. */
export function capUpdaters(owners: Owner[]): Owner[] {
  const updaters = owners.filter(({ operation }) => operation === 'Update')
  let excess = updaters.length - MOST_UPDATERS
  if (excess <= 0) return owners
  const oldest = new Map<string, Set<Owner>>()
  for (const updater of updaters.sort(inEntryOrder)) {
    if (excess === 0) break
    if (oldest.has(updater.apiVersion)) excess--
    oldest.set(updater.apiVersion, (oldest.get(updater.apiVersion) ?? new Set<Owner>()).add(updater))
  }
  return [...oldest].reduce(
    (rest, [apiVersion, group]) => (group.size > 1 ? fold(rest, group, apiVersion) : rest),
    owners,
  )
}

function fold(owners: Owner[], group: ReadonlySet<Owner>, apiVersion: string): Owner[] {
  const ancient = {
    manager: 'ancient-changes',
    operation: 'Update',
    apiVersion,
    time: [...group].at(-1)?.time,
  } as const
  const isFolded = (owner: Owner) => group.has(owner) || ownerId(owner) === ownerId(ancient)
  const fields = union(owners.filter(isFolded).map((owner) => owner.fields))
  return [...owners.filter((owner) => !isFolded(owner)), { ...ancient, fields }]
}
