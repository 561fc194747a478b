/** Pure: from what the hub knows to where an object runs, and why not. */
import type { Delivery, DeliveryStatus } from '../../../apis/cellplane/delivery.js'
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
  /** The copy's own counts, for a kind that has replicas. */
  replicas?: { ready: number; wanted: number }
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
  const isStale = spec.action !== 'Delete' && metadata.annotations?.[annotations.objectGeneration] !== generation
  if (isStale) return { target: spec.target, version: status.version, namespace: status.namespace, ...NOT_RENDERED }
  const ready = Number(valueAt(copy, ['status', 'readyReplicas']) ?? 0)
  return {
    target: spec.target,
    ...outcome,
    replicas: copy?.replicas === undefined ? undefined : { ready, wanted: copy.replicas },
  }
}

function withoutDelivery({ kind }: Facts, name: string, target: SyncTarget | undefined): OnTarget {
  const offered = target?.status?.syncedResources
  const takesIt = offered?.some(({ group, resource }) => group === kind.group && resource === kind.plural) ?? true
  if (takesIt || !kind.namespaced) return { target: name, ...NOT_RENDERED }
  return { target: name, phase: 'Skipped', message: `its exports hold no ${qualified(kind.plural, kind.group)}` }
}

function whyUnwanted({ object, staysOnHub }: Facts): string | undefined {
  if (object.metadata.deletionTimestamp) return 'it is being deleted'
  return staysOnHub && `it stays on the hub: ${staysOnHub}`
}

function onTargets(facts: Facts): OnTarget[] {
  const generation = objectGeneration(facts.object)
  const targets = new Map(facts.targets.map((target) => [target.metadata.uid, target]))
  const rows = new Map<string | undefined, OnTarget>()
  const assigned = whyUnwanted(facts) ? [] : facts.assignments.flatMap(({ status }) => status.targetRefs)
  for (const { name, uid } of assigned) {
    rows.set(uid, withoutDelivery(facts, name, targets.get(uid)))
  }
  for (const delivery of facts.deliveries) {
    const uid = delivery.metadata.labels?.[labels.targetUID]
    // A target that has just been assigned again has yet to get its new order.
    if (delivery.spec.action !== 'Delete' || !rows.has(uid)) rows.set(uid, fromDelivery(delivery, generation))
  }
  const withHealth = [...rows].map(([uid, row]) => {
    const target = targets.get(uid)
    return { ...row, targetReady: target && isReady(target) }
  })
  return withHealth.sort((a, b) => a.target.localeCompare(b.target))
}

function whyUnplaced(facts: Facts): string | undefined {
  const { kind, namespace, placements } = facts
  if (!namespace) return `${qualified(kind.plural, kind.group)} are cluster-scoped, and stay on the hub`
  if (isSystemNamespace(namespace)) return 'namespaces named kube-* and cellplane-* are never synced'
  if (placements.length > 0 || whyUnwanted(facts)) return whyUnwanted(facts)
  return `no Placement selects the namespace ${namespace}; \`cellplane bind compute\` makes one`
}

function placementNotes({ placements, assignments }: Facts): string[] {
  return placements.flatMap(({ metadata: { name }, status }) => {
    const assignment = assignments.find(({ metadata }) => metadata.name === name)?.status
    const checks = [findCondition(status?.conditions, 'Ready'), findCondition(assignment?.conditions, 'Scheduled')]
    const unmet = checks.find((check) => check?.status === 'False')
    const notes = [
      unmet?.message ?? unmet?.reason ?? (assignment ? '' : 'no target is assigned yet'),
      assignment?.waitingFor,
    ]
    return notes.filter(Boolean).map((note) => `Placement ${name}: ${note}`)
  })
}

function verdictOf(facts: Facts, rows: OnTarget[]): Explanation['verdict'] {
  const has = (phase: OnTarget['phase']) => rows.some((row) => row.phase === phase)
  if (has('Blocked')) return 'Blocked'
  if (has('Failed')) return 'Failed'
  if (has('Pending')) return 'Pending'
  if (whyUnplaced(facts) || (has('Skipped') && !has('Synced'))) return 'Unplaced'
  const assigned = new Set(facts.assignments.map(({ metadata }) => metadata.name))
  const awaited = facts.placements.filter(({ status }) => status?.phase !== 'Pending')
  return has('Synced') && awaited.every(({ metadata }) => assigned.has(metadata.name)) ? 'Synced' : 'Pending'
}

export function explain(facts: Facts): Explanation {
  const { apiVersion, kind, metadata } = facts.object
  const targets = onTargets(facts)
  const unplaced = whyUnplaced(facts)
  return {
    object: { apiVersion, kind, namespace: metadata.namespace, name: metadata.name },
    verdict: verdictOf(facts, targets),
    targets,
    rejected: facts.assignments.flatMap(({ metadata, status }) =>
      (status.rejected ?? []).map((rejection) => ({ ...rejection, placement: metadata.name })),
    ),
    notes: unplaced ? [unplaced] : placementNotes(facts),
  }
}

/** After a failure, only targets that are at work are waited for, so that the answer is both quick and whole. */
export function isSettled({ verdict, targets }: Explanation): boolean {
  return verdict !== 'Pending' && !targets.some(({ phase, targetReady }) => phase === 'Pending' && targetReady)
}
