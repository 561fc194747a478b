import type { TargetReport } from '../apis/cellplane/syncer-protocol.js'
import { qualified } from '../apis/meta.js'
import { messageOf } from '../src/runtime/errors.js'
import type { Failure } from '../src/runtime/informer.js'
import { LONGEST_MESSAGE } from './orders/outcome.js'

interface Symptoms {
  impostor?: string
  /** Of the watch of namespaces, which stands for the whole cluster. */
  cluster?: Failure
  /** Of a watch of the hub. */
  hub?: Failure
  /** When the current run of heartbeats began. A watch cannot be blamed for the time in which the hub was away. */
  heardSince: number
  /** Of the other watches of the cluster. */
  watches: [name: string, failure: Failure][]
  discovery?: string
}

/** Only what has failed since `overdue` or longer is told, so that a restart of either side changes no condition. */
export function diagnose(symptoms: Symptoms, overdue: number): Pick<TargetReport, 'problem' | 'warning'> {
  const { impostor, cluster, hub, heardSince, watches, discovery } = symptoms
  if (impostor) return { problem: impostor }
  if (cluster && cluster.since <= overdue)
    return { problem: `the cluster cannot be watched: ${messageOf(cluster.error)}` }
  if (hub && Math.max(hub.since, heardSince) <= overdue) {
    return { problem: `the hub cannot be watched: ${messageOf(hub.error)}` }
  }
  const failing = watches.filter(([, { since }]) => since <= overdue)
  const warnings = failing.map(([name, { error }]) => `${name} cannot be watched: ${messageOf(error)}`)
  return { warning: [...(discovery ? [discovery] : []), ...warnings].join('; ').slice(0, LONGEST_MESSAGE) || undefined }
}

const FORBIDDEN = /cannot (\w+) resource "([^"]+)" in API group "([^"]*)"/

/** What these refusals of a cluster say that the syncer may not do, as in `list widgets.example.com`. */
export function missingRightsIn(messages: readonly string[]): string[] {
  const rights = messages.flatMap((message) => {
    const [, verb, resource = '', group = ''] = FORBIDDEN.exec(message) ?? []
    return verb ? [`${verb} ${qualified(resource, group)}`] : []
  })
  return [...new Set(rights)].sort()
}
