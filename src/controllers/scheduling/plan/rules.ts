/** The rules that judge one target at a time. */
import type { Location, Placement } from '../../../../apis/scheduling/placement.js'
import { isPaused, isReady, type SyncTarget } from '../../../../apis/workload/sync-target.js'
import { getOwn } from '../../../runtime/json.js'
import { parseQuantity } from '../../../runtime/quantity.js'
import { matchesSelector } from '../../../runtime/selectors.js'
import { tieBreak } from '../order.js'
import type { Candidate, Cells, Policy, Rejection, Round } from './model.js'

type Spec = Placement['spec']

export const cellOf = ({ target }: Candidate, type: string): string | undefined => getOwn(target.spec.cells, type)

export const isIn = ({ spec }: Location, { metadata }: SyncTarget): boolean =>
  matchesSelector(spec.instanceSelector ?? {}, metadata.labels)

export const wantedOf = ({ numberOfTargets }: Spec): number =>
  typeof numberOfTargets === 'number' ? numberOfTargets : Infinity

export const isEnough = (spec: Spec, count: number): boolean =>
  count >= (spec.numberOfTargets === 'All' ? 1 : wantedOf(spec))

export const weightOf = ({ weights }: Spec, { metadata }: SyncTarget): number =>
  weights?.find(({ selector }) => matchesSelector(selector, metadata.labels))?.weight ?? 1

/** Every namespace ranks the same targets, whose quantities are worth parsing only once. */
const rooms = new WeakMap<SyncTarget, number[]>()

const amountOf = ({ status }: SyncTarget, name: string) =>
  Number(parseQuantity(status?.allocatable?.[name] ?? status?.capacity?.[name] ?? '')?.nanos ?? 0) / 1e9

/** CPUs, then memory. Clusters of one size differ in the last digits of their memory, which must not decide. */
export function roomOf({ target }: Candidate): number[] {
  let room = rooms.get(target)
  if (!room) rooms.set(target, (room = [amountOf(target, 'cpu'), Number(amountOf(target, 'memory').toPrecision(2))]))
  return room
}

/** Guests of one workspace often use the same names, and must not all draw the same lot. */
export const lotOf = ({ cluster }: Round, { ref }: Candidate, names: string): number =>
  tieBreak(ref.cluster === cluster ? names : `${cluster}/${names}`)

/** The first of these cells that the target is not in. */
function outside(cells: Cells, candidate: Candidate, reason: string, why: string): Rejection | undefined {
  const type = Object.keys(cells)
    .sort()
    .find((type) => cellOf(candidate, type) !== cells[type])
  if (type === undefined) return undefined
  const actual = cellOf(candidate, type)
  const where = actual === undefined ? `in no ${type} cell` : `in the cell ${type}=${actual}`
  return { reason, message: `it is ${where}, and ${why} ${type}=${cells[type]}` }
}

export const outsideAffinity = ({ cells = {} }: Policy, candidate: Candidate): Rejection | undefined =>
  outside(cells, candidate, 'CellAffinity', "the Placement's namespaces are in")

function lackOfCell(candidate: Candidate, spec: Spec, rule: 'cellAffinity' | 'spreadAcrossCells') {
  const type = spec[rule]?.find((type) => cellOf(candidate, type) === undefined)
  return type ? { reason: 'MissingCell', message: `it is in no ${type} cell, which ${rule} needs` } : undefined
}

/** Why the Placement does not describe the target. */
export function misfit({ spec, locations, only }: Policy, candidate: Candidate): Rejection | undefined {
  if (only && !only.includes(candidate.ref.name)) {
    return { reason: 'NotNamed', message: 'the Placement is limited to other targets' }
  }
  if (!locations.some((location) => isIn(location, candidate.target))) {
    return { reason: 'LocationMismatch', message: 'it is in no Location that the Placement selects' }
  }
  return (
    outside(spec.cellSelector ?? {}, candidate, 'CellMismatch', 'the Placement asks for') ??
    lackOfCell(candidate, spec, 'cellAffinity') ??
    lackOfCell(candidate, spec, 'spreadAcrossCells')
  )
}

/** Why the target's admin wants every namespace off it. */
export function eviction({ spec }: SyncTarget, now: number): Rejection | undefined {
  if (spec.removal) return { reason: 'Removing', message: 'it is being removed' }
  const isDue = spec.evictAfter !== undefined && Date.parse(spec.evictAfter) <= now
  return isDue ? { reason: 'Evicted', message: 'it is being drained' } : undefined
}

/** How long until the target is failed over, if things stay as they are. */
export function failoverInMs({ failover }: Spec, { target, outage }: Candidate): number {
  if (!failover || !outage || outage.isWidespread || isPaused(target)) return Infinity
  return Math.max(failover.afterSeconds * 1000 - outage.ms, outage.settlesInMs)
}

export function failure(spec: Spec, candidate: Candidate): Rejection | undefined {
  if (failoverInMs(spec, candidate) > 0) return undefined
  return { reason: 'FailedOver', message: `it has not been Ready for ${spec.failover?.afterSeconds} s` }
}

export const NOT_READY: Rejection = { reason: 'NotReady', message: 'it is not Ready' }

/** Why a target takes no further namespace, although it keeps those that it has. */
export function unavailability(target: SyncTarget): Rejection | undefined {
  if (target.spec.unschedulable) return { reason: 'Unschedulable', message: 'it is cordoned' }
  // A syncer that has paused before an unfamiliar hub needs its namespaces, or all its copies would be strays.
  if (target.spec.paused) return { reason: 'Paused', message: 'it is paused' }
  return isReady(target) ? undefined : NOT_READY
}

/** Whether it is one of those, and so no reason to leave. */
export const isPassing = ({ reason }: Rejection): boolean => ['Unschedulable', 'Paused', 'NotReady'].includes(reason)
