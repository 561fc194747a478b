/** The hub's half of the talk with syncers, which goes through the ClassifierReports. */
import { createHash } from 'node:crypto'
import { labels, SYSTEM_NAMESPACE } from '../../../apis/cellplane/names.js'
import type { Classifier, ClassifierReport } from '../../../apis/lib/classifier.js'
import {
  LONGEST_FAILURE,
  type Answer,
  type Constraints,
  type Finding,
  type Question,
} from '../../../apis/lib/questions.js'
import type { TargetRef } from '../../../apis/workload/sync-target.js'
import { classifierKind, classifierReportKind } from '../../registry/kinds/own/classifier.js'
import type { LocalClient } from '../../registry/local-client.js'
import { errors } from '../../runtime/errors.js'
import { canonicalJson, isObject } from '../../runtime/json.js'
import { dnsSubdomainProblems } from '../../runtime/names.js'

/** Undefined for a Classifier that every target matches, about which no syncer is asked. */
function constraintsOf(classifier: Classifier): Constraints | undefined {
  const { kubernetesVersionConstraints, deployedResourceConstraint } = classifier.spec
  const isAsked = deployedResourceConstraint !== undefined || kubernetesVersionConstraints?.length
  return isAsked ? { kubernetesVersionConstraints, deployedResourceConstraint } : undefined
}

export function hashOf(classifier: Classifier): string | undefined {
  const constraints = constraintsOf(classifier)
  return (
    constraints &&
    createHash('sha256')
      .update(canonicalJson([classifier.metadata.uid, constraints]))
      .digest('base64')
  )
}

/** Only constraints with the report's hash are given out: for those the author's rights have been checked. */
export async function questionOf(client: LocalClient, cluster: string, report: ClassifierReport): Promise<Question> {
  const classifier = await client.get(classifierKind, { cluster, namespace: '', name: report.spec.classifierName })
  const constraints = classifier && hashOf(classifier) === report.status?.hash ? constraintsOf(classifier) : undefined
  return { ...report, metadata: { ...report.metadata, managedFields: undefined }, constraints }
}

/** The part of a report's status that says how its evaluation stands. */
export function progressOf(finding: Finding | undefined): NonNullable<ClassifierReport['status']> {
  if (!finding) return { phase: 'WaitingForDelivery', deploymentStatus: 'Provisioning' }
  const { failure } = finding
  return {
    phase: 'Processed',
    deploymentStatus: failure === undefined ? 'Provisioned' : 'Failed',
    failureMessage: failure,
  }
}

export function readAnswer(body: unknown): Answer {
  const { name, hash, match, failure } = isObject(body) ? body : {}
  if (typeof name === 'string' && dnsSubdomainProblems(name).length === 0 && typeof hash === 'string') {
    if (typeof match === 'boolean' && failure === undefined) return { name, hash, match }
    if (typeof failure === 'string' && match === undefined)
      return { name, hash, failure: failure.slice(0, LONGEST_FAILURE) }
  }
  throw errors.badRequest("an answer needs a report's name and hash, and either match or failure")
}

export async function recordAnswer(client: LocalClient, { cluster, uid }: TargetRef, answer: Answer): Promise<void> {
  await client.change(classifierReportKind, { cluster, namespace: SYSTEM_NAMESPACE, name: answer.name }, (report) => {
    if (report.metadata.labels?.[labels.targetUID] !== uid || report.status?.hash !== answer.hash) return
    report.spec.match = answer.match ?? report.spec.match
    report.status = { ...report.status, ...progressOf(answer) }
  })
}
