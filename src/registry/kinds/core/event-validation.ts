import type { CoreV1Event } from '@kubernetes/client-node'
import type { BuiltIn } from '../../../../apis/meta.js'
import { type FieldError, invalid, required } from '../../../runtime/field-errors.js'
import { jsonEqual } from '../../../runtime/json.js'
import { dnsSubdomainProblems, qualifiedNameProblems } from '../../../runtime/names.js'
import { collect, present, unchanged } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'

export type Event = BuiltIn<CoreV1Event>

const atMost = (text: string | undefined, path: string, bytes: number): FieldError[] =>
  collect(Buffer.byteLength(text ?? '') > bytes && invalid(path, '', `can have at most ${bytes} characters`))

function validateNamespace({ metadata, involvedObject, eventTime }: Event): FieldError[] {
  const { namespace = '' } = involvedObject
  const homesOfClusterScoped = eventTime ? ['default', 'kube-system'] : ['default']
  const fits = namespace
    ? Boolean(eventTime) || namespace === metadata.namespace
    : homesOfClusterScoped.includes(metadata.namespace ?? 'default')
  return collect(!fits && invalid('involvedObject.namespace', namespace, 'does not match event.namespace'))
}

function validateReporter(event: Event, reporterField: string): FieldError[] {
  return collect(
    present(event.reportingComponent, reporterField),
    problemsAt(reporterField, event.reportingComponent ?? '', qualifiedNameProblems),
    ...(['reportingInstance', 'action', 'reason'] as const).flatMap((key) => [
      present(event[key], key),
      atMost(event[key], key, 128),
    ]),
    atMost(event.message, 'message', 1024),
  )
}

/** The rules of both groups. An Event with an `eventTime` is of the newer style, and must say who reported it. */
const validateCommon = (event: Event, reporterField: string): FieldError[] => [
  ...validateNamespace(event),
  ...(event.eventTime ? validateReporter(event, reporterField) : []),
]

function validateSeries({ series }: Event): FieldError[] {
  if (!series) return []
  return collect(
    (series.count ?? 0) < 2 && invalid('series.count', '', 'should be at least 2'),
    !series.lastObservedTime && required('series.lastObservedTime'),
  )
}

function validateNew(event: Event): FieldError[] {
  const { type = '', firstTimestamp, lastTimestamp, count, source } = event
  const deprecated = { firstTimestamp, lastTimestamp, count, source: source?.component || source?.host }
  return collect(
    problemsAt('metadata.name', event.metadata.name, dnsSubdomainProblems),
    validateSeries(event),
    !event.eventTime && required('eventTime'),
    type !== 'Normal' && type !== 'Warning' && invalid('type', '', `has invalid value: ${type}`),
    ...Object.entries(deprecated).map(([key, value]) => Boolean(value) && invalid(key, '', 'needs to be unset')),
  )
}

const FIXED = [
  'involvedObject',
  'reason',
  'message',
  'source',
  'firstTimestamp',
  'lastTimestamp',
  'count',
  'type',
  'eventTime',
  'action',
  'related',
] as const

function validateChange(next: Event, old: Event): FieldError[] {
  return collect(
    !jsonEqual(next.series, old.series) && validateSeries(next),
    FIXED.flatMap((key) => unchanged(next[key], old[key], key)),
    unchanged(next.reportingComponent, old.reportingComponent, 'reportingController'),
    unchanged(next.reportingInstance, old.reportingInstance, 'reportingInstance'),
  )
}

export const validateInCoreGroup = (event: Event): FieldError[] => validateCommon(event, 'reportingComponent')

export const validateInEventsGroup = (event: Event, old?: Event): FieldError[] => [
  ...validateCommon(event, 'reportingController'),
  ...(old ? validateChange(event, old) : validateNew(event)),
]
