/** Pure: from SyncTargets to the skew matrix. */
import { qualified } from '../../apis/meta.js'
import type { SyncedResource, SyncTarget } from '../../apis/workload/sync-target.js'
import { byName, byText, groupBy, type Group } from '../lists.js'
import type { Tone } from '../parts.js'
import { releaseOf } from './targets.js'

export interface Outcome {
  tone: Tone
  label: string
  why: string
}

export interface Column {
  release: string
  targets: Group<SyncTarget>
}

export interface Row {
  resource: string
  group: string
  /** One for each column. */
  outcomes: Outcome[]
}

const nameOf = ({ resource, group }: SyncedResource) => qualified(resource, group)
const resourcesOf = ({ status }: SyncTarget) => status?.syncedResources ?? []

/** It has no version, or not the best. */
export const isSkewed = ({ tone }: Outcome) => tone === 'warn' || tone === 'bad'

export function outcomeOf(resource: SyncedResource | undefined): Outcome {
  if (!resource)
    return { tone: 'quiet', label: 'Not offered', why: 'None of the exports that the target supports has it.' }
  const { state, negotiatedVersion: label = '', versions, message } = resource
  const offered = `The hub offers ${versions.join(', ')}.`
  if (state === 'Pending') return { tone: 'busy', label: 'Pending', why: message ?? 'Its syncer has yet to answer.' }
  if (state === 'Incompatible') return { tone: 'bad', label: 'No version', why: message ?? offered }
  if (label === versions[0]) return { tone: 'good', label, why: message ?? 'The best version that the hub offers.' }
  return { tone: 'warn', label, why: message ?? offered }
}

/** Oldest release first. With `merge`, targets of one release that have negotiated alike share a column. */
export function columnsOf(targets: readonly SyncTarget[], merge: boolean): Column[] {
  const likeness = (target: SyncTarget) =>
    JSON.stringify([releaseOf(target), resourcesOf(target).map((it) => [nameOf(it), outcomeOf(it)])])
  return groupBy(targets.toSorted(byName), merge ? likeness : ({ metadata }) => metadata.name)
    .map(([, targets]) => ({ release: releaseOf(targets[0]), targets }))
    .sort(
      (a, b) =>
        Number(!a.release) - Number(!b.release) || byText(a.release, b.release) || byName(a.targets[0], b.targets[0]),
    )
}

/** Skewed rows first. */
export function rowsOf(columns: Column[]): Row[] {
  const offers = columns.map(({ targets }) => new Map(resourcesOf(targets[0]).map((it) => [nameOf(it), it])))
  return groupBy(
    offers.flatMap((offer) => [...offer.values()]),
    nameOf,
  )
    .map(([name, [{ resource, group }]]) => {
      const outcomes = offers.map((offer) => outcomeOf(offer.get(name)))
      return { resource, group, outcomes }
    })
    .sort((a, b) => Number(b.outcomes.some(isSkewed)) - Number(a.outcomes.some(isSkewed)))
}
