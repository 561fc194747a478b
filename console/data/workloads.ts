/** Pure: from Deliveries to the objects that they are about. */
import type { Delivery, DeliveryStatus } from '../../apis/cellplane/delivery.js'
import { splitApiVersion } from '../../apis/meta.js'
import { byText, distinct, groupBy, type Group } from '../lists.js'
import type { Tone } from '../parts.js'

export type Phase = DeliveryStatus['phase']

/** The most pressing first. */
const PHASES: Phase[] = ['Blocked', 'Failed', 'Pending', 'Deleting', 'Synced', 'Skipped']

export const TONES: Record<Phase, Tone> = {
  Blocked: 'bad',
  Failed: 'bad',
  Pending: 'busy',
  Deleting: 'busy',
  Synced: 'good',
  Skipped: 'quiet',
}

export interface Workload {
  /** What names it in a route. */
  id: { namespace: string; group: string; kind: string; name: string }
  phase: Phase
  deliveries: Group<Delivery>
}

export const byUrgency = (a: { phase: Phase }, b: typeof a) => PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase)

export const lostFieldsOf = ({ spec, status }: Delivery) =>
  distinct([...(status.lostFields ?? []), ...(spec.droppedFields ?? [])])

function idOf({ metadata: { namespace = '' }, spec: { object } }: Delivery): Workload['id'] {
  return { namespace, group: splitApiVersion(object.apiVersion).group, kind: object.kind, name: object.name }
}

export function workloadsOf(all: readonly Delivery[]): Workload[] {
  return groupBy(all, (delivery) => Object.values(idOf(delivery)).join('/'))
    .map(([, deliveries]) => ({
      id: idOf(deliveries[0]),
      phase: PHASES.find((phase) => deliveries.some(({ status }) => status.phase === phase)) ?? 'Pending',
      deliveries,
    }))
    .sort((a, b) => byUrgency(a, b) || byText(a.id.kind, b.id.kind))
}
