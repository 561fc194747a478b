import type { Assignment } from '../../apis/cellplane/assignment.js'
import type { KubeObject } from '../../apis/meta.js'
import { sharesOf, type Share } from '../controllers/scheduling/shares.js'

export type { Share }

/** The targets that the hub gives an object, for a client that knows its kind only from discovery. */
export function expectedShares(
  { group, plural, scales }: { group: string; plural: string; scales: boolean },
  object: KubeObject,
  assignments: readonly Assignment[],
  holders: readonly string[],
): Share[] {
  const scale = scales ? { specReplicas: ['spec', 'replicas'] } : undefined
  return sharesOf({ group, plural, versions: [{ scale }] }, object, assignments, holders)
}
