/** How a restore keeps every cluster from being written to, whether or not it is ahead of the backup. */
import { graphInventories, type GraphInventory } from '../../apis/kro/records.js'
import type { KubeObject } from '../../apis/meta.js'
import { syncTargets, type SyncTarget } from '../../apis/workload/sync-target.js'
import { parseKey } from '../registry/keys.js'
import { encode, headerOf } from '../registry/stored.js'
import { RESTORED } from '../runtime/restored.js'
import type { SavedEntry } from './format.js'

function isOf(type: { group: string; plural: string }, { key }: SavedEntry): boolean {
  const { group, resource } = parseKey(key) ?? {}
  return group === type.group && resource === type.plural
}

function objectIn<T extends KubeObject>({ value }: SavedEntry): T {
  return { ...(JSON.parse(value.toString('utf8', value.indexOf('\n'))) as T), apiVersion: headerOf(value).apiVersion }
}

export const isTarget = (entry: SavedEntry): boolean => isOf(syncTargets, entry)

/** Whether it stands for an instance of a resource graph that has objects on a cluster without a syncer. */
export const isDirectInstance = (entry: SavedEntry): boolean =>
  isOf(graphInventories, entry) && objectIn<GraphInventory>(entry).spec.members.some(({ kubeconfig }) => kubeconfig)

/** A takeover that was open or agreed to when the backup was taken says nothing about the cluster as it is now. */
function heldTarget(target: SyncTarget): SyncTarget {
  target.metadata.generation = (target.metadata.generation ?? 0) + 1
  target.spec.takeOver = RESTORED
  delete target.status?.takeover
  return target
}

/** The entry as a restore stores it. */
export function held(entry: SavedEntry, takenAt: string): SavedEntry {
  if (isTarget(entry)) return { key: entry.key, value: encode(heldTarget(objectIn(entry))) }
  if (!isOf(graphInventories, entry)) return entry
  // Also one that had yet to reach a cluster when the backup was taken.
  const inventory = objectIn<GraphInventory>(entry)
  inventory.spec.restoredFrom = takenAt
  return { key: entry.key, value: encode(inventory) }
}
