/** Pure: which of a namespace's targets get one object, and with how many replicas. */
import type { Assignment, Member } from '../../../apis/cellplane/assignment.js'
import { isLeftToOperator } from '../../../apis/cellplane/connections.js'
import { annotations } from '../../../apis/cellplane/names.js'
import type { KubeObject } from '../../../apis/meta.js'
import type { Rollout } from '../../../apis/scheduling/placement.js'
import type { TargetRef } from '../../../apis/workload/sync-target.js'
import type { Kind } from '../../registry/kind.js'
import { getOwn, isObject } from '../../runtime/json.js'
import { divideDuringMoves, type Split } from './divide.js'
import { rankedBy } from './order.js'

export interface Share {
  ref: TargetRef
  /** Unset: as many as the object says. */
  replicas?: number
  /** Why the target's copy, if it has one, must stay as it is. */
  problem?: { reason: string; message: string }
  /** Every Assignment that names the target is moving away from it. */
  leaving?: boolean
}

interface Scaled {
  scale?: { specReplicas: readonly string[] }
}

/** As much of a Kind as a client can learn from discovery. */
export type SharedKind = Pick<Kind, 'group' | 'plural'> & Scaled & { versions: readonly [Scaled, ...Scaled[]] }

/** What goes to every target of the Assignment, because a pinned object may need it. */
const SUPPORTING = new Set(['/namespaces', '/configmaps', '/secrets', '/serviceaccounts'])
const RUNS_TO_COMPLETION = new Set(['batch/jobs', 'batch/cronjobs'])

export const NO_SUCH_TARGET = 'NoSuchTarget'

const NOT_BOUND = {
  reason: 'BindForbidden',
  message: "the Placement's author may no longer use this target, so its copy stays as it is",
}

export const takesRunOn = ({ group, plural }: SharedKind): boolean => RUNS_TO_COMPLETION.has(`${group}/${plural}`)

/** The names in the object's `targets` annotation, if it has one. */
export function namedTargetsOf({ metadata }: KubeObject): string[] | undefined {
  const text = metadata.annotations?.[annotations.targets]
  return text === undefined ? undefined : [...new Set(text.split(/[\s,]+/).filter(Boolean))]
}

/** A Namespace goes wherever its objects do. */
export const pinsOf = (object: KubeObject): string[] | undefined =>
  object.metadata.namespace ? namedTargetsOf(object) : undefined

function replicasOf(kind: SharedKind, object: KubeObject): number | undefined {
  const path = (kind.versions[0].scale ?? kind.scale)?.specReplicas
  const value = path?.reduce<unknown>((inner, key) => (isObject(inner) ? getOwn(inner, key) : undefined), object)
  return typeof value === 'number' ? value : undefined
}

const pinnedSplit = ({ status }: Assignment, pins: readonly string[]): Split =>
  Object.fromEntries(status.targetRefs.filter((it) => pins.includes(it.name)).map((it) => [it.uid, it.weight ?? 1]))

/** By UID, the replicas of the targets that do not get all of them. */
function dividedReplicas(
  kind: SharedKind,
  object: KubeObject,
  assignments: readonly Assignment[],
): Map<string, number> {
  const total = replicasOf(kind, object)
  if (total === undefined) return new Map()
  const pins = pinsOf(object)
  const histories = assignments.flatMap((it) => {
    const { splits } = it.status
    return splits ? [pins ? [pinnedSplit(it, pins)] : splits] : []
  })
  const shares = divideDuringMoves(total, histories, `${object.metadata.namespace}/${object.metadata.name}`)
  for (const { uid, role } of assignments.flatMap(({ status }) => (status.splits ? [] : status.targetRefs))) {
    if (pins || role !== 'Pinned') shares.delete(uid)
  }
  return shares
}

/** One member for each target, the longest-standing first, with the fullest part that any Assignment gives it. */
function membersOf(assignments: readonly Assignment[]): Member[] {
  const oldestFirst = rankedBy(assignments, ({ metadata }) => [metadata.creationTimestamp ?? '', metadata.name])
  const members = new Map<string, Member>()
  for (const member of oldestFirst.flatMap(({ status }) => status.targetRefs)) {
    const known = members.get(member.uid) ?? member
    const role = known.role === 'Chosen' || member.role === 'Pinned' ? known.role : member.role
    members.set(member.uid, { ...member, role, held: known.held && member.held })
  }
  return [...members.values()]
}

function annotationProblem(kind: SharedKind, object: KubeObject, wanted: readonly Member[]): Share['problem'] {
  const runOn = takesRunOn(kind) ? object.metadata.annotations?.[annotations.runOn] : undefined
  if (runOn !== undefined && runOn !== 'One' && runOn !== 'All') {
    return { reason: 'InvalidAnnotation', message: `the annotation ${annotations.runOn} must be One or All` }
  }
  if (!pinsOf(object) || wanted.length > 0) return undefined
  const message = `the annotation ${annotations.targets} names no target that the namespace's Placements can choose`
  return { reason: NO_SUCH_TARGET, message }
}

/**
 * The targets of one object, by name. `holders` are the UIDs of those that have been given it already: a Job that runs
 * on one target stays there, and a mistyped annotation removes nothing.
 */
export function sharesOf(
  kind: SharedKind,
  object: KubeObject,
  assignments: readonly Assignment[],
  holders: readonly string[] = [],
): Share[] {
  const members = membersOf(assignments)
  const pins = pinsOf(object)
  const isSupporting = SUPPORTING.has(`${kind.group}/${kind.plural}`)
  const ordinary = members.filter(({ role }) => isSupporting || role !== 'Pinned')
  const holderUIDs = new Set(holders)
  const holding = members.filter(({ uid }) => holderUIDs.has(uid))
  let wanted = pins ? members.filter(({ name }) => pins.includes(name)) : ordinary

  const problem = annotationProblem(kind, object, wanted)
  if (problem) wanted = holding.length > 0 ? holding : ordinary
  else if (takesRunOn(kind) && object.metadata.annotations?.[annotations.runOn] === 'One') {
    const unfitness = (it: Member) => [!holderUIDs.has(it.uid), it.held, it.notReady, it.role === 'Leaving']
    wanted = rankedBy(wanted, (it) => unfitness(it).map((isSo) => (isSo ? 1 : 0))).slice(0, 1)
  }

  wanted = wanted.filter(({ uid }) => !isLeftToOperator(object, uid))
  const replicas = dividedReplicas(kind, object, assignments)
  return rankedBy(wanted, ({ name, uid }) => [name, uid]).map((member) => {
    const { cluster, name, uid, role, held } = member
    const why = held ? NOT_BOUND : problem
    return {
      ref: { cluster, name, uid },
      ...(replicas.has(uid) && { replicas: replicas.get(uid) }),
      ...(why && { problem: why }),
      ...(role === 'Leaving' && { leaving: true }),
    }
  })
}

/** The most cautious rollout that any of a namespace's Placements asks for. */
export function rolloutOf(assignments: readonly Assignment[]): Rollout | undefined {
  const rollouts = assignments.flatMap(({ status }) => status.rollout ?? [])
  return rankedBy(rollouts, ({ maxConcurrent, byCell }) => [maxConcurrent, byCell])[0]
}
