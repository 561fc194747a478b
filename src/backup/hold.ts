/** How a restore keeps every syncer from writing, whether or not its cluster is ahead of the backup. */
import { syncTargets, type SyncTarget } from '../../apis/workload/sync-target.js'
import { parseKey } from '../registry/keys.js'
import { encode, headerOf } from '../registry/stored.js'
import { RESTORED } from '../runtime/restored.js'
import type { SavedEntry } from './format.js'

export function isTarget({ key }: SavedEntry): boolean {
  const { group, resource } = parseKey(key) ?? {}
  return group === syncTargets.group && resource === syncTargets.plural
}

/** A takeover that was open or agreed to when the backup was taken says nothing about the cluster as it is now. */
export function heldTarget({ key, value }: SavedEntry): SavedEntry {
  const target = JSON.parse(value.toString('utf8', value.indexOf('\n'))) as SyncTarget
  target.apiVersion = headerOf(value).apiVersion
  target.metadata.generation = (target.metadata.generation ?? 0) + 1
  target.spec.takeOver = RESTORED
  delete target.status?.takeover
  return { key, value: encode(target) }
}
