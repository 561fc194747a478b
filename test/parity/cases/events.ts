import type { Cases } from '../api.js'
import { casesOf } from '../kind-cases.js'

const eventTime = '2020-01-01T00:00:00.000000Z'
const pod = (api) => ({ kind: 'Pod', name: 'web', namespace: api.namespace, fieldPath: 'spec' })

const core = casesOf('v1', 'Event')
const oldStyle = (fields?) => (api) => ({
  involvedObject: pod(api),
  type: 'Normal',
  reason: 'Started',
  message: ' started\n',
  source: { component: 'kubelet', host: 'a' },
  firstTimestamp: '2019-01-01T00:00:00Z',
  lastTimestamp: '2020-01-01T00:00:00Z',
  count: 3,
  ...fields,
})

const newer = casesOf('events.k8s.io/v1', 'Event')
const newStyle = (fields?) => (api) => ({
  regarding: pod(api),
  eventTime,
  type: 'Warning',
  reason: 'Failed',
  action: 'Pull',
  note: 'no image',
  reportingController: 'example.com/puller',
  reportingInstance: 'a',
  ...fields,
})

const named = (prefix: string, cases: Cases) =>
  Object.fromEntries(Object.entries(cases).map(([name, run]) => [`${prefix} ${name}`, run]))

export default {
  ...core.creates({
    'old style': oldStyle(),
    'almost empty': (api) => ({ involvedObject: { namespace: api.namespace } }),
    'any name': oldStyle({ metadata: { name: 'A:b' } }),
    'about another namespace': oldStyle({ involvedObject: { namespace: 'other' } }),
    'about a cluster-scoped object': oldStyle({ involvedObject: { kind: 'Node' } }),
    'new style without a reporter': oldStyle({ eventTime, reason: 'r'.repeat(129), message: 'm'.repeat(1025) }),
  }),
  ...core.changes({ 'anything may change': [oldStyle(), { count: 4, message: 'again' }] }),
  'Event: field selectors': core.select(
    [oldStyle(), oldStyle({ type: 'Warning', source: {}, reportingComponent: 'b' })],
    ['involvedObject.kind=Pod,involvedObject.name=web', 'type=Warning', 'source=b', 'reason!=Started', 'message=a'],
  ),
  'Event: verbs': core.verbs(oldStyle()),
  ...named('events.k8s.io', {
    ...newer.creates({
      'new style': newStyle({ series: { count: 2, lastObservedTime: eventTime } }),
      empty: {},
      'a short series': newStyle({ series: { count: 1 } }),
      'a bad name and type': newStyle({ metadata: { name: 'A:b' }, type: 'x' }),
      'deprecated fields': newStyle({ deprecatedCount: 1, deprecatedSource: { host: 'a' } }),
    }),
    ...newer.changes({
      'only the series may change': [
        newStyle(),
        { series: { count: 2, lastObservedTime: eventTime } },
        { note: 'other', reason: 'Other', reportingInstance: 'b', deprecatedCount: 2 },
      ],
    }),
    'field selectors': newer.select(
      [newStyle()],
      ['regarding.name=web', 'reportingController=a', 'involvedObject.name=web'],
    ),
  }),
  'both groups show the same Events': async (api) => {
    await api.quiet.create(core.make(api, oldStyle({ metadata: { name: 'old' } })))
    await api.quiet.create(newer.make(api, newStyle({ metadata: { name: 'new' } })))
    await api.list({ apiVersion: 'v1', kind: 'Event' })
    await api.list({ apiVersion: 'events.k8s.io/v1', kind: 'Event' })
  },
} satisfies Cases
