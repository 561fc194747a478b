/** After a restore, an instance leaves its clusters without a syncer as they are until somebody agrees. */
import { annotations } from '../../../../apis/cellplane/names.js'
import type { KubeObject } from '../../../../apis/meta.js'
import type { Inventory } from './inventory.js'

export const PAUSED = 'PausedAfterRestore'

export function endPause(inventory: Inventory): Promise<void> {
  inventory.restoredFrom = undefined
  return inventory.save()
}

/** The annotation names the backup, so one that came back with a later backup agrees to nothing. */
export async function staysPaused({ metadata }: KubeObject, inventory: Inventory): Promise<boolean> {
  const { restoredFrom } = inventory
  if (restoredFrom && metadata.annotations?.[annotations.resume] === restoredFrom) await endPause(inventory)
  return inventory.restoredFrom !== undefined
}

/** Undefined unless the instance is paused and has objects on such a cluster. */
export function pauseNotice({ restoredFrom, members }: Inventory, outlook: string): string | undefined {
  if (!restoredFrom || !members.some(({ kubeconfig }) => kubeconfig)) return undefined
  const remedy = `annotate the instance with ${annotations.resume}=${restoredFrom}`
  return `the hub was restored from a backup; to let it write to clusters without a syncer, ${remedy}; ${outlook}`
}
