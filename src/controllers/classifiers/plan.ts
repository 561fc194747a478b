/** Where a classifier of either kind stands with each target, and what its status says of that. */
import { labels } from '../../../apis/cellplane/names.js'
import { reportLabels, type AnyClassifier, type Classifier } from '../../../apis/lib/classifier.js'
import type { ClassifierReport, ManagementClusterClassifier, ResourceSelector } from '../../../apis/lib/classifier.js'
import { findingIn, type Finding } from '../../../apis/lib/questions.js'
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import { selectsSecrets } from '../../runtime/resource-selectors.js'
import { isEmpty, type Bid, type Claims, type Wants } from './claims.js'
import type { Verdict } from './evaluate.js'
import { hashOf, progressOf } from './questions.js'
import { blankReport, classifierReportName, managementReportName, type Report } from './reports.js'
import type { Needs } from './rights.js'

const MOST_UNKNOWN_NAMED = 20
const LONGEST_NAME = 63

export interface Stance {
  target: string
  bid: Bid
  /** As far as is known. */
  matches: boolean
  failure?: string
  /** Without its holdings. */
  report?: Report
}

export interface Contender {
  classifier: AnyClassifier
  /** Its name in claims. */
  id: string
  /** `held` are its own claims on the target. */
  needs(held: Claims): Needs
  /** `refusal` says which right on the target its author lacks. */
  stanceOn(target: SyncTarget, held: Claims, refusal: string | undefined): Stance
  status(stances: Stance[]): AnyClassifier['status']
}

const NOTHING: Wants = { labels: new Map(), cells: new Map() }

const wantsOf = ({ spec }: AnyClassifier): Wants => ({
  labels: new Map(spec.classifierLabels?.map(({ key, value }) => [key, value])),
  cells: new Map(Object.entries(spec.classifierCells ?? {})),
})

/** `inside` are its selectors of objects in the cluster. */
const needsOf = (wants: Wants, held: Claims, inside?: ResourceSelector[]): Needs => ({
  wholeTarget: inside !== undefined || wants.labels.size + held.labels.length > 0,
  cellTypes: [...wants.cells.keys(), ...held.cells.map(({ key }) => key)],
  secrets: inside?.some(selectsSecrets) ?? false,
})

const bidOf = (wants: Wants, match: boolean | undefined, refusal: string | undefined): Bid =>
  refusal ? 'Barred' : match === undefined ? 'Stands' : match ? wants : NOTHING

function summaryOf({ metadata }: AnyClassifier, stances: Stance[], ownFailure?: string) {
  const matching = stances.filter(({ matches }) => matches).map(({ target }) => target)
  const [first, ...more] = stances.filter(({ failure }) => failure !== undefined)
  const ofTargets =
    first && `on ${first.target}${more.length > 0 ? ` (and ${more.length} more)` : ''}: ${first.failure}`
  return {
    observedGeneration: metadata.generation,
    matchingTargets: matching.length > 0 ? matching : undefined,
    failureMessage: [ownFailure, ofTargets].filter(Boolean).join('; ') || undefined,
  }
}

export function managementContender(classifier: ManagementClusterClassifier, verdict: Verdict | undefined): Contender {
  const { metadata, spec, status } = classifier
  const wants = wantsOf(classifier)
  const matchedBefore = new Set(status?.matchingTargets)
  return {
    classifier,
    id: `mgmt:${metadata.name}`,
    needs: (held) => needsOf(wants, held),
    stanceOn(target, held, refusal) {
      const { name } = target.metadata
      const match = verdict?.names?.has(name)
      const matches = match ?? (matchedBefore.has(name) || !isEmpty(held))
      const isConcerned = matches || (refusal !== undefined && !isEmpty(held))
      const reportName = managementReportName(metadata.name, name)
      return {
        target: name,
        bid: bidOf(wants, match, refusal),
        matches,
        failure: isConcerned ? refusal : undefined,
        report: isConcerned
          ? blankReport(reportName, reportLabels.managementClassifier, metadata.name, target)
          : undefined,
      }
    },
    status(stances) {
      if (!verdict) return status
      const known = new Set(stances.map(({ target }) => target))
      const named = spec.matchResources.some(selectsSecrets) ? [] : [...(verdict.names ?? [])]
      const unknown = named.filter((name) => !known.has(name)).sort()
      const shown = unknown.slice(0, MOST_UNKNOWN_NAMED).map((name) => name.slice(0, LONGEST_NAME))
      return {
        ...summaryOf(classifier, stances, verdict.failure),
        unknownTargets: shown.length > 0 ? shown : undefined,
      }
    },
  }
}

/** `reports` are by name, and hold the syncers' answers. */
export function clusterContender(classifier: Classifier, reports: ReadonlyMap<string, ClassifierReport>): Contender {
  const { name: id, generation: observedGeneration } = classifier.metadata
  const [wants, hash] = [wantsOf(classifier), hashOf(classifier)]
  return {
    classifier,
    id,
    needs: (held) => needsOf(wants, held, classifier.spec.deployedResourceConstraint?.resourceSelectors),
    stanceOn(target, _held, refusal) {
      const { name, uid } = target.metadata
      const report = blankReport(classifierReportName(id, name), reportLabels.classifier, id, target)
      const stored = reports.get(report.metadata.name)
      const old = stored?.metadata.labels?.[labels.targetUID] === uid ? stored : undefined
      const answered = old && old.status?.hash === hash ? findingIn(old) : undefined
      const finding: Finding | undefined = refusal ? { failure: refusal } : hash ? answered : { match: true }
      const matches = finding?.match ?? old?.spec.match ?? false
      report.spec.match = matches
      report.status = { ...progressOf(finding), observedGeneration, hash: refusal ? undefined : hash }
      return { target: name, bid: bidOf(wants, finding?.match, refusal), matches, failure: finding?.failure, report }
    },
    status: (stances) => summaryOf(classifier, stances),
  }
}
