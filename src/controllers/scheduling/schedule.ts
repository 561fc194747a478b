/** Pure and deterministic: which targets one Placement gives one namespace. */
import { createHash } from 'node:crypto'
import type { Assignment } from '../../../apis/cellplane/assignment.js'
import type { Condition } from '../../../apis/meta.js'
import type { Location, Placement } from '../../../apis/scheduling/placement.js'
import { isReady, type SyncTarget, type TargetRef } from '../../../apis/workload/sync-target.js'
import { condition } from '../../runtime/conditions.js'
import { getOwn } from '../../runtime/json.js'
import { matchesSelector } from '../../runtime/selectors.js'

export interface Candidate {
  ref: TargetRef
  target: SyncTarget
}

/** What a Placement can choose from: the targets of its location workspace, and the Locations there that it selects. */
export interface Pool {
  candidates: readonly Candidate[]
  locations: readonly Location[]
}

export interface Tenancy {
  namespace: string
  /** The targets that it has, which need not be in the pool any more. */
  assigned: readonly Candidate[]
  holdsClaims: boolean
}

export type Schedule = Omit<Assignment['status'], 'conditions'> & { scheduled: Condition }

interface Rejection {
  reason: string
  message: string
}

export const isIn = ({ spec }: Location, { metadata }: SyncTarget): boolean =>
  matchesSelector(spec.instanceSelector ?? {}, metadata.labels)

/** The rule that a target breaks, whether or not it has the namespace already. */
function misfit(
  { cellSelector = {} }: Placement['spec'],
  { locations }: Pool,
  target: SyncTarget,
): Rejection | undefined {
  if (!locations.some((location) => isIn(location, target))) {
    return { reason: 'LocationMismatch', message: 'it is in no Location that the Placement selects' }
  }
  for (const [type, id] of Object.entries(cellSelector)) {
    const actual = getOwn(target.spec.cells, type)
    if (actual === id) continue
    const where = actual === undefined ? `in no ${type} cell` : `in the cell ${type}=${actual}`
    return { reason: 'CellMismatch', message: `it is ${where}, and the Placement asks for ${type}=${id}` }
  }
  return undefined
}

/** Why a target takes no further namespace, although it keeps those that it has. */
export function unavailability(target: SyncTarget): Rejection | undefined {
  if (target.spec.unschedulable) return { reason: 'Unschedulable', message: 'it is cordoned' }
  return isReady(target) ? undefined : { reason: 'NotReady', message: 'it is not Ready' }
}

/** Spreads namespaces evenly, and the same way whatever other targets there are. */
function ranked(namespace: string, candidates: readonly Candidate[]): Candidate[] {
  const rankOf = ({ ref }: Candidate) => createHash('sha256').update(`${namespace}/${ref.name}`).digest('hex')
  const ranks = candidates.map((candidate) => ({ candidate, rank: rankOf(candidate) }))
  return ranks.sort((a, b) => (a.rank < b.rank ? -1 : 1)).map(({ candidate }) => candidate)
}

const namesOf = (candidates: readonly Candidate[]) => candidates.map(({ ref }) => ref.name).sort()
const among = (candidates: readonly Candidate[]) => {
  const uids = new Set(candidates.map(({ ref }) => ref.uid))
  return ({ ref }: Candidate) => uids.has(ref.uid)
}

/** Of the targets that should lose the namespace, those that keep it for now, and why. */
function retain(spec: Placement['spec'], leaving: Candidate[], shortfall: number, holdsClaims: boolean) {
  if (holdsClaims && !spec.allowDataLoss && leaving.length > 0) {
    const names = namesOf(leaving).join(', ')
    return {
      kept: leaving,
      waitingFor: `leaving ${names} would delete the namespace's claims there; set allowDataLoss to allow that`,
    }
  }
  const kept = leaving.slice(0, shortfall)
  return { kept, waitingFor: kept.length > 0 ? `a replacement for ${namesOf(kept).join(', ')}` : undefined }
}

export function schedule(spec: Placement['spec'], pool: Pool, { namespace, assigned, holdsClaims }: Tenancy): Schedule {
  const isAssigned = among(assigned)
  const rejections = new Map(
    pool.candidates.map((it) => [
      it,
      misfit(spec, pool, it.target) ?? (isAssigned(it) ? undefined : unavailability(it.target)),
    ]),
  )
  const fitting = ranked(
    namespace,
    pool.candidates.filter((candidate) => !rejections.get(candidate)),
  )
  const wanted = typeof spec.numberOfTargets === 'number' ? spec.numberOfTargets : undefined
  const chosen = [...fitting.filter(isAssigned), ...fitting.filter((it) => !isAssigned(it))].slice(0, wanted)

  const isChosen = among(chosen)
  const leaving = ranked(
    namespace,
    assigned.filter((candidate) => !isChosen(candidate)),
  )
  const shortfall = wanted === undefined ? (chosen.length > 0 ? 0 : Infinity) : wanted - chosen.length
  const { kept, waitingFor } = retain(spec, leaving, shortfall, holdsClaims)

  const refs = [...chosen, ...kept].map(({ ref }) => ref).sort((a, b) => (a.name < b.name ? -1 : 1))
  const notNeeded = { reason: 'NotNeeded', message: 'the namespace has enough targets' }
  const rejected = [...rejections].flatMap(([it, why]) =>
    isChosen(it) ? [] : { target: it.ref.name, ...(why ?? notNeeded) },
  )
  const lack = wanted === undefined ? 'no target fits' : `${chosen.length} of the ${wanted} targets asked for fit`
  return {
    targets: refs.map(({ name }) => name),
    targetRefs: refs.map((ref) => ({ ...ref, role: 'Chosen' })),
    rejected: rejected.length > 0 ? rejected.sort((a, b) => (a.target < b.target ? -1 : 1)) : undefined,
    waitingFor,
    scheduled:
      shortfall > 0 ? condition('Scheduled', false, 'NoValidTarget', lack) : condition('Scheduled', true, 'Scheduled'),
  }
}

/** What becomes of an Assignment whose Placement is gone, or selects the namespace no more. */
export function unschedule({ assigned, holdsClaims }: Tenancy, allowDataLoss = false): Schedule | undefined {
  if (!holdsClaims || allowDataLoss || assigned.length === 0) return undefined
  const names = namesOf(assigned)
  return {
    targets: names,
    targetRefs: assigned.map(({ ref }) => ({ ...ref, role: 'Leaving' })),
    waitingFor: `leaving ${names.join(', ')} would delete the namespace's claims there; delete them on the hub first`,
    scheduled: condition('Scheduled', false, 'NotSelected', 'no Placement of this name selects the namespace'),
  }
}
