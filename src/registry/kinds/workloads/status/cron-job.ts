import type { Copy } from '../../../kind.js'
import type { CronJob, StatusOf } from '../types.js'
import { all, earliest, latest } from './rollout.js'

/** The running Jobs of all targets, the last start on any, and the time since which every one has had a success. */
export function addUpCronJob(
  { metadata: { namespace } }: CronJob,
  copies: readonly Copy<CronJob>[],
): StatusOf<CronJob> {
  const statuses = copies.map(({ status }) => status ?? {})
  const active = statuses
    .flatMap((status) => status.active ?? [])
    .map(({ apiVersion, kind, name }) => ({ apiVersion, kind, name, namespace }))
  const lastScheduleTime = latest(statuses.map((status) => status.lastScheduleTime))
  const successes = statuses.map((status) => status.lastSuccessfulTime)
  return {
    ...(active.length > 0 && { active }),
    ...(lastScheduleTime && { lastScheduleTime }),
    ...(all(successes, Boolean) && { lastSuccessfulTime: earliest(successes) }),
  }
}
