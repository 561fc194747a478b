import type { ObjectMeta } from '../../../apis/meta.js'
import { POLICY_FINALIZERS, type DeleteOptions } from '../../registry/deleting.js'

/** An owner is `waiting` while it is deleted in the foreground, and `present` unless it is known not to be. */
export type OwnerState = 'present' | 'waiting' | 'absent'

type Plan =
  | { action: 'keep' }
  | { action: 'disown'; owners: string[] }
  | { action: 'delete'; policy: DeleteOptions['propagationPolicy'] }

export const deletesDependentsFirst = ({ deletionTimestamp, finalizers }: ObjectMeta): boolean =>
  deletionTimestamp !== undefined && finalizers?.includes(POLICY_FINALIZERS.Foreground) === true

/** What becomes of an object, given the state of each of its owners by UID. */
export function planCollection(
  { finalizers = [] }: ObjectMeta,
  owners: ReadonlyMap<string, OwnerState>,
  hasDependents: boolean,
): Plan {
  const leaving = [...owners.keys()].filter((uid) => owners.get(uid) !== 'present')
  if (leaving.length === 0) return { action: 'keep' }
  if (leaving.length < owners.size) return { action: 'disown', owners: leaving }
  // An owner that waits for this object waits for all below it too.
  if (hasDependents && [...owners.values()].includes('waiting')) return { action: 'delete', policy: 'Foreground' }
  const carried = (['Orphan', 'Foreground'] as const).find((policy) => finalizers.includes(POLICY_FINALIZERS[policy]))
  return { action: 'delete', policy: carried ?? 'Background' }
}
