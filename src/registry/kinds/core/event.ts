import type { KubeObject } from '../../../../apis/meta.js'
import { timeSince } from '../../../runtime/duration.js'
import { valueAt } from '../../../runtime/json.js'
import { pathSegmentProblems } from '../../../runtime/names.js'
import { builtInVersion } from '../../built-in-version.js'
import { column } from '../../columns.js'
import type { Column, Kind, Lifetimes, SelectableField } from '../../kind.js'
import { rename, reversed } from '../rename.js'
import { type Event, validateInCoreGroup, validateInEventsGroup } from './event-validation.js'

export type { Event }

const inEventsGroup = {
  involvedObject: 'regarding',
  message: 'note',
  reportingComponent: 'reportingController',
  source: 'deprecatedSource',
  firstTimestamp: 'deprecatedFirstTimestamp',
  lastTimestamp: 'deprecatedLastTimestamp',
  count: 'deprecatedCount',
}
const inCoreGroup = reversed(inEventsGroup)

function textField(name: string): SelectableField<KubeObject> {
  const keys = name.split('.')
  return { name, value: (event) => (valueAt(event, keys) as string | undefined) ?? '' }
}

const REFERENCE_FIELDS = ['kind', 'namespace', 'name', 'uid', 'apiVersion', 'resourceVersion', 'fieldPath']

const selectable = (subject: string, reporter: string) =>
  [...REFERENCE_FIELDS.map((key) => `${subject}.${key}`), 'reason', reporter, 'type'].map(textField)

const componentOf = (event: Event) => event.source?.component || event.reportingComponent || ''
const firstSeen = (event: Event) => event.firstTimestamp ?? event.eventTime
const lastSeen = (event: Event) =>
  event.series ? event.series.lastObservedTime : (event.lastTimestamp ?? firstSeen(event))

const DEFAULT_TTL_MS = 60 * 60_000

function expiresAt(event: Event, { eventTtlMs = DEFAULT_TTL_MS }: Lifetimes = {}): number {
  const created = Date.parse(event.metadata.creationTimestamp ?? '')
  return Math.max(created, Date.parse(lastSeen(event) ?? '') || created) + eventTtlMs
}

function sourceCell(event: Event): string {
  const instance = event.source?.host || event.reportingInstance
  return instance ? `${componentOf(event)}, ${instance}` : componentOf(event)
}

const wide = { priority: 1 }
const columns: Column<Event>[] = [
  column('Last Seen', (event, now) => timeSince(lastSeen(event), now)),
  column('Type', ({ type = '' }) => type),
  column('Reason', ({ reason = '' }) => reason),
  column('Object', ({ involvedObject: { kind = '', name } }) => kind.toLowerCase() + (name ? `/${name}` : '')),
  column('Subobject', ({ involvedObject }) => involvedObject.fieldPath ?? '', wide),
  column('Source', sourceCell, wide),
  column('Message', ({ message = '' }) => message.trim()),
  column('First Seen', (event, now) => timeSince(firstSeen(event), now), wide),
  column('Count', ({ series, count }) => (series ? (series.count ?? 0) : count || 1), wide),
  column('Name', ({ metadata }) => metadata.name, { ...wide, format: 'name' }),
]

export const eventKind: Kind<Event> = {
  group: '',
  kind: 'Event',
  plural: 'events',
  shortNames: ['ev'],
  namespaced: true,
  versions: [
    builtInVersion('v1', 'Event', { validate: validateInCoreGroup }),
    builtInVersion<Event>('events.k8s.io/v1', 'Event', {
      group: 'events.k8s.io',
      selectable: selectable('regarding', 'reportingController'),
      validate: validateInEventsGroup,
      conversion: {
        toStorage: (event) => rename(event, inCoreGroup) as Event,
        fromStorage: (event) => rename(event, inEventsGroup),
      },
    }),
  ],
  createOnUpdate: true,
  nameProblems: pathSegmentProblems,
  expiresAt,
  mirrors: {},
  columns,
  selectable: [...selectable('involvedObject', 'reportingComponent'), { name: 'source', value: componentOf }],
}
