/**
 * Who owns which label and cell of a target. The claims are an annotation of the target, so one write changes them and
 * what they are about, and no restart can come in between.
 */
import { targetMarks } from '../../../apis/lib/classifier.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import { getOwn, valueAt } from '../../runtime/json.js'

export const CONTROLLER_NAME = 'classifiers'
const MANAGER = `cellplane-${CONTROLLER_NAME}`

const FIELDS = ['labels', 'cells'] as const
export type Field = (typeof FIELDS)[number]

export interface Claim {
  key: string
  value: string
  /** A Classifier's name, or `mgmt:` and a ManagementClusterClassifier's. */
  by: string
  /** The target has the value through this claim. */
  owns?: true
}

/** Each oldest first. */
export type Claims = Record<Field, Claim[]>

export type Wants = Record<Field, ReadonlyMap<string, string>>

/** `Stands`: its claims stay as they are. `Barred`: it keeps what it owns, and gets nothing more. */
export type Bid = Wants | 'Stands' | 'Barred'

export function claimsOn({ metadata }: SyncTarget): Claims {
  const text = metadata.annotations?.[targetMarks.claims]
  return { labels: [], cells: [], ...(text ? (JSON.parse(text) as Partial<Claims>) : undefined) }
}

const PATHS = { labels: ['f:metadata', 'f:labels'], cells: ['f:spec', 'f:cells'] }

const valuesOf = ({ metadata, spec }: SyncTarget, field: Field) => (field === 'labels' ? metadata.labels : spec.cells)

/** Not once somebody has changed the value, or has applied the same one as their own. */
function isInForce(target: SyncTarget, field: Field, { key, value, owns }: Claim): boolean {
  if (!owns || getOwn(valuesOf(target, field), key) !== value) return false
  const others = target.metadata.managedFields?.filter(({ manager }) => manager !== MANAGER) ?? []
  return !others.some(({ fieldsV1 }) => valueAt(fieldsV1, [...PATHS[field], `f:${key}`]))
}

function settleField(target: SyncTarget, field: Field, old: Claim[], bids: ReadonlyMap<string, Bid>) {
  const values = new Map(Object.entries(valuesOf(target, field) ?? {}))
  const line = new Map<string, Claim>()
  // A claim that is there already keeps its place.
  const enter = (by: string, key: string, value: string) => line.set(`${by} ${key}`, { key, value, by })
  for (const claim of old) {
    const bid = bids.get(claim.by)
    const holds = isInForce(target, field, claim)
    if (holds) values.delete(claim.key)
    const stays = typeof bid === 'object' ? bid[field].has(claim.key) : bid === 'Stands' || (bid === 'Barred' && holds)
    if (stays) enter(claim.by, claim.key, claim.value)
  }
  for (const [by, bid] of bids) {
    if (typeof bid === 'object') for (const [key, value] of bid[field]) enter(by, key, value)
  }
  for (const claim of line.values()) {
    if (values.has(claim.key)) continue
    values.set(claim.key, claim.value)
    claim.owns = true
  }
  return { values: Object.fromEntries(values), claims: [...line.values()] }
}

const unlessEmpty = (map: Record<string, string>) => (Object.keys(map).length > 0 ? map : undefined)

/** Sets or removes annotations that only the hub writes. */
export function setMarks({ metadata }: SyncTarget, marks: Record<string, string | undefined>): void {
  const entries = Object.entries({ ...metadata.annotations, ...marks })
  metadata.annotations = unlessEmpty(
    Object.fromEntries(entries.filter((it): it is [string, string] => it[1] !== undefined)),
  )
}

/** Alters the target to suit the bids. New claims line up in their order, and whoever has no bid loses all. */
export function settle(target: SyncTarget, bids: ReadonlyMap<string, Bid>): void {
  const old = claimsOn(target)
  const labels = settleField(target, 'labels', old.labels, bids)
  const cells = settleField(target, 'cells', old.cells, bids)
  if (old.labels.length + labels.claims.length > 0) target.metadata.labels = unlessEmpty(labels.values)
  if (old.cells.length + cells.claims.length > 0) target.spec.cells = unlessEmpty(cells.values)
  const claims: Claims = { labels: labels.claims, cells: cells.claims }
  const isClaimed = FIELDS.some((field) => claims[field].length > 0)
  setMarks(target, { [targetMarks.claims]: isClaimed ? JSON.stringify(claims) : undefined })
}

export const claimsBy = ({ labels, cells }: Claims, by: string): Claims => ({
  labels: labels.filter((claim) => claim.by === by),
  cells: cells.filter((claim) => claim.by === by),
})

export const isEmpty = ({ labels, cells }: Claims): boolean => labels.length + cells.length === 0
