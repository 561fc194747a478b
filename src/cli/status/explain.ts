/** Pure: from what the hub knows to where an object runs, and why not. */
import { isRemoval, type Delivery, type DeliveryStatus } from '../../../apis/cellplane/delivery.js'
import { annotations, isSystemNamespace, labels } from '../../../apis/cellplane/names.js'
import { qualified } from '../../../apis/meta.js'
import { isReady, type SyncTarget } from '../../../apis/workload/sync-target.js'
import { findCondition } from '../../runtime/conditions.js'
import { valueAt } from '../../runtime/json.js'
import { objectGeneration } from '../../runtime/object-generation.js'
import type { Facts } from './facts.js'

export interface OnTarget extends Omit<DeliveryStatus, 'copy' | 'fingerprint'> {
  target: string
  /** Unset if the user may not see the target. */
  targetReady?: boolean
  /** Its part of the replicas under Divide, before any Override. */
  share?: number
  /** The namespace is moving away from it. */
  leaving?: boolean
  /** The copy's own counts, for a kind that has replicas. */
  replicas?: { ready: number; wanted: number }
  /** What the target chose for a Service's ports. */
  nodePorts?: { name?: string; port: number; protocol?: string; nodePort: number }[]
}

export interface Explanation {
  object: { apiVersion: string; kind: string; namespace?: string; name: string }
  /** Synced: on every target that it should be on. Unplaced: it goes nowhere, however long one waits. */
  verdict: 'Synced' | 'Pending' | 'Blocked' | 'Failed' | 'Unplaced'
  targets: OnTarget[]
  rejected: { target: string; placement: string; reason: string; message: string }[]
  /** What stands in the way, apart from single targets. */
  notes: string[]
}

const NOT_RENDERED = { phase: 'Pending', message: 'the hub has not yet acted on the latest change' } as const

function fromDelivery({ metadata, spec, status }: Delivery, generation: string): OnTarget {
  const { copy, fingerprint, ...outcome } = status
  const isStale = !isRemoval(spec) && metadata.annotations?.[annotations.objectGeneration] !== generation
  if (isStale) return { target: spec.target, version: status.version, namespace: status.namespace, ...NOT_RENDERED }
  const ready = Number(valueAt(copy, ['status', 'readyReplicas']) ?? 0)
  return {
    target: spec.target,
    ...outcome,
    replicas: copy?.replicas === undefined ? undefined : { ready, wanted: copy.replicas },
    nodePorts: valueAt(copy, ['allocations', 'ports']) as OnTarget['nodePorts'],
  }
}

/** A target that the user may not see is taken to sync any kind that has a namespace. */
function syncsKind({ kind, namespace }: Facts, target: SyncTarget | undefined): boolean {
  if (namespace && !kind.namespaced) return true
  const offered = target?.status?.syncedResources
  return offered?.some(({ group, resource }) => group === kind.group && resource === kind.plural) ?? kind.namespaced
}

function withoutDelivery(facts: Facts, name: string, target: SyncTarget | undefined): OnTarget {
  if (syncsKind(facts, target)) return { target: name, ...NOT_RENDERED }
  const message = `its exports and spec.extraResources hold no ${qualified(facts.kind.plural, facts.kind.group)}`
  return { target: name, phase: 'Skipped', message }
}

function whyUnwanted({ object, staysOnHub }: Facts): string | undefined {
  if (object.metadata.deletionTimestamp) return 'it is being deleted'
  return staysOnHub && `it stays on the hub: ${staysOnHub}`
}

function onTargets(facts: Facts): OnTarget[] {
  const generation = objectGeneration(facts.object)
  const targets = new Map(facts.targets.map((target) => [target.metadata.uid, target]))
  const shares = new Map(whyUnwanted(facts) ? [] : facts.shares.map((share) => [share.ref.uid, share]))
  const rows = new Map<string, OnTarget>()
  for (const [uid, { ref }] of shares) rows.set(uid, withoutDelivery(facts, ref.name, targets.get(uid)))
  for (const delivery of facts.deliveries) {
    const uid = delivery.metadata.labels?.[labels.targetUID] ?? ''
    // A target that has just been assigned again has yet to get its new order.
    if (!isRemoval(delivery.spec) || !rows.has(uid)) rows.set(uid, fromDelivery(delivery, generation))
  }
  const whole = [...rows].map(([uid, row]) => {
    const [target, share] = [targets.get(uid), shares.get(uid)]
    return { ...row, share: share?.replicas, leaving: share?.leaving, targetReady: target && isReady(target) }
  })
  return whole.sort((a, b) => a.target.localeCompare(b.target))
}

