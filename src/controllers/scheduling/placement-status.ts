import type { Condition } from '../../../apis/meta.js'
import type { Placement } from '../../../apis/scheduling/placement.js'
import { abridged } from '../../registry/kinds/cells.js'
import { condition, withConditions } from '../../runtime/conditions.js'
import { schedule, type Pool } from './schedule.js'

export interface PlacementFacts {
  pool: Pool
  /** The path of the location workspace. Unset if there is none. */
  path?: string
  isBound: boolean
}

function readiness({ spec }: Placement, { pool, path }: PlacementFacts): Condition {
  if (!path) return condition('Ready', false, 'LocationNotFound', `there is no workspace ${spec.locationWorkspace}`)
  if (pool.locations.length > 0) return condition('Ready', true, 'LocationSelected')
  const why = pool.candidates.length > 0 ? `no Location in ${path} matches` : `${path} has no SyncTarget`
  return condition('Ready', false, 'LocationNoMatch', why)
}

/** Scheduled says whether a new namespace would get its targets, and otherwise which rule each target fails. */
function schedulability({ spec }: Placement, { pool }: PlacementFacts): Condition {
  const { scheduled, rejected = [] } = schedule(spec, pool, { namespace: '', assigned: [], holdsClaims: false })
  if (scheduled.status === 'True' || rejected.length === 0) return scheduled
  const reasons = rejected.map(({ target, message }) => `${target}: ${message}`)
  return { ...scheduled, message: `${scheduled.message} (${abridged(reasons, 10, '; ')})` }
}

export function planPlacementStatus(placement: Placement, facts: PlacementFacts, now: string): Placement['status'] {
  const { pool, path, isBound } = facts
  const locationName = pool.locations[0]?.metadata.name
  const conditions = [readiness(placement, facts), schedulability(placement, facts)]
  const observed = conditions.map((it) => ({ ...it, observedGeneration: placement.metadata.generation }))
  return {
    phase: locationName ? (isBound ? 'Bound' : 'Unbound') : 'Pending',
    selectedLocation: path && locationName ? { path, locationName } : undefined,
    conditions: withConditions(placement.status?.conditions, observed, now),
  }
}
