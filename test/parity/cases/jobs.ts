import { type Cases, differs } from '../api.js'
import {
  changes,
  container,
  creations,
  cronJob,
  job,
  jobTemplate,
  selectedNames,
  statusChanges,
  tables,
  template,
} from '../workload-objects.js'

const indexed = { completionMode: 'Indexed', completions: 5 }
const onFailure = (...rules) => ({ podFailurePolicy: { rules } })
const onSuccess = (...rules) => ({ ...indexed, successPolicy: { rules } })
const exitCodes = (onExitCodes) => onFailure({ action: 'Ignore', onExitCodes })
const schedules = (...texts) => texts.map((schedule) => ({ schedule }))
const zones = (...names) => names.map((timeZone) => ({ timeZone }))
const specs = (...list) => list.map((spec) => ({ spec }))
const conditions = (...types) => ({ conditions: types.map((type) => ({ type, status: 'True' })) })
const startTime = '2020-01-01T00:00:00Z'
const complete = { ...conditions('SuccessCriteriaMet', 'Complete'), startTime, completionTime: '2020-01-01T05:00:00Z' }
const selector = { matchLabels: { app: 'web' } }

export default {
  ...creations('Job', job, {
    defaults: [
      {},
      { parallelism: 2 },
      { completions: 2 },
      { ...indexed, backoffLimitPerIndex: 1 },
      onFailure({ action: 'Ignore', onPodConditions: [{ type: 'DisruptionTarget' }] }),
    ],
    'a template without labels': { template: jobTemplate({}, { labels: undefined }) },
    'manual selectors': [{ selector }, {}, { selector: {} }, { selector: { matchLabels: { app: 'other' } } }].map(
      (spec) => ({ manualSelector: true, ...spec }),
    ),
    'a selector that is not manual': [
      { selector },
      { template: jobTemplate({}, { labels: { 'controller-uid': 'a' } }) },
    ],
    'restart policy': [
      { template: template() },
      { template: template({ restartPolicy: 'Once' }) },
      { ...onFailure(), template: template({ restartPolicy: 'OnFailure' }) },
    ],
    'negative numbers': {
      parallelism: -1,
      completions: -1,
      activeDeadlineSeconds: -1,
      backoffLimit: -1,
      ttlSecondsAfterFinished: -1,
    },
    'completion modes': [
      { completionMode: 'Counted' },
      { completionMode: 'Indexed', parallelism: 100_001 },
      { backoffLimitPerIndex: 1, maxFailedIndexes: 1 },
    ],
    'limits per index': [
      { ...indexed, maxFailedIndexes: 6 },
      { ...indexed, completions: 100_001, parallelism: 10_001, backoffLimitPerIndex: 1 },
    ],
    'failure rules': onFailure(
      {},
      { action: 'FailIndex', onPodConditions: [{ type: 'a b', status: 'Yes' }] },
      { action: 'Stop', onExitCodes: { operator: 'In', values: [1] }, onPodConditions: [{ type: 'A' }] },
    ),
    'exit codes': [
      exitCodes({}),
      exitCodes({ operator: 'In', containerName: 'other', values: [2, 0, 2] }),
      exitCodes({ operator: 'Is', values: [1] }),
    ],
    'success rules': [
      { successPolicy: { rules: [{ succeededCount: 1 }] } },
      onSuccess(),
      onSuccess({}, { succeededCount: 6 }, { succeededIndexes: '0,2-3', succeededCount: 4 }),
    ],
    'success indexes': ['5', '2,1', '1-2-3', 'a', '3-1', '0-4'].map((succeededIndexes) =>
      onSuccess({ succeededIndexes }),
    ),
    'replacement policy': [
      { podReplacementPolicy: 'Never' },
      { ...onFailure(), podReplacementPolicy: 'TerminatingOrFailed' },
    ],
    manager: ['queue', 'A/b', 'a.io/b c', `a.io/${'b'.repeat(60)}`, 'example.com/queue'].map((managedBy) => ({
      managedBy,
    })),
  }),
  ...creations('Job', (metadata) => job(indexed, metadata), {
    names: [{ name: 'a'.repeat(62) }, { name: 'a'.repeat(64) }, { name: 'a.b' }],
    'labels of its own': [{ labels: { tier: 'a' } }, { labels: { app: 'web' } }],
  }),
  ...changes('Job', {
    'fixed fields': [
      job(),
      ...specs(
        { completions: 2 },
        { template: { spec: { containers: [container({ image: 'web:2' })] } } },
        { completionMode: 'Indexed', managedBy: 'a.io/b' },
        { template: { spec: { nodeSelector: { a: 'b' } } } },
      ),
    ],
    'free fields': [
      job(),
      ...specs({ parallelism: 2, suspend: true, backoffLimit: 1, ttlSecondsAfterFinished: 5 }, { parallelism: -1 }),
    ],
    'scheduling while suspended': [
      job({ suspend: true }),
      ...specs(
        {
          template: {
            metadata: { labels: { a: 'b' } },
            spec: { nodeSelector: { a: 'b' }, affinity: { nodeAffinity: {} } },
          },
        },
        { template: { spec: { hostname: 'a' } } },
      ),
    ],
    'elastic indexes': [job(indexed), ...specs({ completions: 6 }, { completions: 6, parallelism: 6 })],
  }),
  ...statusChanges({
    'Job counts': [job(), { active: -1 }, { active: 1, ready: 2 }, { active: 1, ready: 1, startTime }],
    'Job results': [
      job(),
      complete,
      conditions('Complete'),
      conditions('Failed'),
      { ...complete, active: 1, terminating: 1 },
      { completionTime: startTime },
      { ...complete, completionTime: '2019-01-01T00:00:00Z' },
      { ...complete, ...conditions('Complete', 'Failed', 'FailureTarget', 'SuccessCriteriaMet') },
    ],
    'Job indexes': [job(indexed), { completedIndexes: '0-2' }, { completedIndexes: '7' }, { failedIndexes: '1' }],
  }),
  'status: a Job never takes back what it reported': async (api) => {
    const report = (verbs, status) => verbs.patch(job(), 'merge', { status }, { sub: 'status' })
    await api.quiet.create(job())
    await report(api.quiet, { ...complete, succeeded: 1, failed: 1 })
    for (const status of [
      { conditions: null },
      { succeeded: 0, failed: 0 },
      { startTime: '2020-01-01T01:00:00Z' },
      { completionTime: startTime },
    ])
      await report(api, status)
  },
  'Job: field selectors': async (api) => {
    await api.quiet.create(job())
    for (const selector of ['status.successful=0', 'status.successful=1']) await selectedNames(api, job(), selector)
  },
  'Job: an unknown field selector': differs('job-field-selector', /message$/, (api) =>
    api.list(job(), { fieldSelector: 'status.active=0' }),
  ),
  ...creations('CronJob', cronJob, {
    defaults: {},
    'good schedules': schedules(
      '*/5 1-3,7 ? JAN-mar sun',
      '5/10 * * * *',
      '@daily',
      '@every 1h30m',
      ' 0  0 * * * ',
      '1,,2 * * * *',
    ),
    'bad fields': schedules(
      '',
      '* * * *',
      '* * * * * *',
      '60 * * * *',
      '* * 0 * *',
      '* * * * 7',
      '5-1 * * * *',
      'a * * * *',
      '* * L * *',
    ),
    'bad ranges': schedules(
      '*/0 * * * *',
      '*/-1 * * * *',
      '1-2-3 * * * *',
      '1/2/3 * * * *',
      '-1 * * * *',
      '*/ * * * *',
    ),
    'bad descriptors': schedules('@reboot', '@every day', '@every 1', '@every 1d'),
    'a zone in the schedule': [
      { schedule: 'TZ=UTC 0 0 * * *' },
      { schedule: 'CRON_TZ=UTC 0 0 * * *', timeZone: 'UTC' },
    ],
    'good zones': zones(
      'UTC',
      'Etc/UTC',
      'Europe/Kyiv',
      'Asia/Kolkata',
      'America/Port-au-Prince',
      'Etc/GMT+5',
      'US/Pacific',
      'EST5EDT',
      'CET',
    ),
    'bad zones': zones(
      '',
      'Local',
      'Mars/Olympus',
      'europe/paris',
      'Europe/PARIS',
      '+01:00',
      'PST',
      'IST',
      'Europe/../UTC',
      'New York',
    ),
    policies: {
      concurrencyPolicy: 'Queue',
      startingDeadlineSeconds: -1,
      successfulJobsHistoryLimit: -1,
      failedJobsHistoryLimit: -1,
    },
    'Job templates': [
      { template: template() },
      { template: jobTemplate(), selector, manualSelector: true },
      { template: jobTemplate(), backoffLimitPerIndex: 1 },
      { template: jobTemplate(), ...onSuccess({ succeededCount: 1 }) },
    ].map((spec) => ({ jobTemplate: { spec } })),
  }),
  ...creations('CronJob', (metadata) => cronJob({}, metadata), { names: [{ name: 'a'.repeat(53) }, { name: 'a.b' }] }),
  ...changes('CronJob', {
    updates: [cronJob(), ...specs({ suspend: true }, { schedule: 'never' }, { timeZone: 'Mars' })],
  }),
  ...tables({
    Job: [job(), { ...complete, succeeded: 1 }],
    'Job with a work queue': [
      job({ parallelism: 3 }),
      conditions('Suspended'),
      { ...conditions('FailureTarget', 'Failed'), startTime },
    ],
    CronJob: [cronJob({ suspend: true, timeZone: 'UTC' }), { lastScheduleTime: startTime }],
  }),
} satisfies Cases
