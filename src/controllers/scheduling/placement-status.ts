import type { Condition } from '../../../apis/meta.js'
import type { Placement } from '../../../apis/scheduling/placement.js'
import { condition, withConditions } from '../../runtime/conditions.js'
import { forbiddenCondition } from './plan/choose.js'
import { MASS_SILENCE, type PlacementOutcome } from './plan/schedule.js'
import type { PlacementPolicy } from './policies.js'

function readiness(policy: PlacementPolicy): Condition {
  const { spec, path, candidates, locations } = policy
  if (policy.isForbidden) return forbiddenCondition('Ready', policy)
  if (!path) return condition('Ready', false, 'LocationNotFound', `there is no workspace ${spec.locationWorkspace}`)
  if (locations.length > 0) return condition('Ready', true, 'LocationSelected')
  const why = candidates.length > 0 ? `no Location in ${path} matches` : `${path} has no SyncTarget`
  return condition('Ready', false, 'LocationNoMatch', why)
}

function suspension({ spec, candidates }: PlacementPolicy): Condition[] {
  const isSuspended = spec.failover && candidates.some(({ outage }) => outage?.isWidespread)
  return isSuspended ? [condition('FailoverSuspended', true, 'MassSilence', MASS_SILENCE)] : []
}

export function planPlacementStatus(
  policy: PlacementPolicy,
  { cells, scheduled }: PlacementOutcome,
  isBound: boolean,
  now: string,
): Placement['status'] {
  const { placement, path } = policy
  const locationName = policy.locations[0]?.metadata.name
  const conditions = [readiness(policy), scheduled, ...suspension(policy)]
  const observed = conditions.map((it) => ({ ...it, observedGeneration: placement.metadata.generation }))
  const lasting = placement.status?.conditions?.filter(({ type }) => conditions.some((it) => it.type === type))
  return {
    phase: locationName ? (isBound ? 'Bound' : 'Unbound') : 'Pending',
    selectedLocation: path && locationName ? { path, locationName } : undefined,
    cells: isBound ? cells : undefined,
    conditions: withConditions(lasting, observed, now),
  }
}
