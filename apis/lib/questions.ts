/** What the hub asks a syncer about its cluster for Classifiers, and what the syncer answers. */
import { GROUP } from '../cellplane/names.js'
import type { Classifier, ClassifierReport } from './classifier.js'

/** List and watch: the target's Questions. POST an Answer. One to a Question that has changed since is ignored. */
export const QUESTIONS_PATH = `/clusters/*/apis/${GROUP}/v1alpha1/questions`

export type Constraints = Pick<Classifier['spec'], 'kubernetesVersionConstraints' | 'deployedResourceConstraint'>

/** A report as its target's syncer sees it. Without `constraints` there is nothing to evaluate. */
export type Question = ClassifierReport & { constraints?: Constraints }

export type Finding = { match: boolean; failure?: undefined } | { match?: undefined; failure: string }

/** For the Question with this name and `status.hash`. */
export type Answer = Finding & { name: string; hash: string }

export const LONGEST_FAILURE = 2048

/** What a report holds of its syncer's last answer, if there has been one to its present hash. */
export function findingIn({ spec, status }: ClassifierReport): Finding | undefined {
  if (status?.deploymentStatus === 'Provisioned') return { match: spec.match ?? false }
  return status?.phase === 'Processed' ? { failure: status.failureMessage ?? '' } : undefined
}
