/** Pure: what a Cluster and its control plane say of themselves. */
import type { Cluster } from '../../../apis/cluster/cluster.js'
import type { NestedControlPlane } from '../../../apis/cluster/control-plane.js'
import type { Condition } from '../../../apis/meta.js'
import { condition, findCondition, isTrue, withConditions } from '../../runtime/conditions.js'
import type { Obstacle } from './obstacle.js'
import type { Site } from './site.js'

export const verdict = (type: string, obstacle?: Pick<Obstacle, 'reason' | 'message'>): Condition =>
  obstacle ? condition(type, false, obstacle.reason, obstacle.message) : condition(type, true, type)

export function planPlaneStatus(
  old: NestedControlPlane['status'],
  found: Pick<Site, 'status' | 'conditions'>,
  obstacle: Obstacle | undefined,
  now: string,
): NestedControlPlane['status'] {
  const status = { initialized: false, ...old, ...found.status, ready: !obstacle }
  const available = verdict('Available', status.initialized ? undefined : obstacle)
  const conditions = [verdict('Ready', obstacle), available, ...found.conditions]
  return { ...status, conditions: withConditions(old?.conditions, conditions, now) }
}

export interface ClusterFacts {
  plane?: NestedControlPlane
  /** Why the Cluster does not have the object that it names. */
  planeObstacle?: Obstacle
  infrastructureObstacle?: Obstacle
}

const WAITING = { reason: 'WaitingForControlPlane', message: 'the control plane is not ready' }

function whyNotReady({ plane, planeObstacle }: ClusterFacts) {
  if (plane?.status?.ready) return undefined
  const { reason = WAITING.reason, message = WAITING.message } =
    planeObstacle ?? findCondition(plane?.status?.conditions, 'Ready') ?? {}
  return { reason, message }
}

export function planClusterStatus({ metadata, spec, status }: Cluster, facts: ClusterFacts, now: string) {
  const { initialized, endpoint, controlPlaneEndpoint, conditions } = facts.plane?.status ?? {}
  const ofPlane = whyNotReady(facts)
  const ofInfrastructure =
    facts.infrastructureObstacle ?? (ofPlane && { ...WAITING, reason: 'WaitingForInfrastructure' })
  const wasInitialized = initialized || isTrue(status?.conditions, 'ControlPlaneInitialized')
  const uninitialized = { reason: 'WaitingForControlPlaneProviderInitialized', message: 'there is no kubeconfig yet' }
  const placed = findCondition(conditions, 'WorkloadsPlaced')
  const wanted = [
    verdict('Ready', ofPlane ?? ofInfrastructure),
    verdict('ControlPlaneReady', ofPlane),
    verdict('ControlPlaneInitialized', wasInitialized ? undefined : uninitialized),
    verdict('InfrastructureReady', ofInfrastructure),
    ...(placed ? [placed] : []),
  ]
  const underWay = spec.controlPlaneRef || spec.infrastructureRef ? 'Provisioning' : 'Pending'
  return {
    phase: metadata.deletionTimestamp ? 'Deleting' : ofInfrastructure ? underWay : 'Provisioned',
    controlPlaneReady: !ofPlane,
    infrastructureReady: !ofInfrastructure,
    controlPlaneEndpoint,
    endpoint,
    observedGeneration: metadata.generation,
    conditions: withConditions(status?.conditions, wanted, now),
  } satisfies Cluster['status']
}