function whyUnplaced(facts: Facts): string | undefined {
  const { kind, namespace, placements, deliveries, targets, shares } = facts
  if (namespace && isSystemNamespace(namespace)) return 'namespaces named kube-* and cellplane-* are never synced'
  if (whyUnwanted(facts)) return whyUnwanted(facts)
  if (namespace) {
    const isPlaced = placements.length > 0 || shares.length > 0
    return isPlaced
      ? undefined
      : `no Placement selects the namespace ${namespace}; \`cellplane bind compute\` makes one`
  }
  if (deliveries.length > 0 || (shares.length > 0 && targets.some((target) => syncsKind(facts, target))))
    return undefined
  return `${qualified(kind.plural, kind.group)} are cluster-scoped, and go only to targets that hold a namespace of this workspace and list them in spec.extraResources`
}

function placementNotes({ placements, assignments }: Facts): string[] {
  const names = new Set([...placements, ...assignments].map(({ metadata }) => metadata.name))
  return [...names].flatMap((name) => {
    const placement = placements.find(({ metadata }) => metadata.name === name)?.status
    const assignment = assignments.find(({ metadata }) => metadata.name === name)?.status
    const checks = [findCondition(placement?.conditions, 'Ready'), findCondition(assignment?.conditions, 'Scheduled')]
    const unmet = checks.find((check) => check?.status === 'False')
    const notes = [
      unmet?.message ?? unmet?.reason ?? (assignment ? '' : 'no target is assigned yet'),
      assignment?.waitingFor && `a move is waiting: ${assignment.waitingFor}`,
    ]
    return notes.filter(Boolean).map((note) => `Placement ${name}: ${note}`)
  })
}

function verdictOf(facts: Facts, { placements, assignments }: Facts, rows: OnTarget[]): Explanation['verdict'] {
  const has = (phase: OnTarget['phase']) => rows.some((row) => row.phase === phase)
  if (has('Blocked')) return 'Blocked'
  if (has('Failed')) return 'Failed'
  if (has('Pending')) return 'Pending'
  if (whyUnplaced(facts) || (has('Skipped') && !has('Synced'))) return 'Unplaced'
  const assigned = new Set(assignments.map(({ metadata }) => metadata.name))
  const awaited = placements.filter(({ status }) => status?.phase !== 'Pending')
  return has('Synced') && awaited.every(({ metadata }) => assigned.has(metadata.name)) ? 'Synced' : 'Pending'
}

export function explain(facts: Facts): Explanation {
  const { apiVersion, kind, metadata } = facts.object
  const targets = onTargets(facts)
  const unplaced = whyUnplaced(facts)
  // A cluster-scoped object follows no Placement of its own.
  const scheduling = facts.namespace ? facts : { ...facts, placements: [], assignments: [] }
  return {
    object: { apiVersion, kind, namespace: metadata.namespace, name: metadata.name },
    verdict: verdictOf(facts, scheduling, targets),
    targets,
    rejected: scheduling.assignments.flatMap(({ metadata, status }) =>
      (status.rejected ?? []).map((rejection) => ({ ...rejection, placement: metadata.name })),
    ),
    notes: unplaced ? [unplaced] : placementNotes(scheduling),
  }
}

/** After a failure, only targets that are at work are waited for, so that the answer is both quick and whole. */
export function isSettled({ verdict, targets }: Explanation): boolean {
  const isAtWork = ({ phase, reason, targetReady, standing }: OnTarget) =>
    phase === 'Pending' && targetReady && !standing && reason !== 'TargetPaused'
  return verdict !== 'Pending' && !targets.some(isAtWork)
}
