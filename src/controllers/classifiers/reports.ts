/** What a report says about one classifier and one target. */
import { createHash } from 'node:crypto'
import { labels, SYSTEM_NAMESPACE } from '../../../apis/cellplane/names.js'
import { reportLabels, type ClassifierReport } from '../../../apis/lib/classifier.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import type { Claim, Claims } from './claims.js'

/** Either kind of report has some of a ClassifierReport's fields. */
export type Report = Pick<ClassifierReport, 'metadata' | 'spec' | 'status'>

const TYPE = 'sveltos'

const digestOf = (classifier: string, target: string) =>
  createHash('sha256').update(`${TYPE}:${classifier}:${target}`).digest('hex').slice(0, 32)

export const managementReportName = digestOf

/** Where a name holds the separator, two pairs could spell the same. */
export function classifierReportName(classifier: string, target: string): string {
  const suffix = `${classifier}.${target}`.includes('--') ? [digestOf(classifier, target)] : []
  return [TYPE, classifier, target, ...suffix].join('--')
}

export function blankReport(name: string, label: string, classifierName: string, { metadata }: SyncTarget): Report {
  const own = {
    [label]: classifierName,
    [reportLabels.target]: metadata.name,
    [reportLabels.type]: TYPE,
    [labels.targetUID]: metadata.uid ?? '',
  }
  return {
    metadata: { name, namespace: SYSTEM_NAMESPACE, labels: own },
    spec: { classifierName, clusterNamespace: SYSTEM_NAMESPACE, clusterName: metadata.name, clusterType: 'Sveltos' },
  }
}

const unlessEmpty = <T>(items: T[]) => (items.length > 0 ? items : undefined)

function holdingsAmong(claims: Claim[], by: string, noun: string) {
  const own = claims.filter((claim) => claim.by === by).sort((a, b) => (a.key < b.key ? -1 : 1))
  function loss({ key }: Claim) {
    const owner = claims.find((claim) => claim.key === key && claim.owns)?.by
    return {
      key,
      failureMessage: owner ? `classifier ${owner} currently manages this ${noun}` : `this ${noun} was set by hand`,
    }
  }
  const owned = own.filter(({ owns }) => owns).map(({ key }) => key)
  return [unlessEmpty(owned), unlessEmpty(own.filter(({ owns }) => !owns).map(loss))] as const
}

export function holdingsOf(claims: Claims, by: string): Report['status'] {
  const [managedLabels, unmanagedLabels] = holdingsAmong(claims.labels, by, 'label')
  const [managedCells, unmanagedCells] = holdingsAmong(claims.cells, by, 'cell')
  return { managedLabels, unmanagedLabels, managedCells, unmanagedCells }
}
