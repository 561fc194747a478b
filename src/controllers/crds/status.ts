import type { Condition } from '../../../apis/meta.js'
import {
  APPROVAL_ANNOTATION,
  approvalOf,
  isProtectedGroup,
  kindNames,
  resourceNames,
  type Crd,
  type CrdNames,
  type CrdStatus,
  type Names,
} from '../../registry/kinds/apiextensions/definition.js'
import { condition, isTrue, withConditions } from '../../runtime/conditions.js'

/** Each name that a definition asks for: where it could clash, and the reason given if it does. */
const CLAIMS = [
  ['plural', resourceNames, 'PluralConflict'],
  ['singular', resourceNames, 'SingularConflict'],
  ['shortNames', resourceNames, 'ShortNamesConflict'],
  ['kind', kindNames, 'KindConflict'],
  ['listKind', kindNames, 'ListKindConflict'],
] as const

/** Grants each name that no other definition holds. In place of one that is taken, the name held so far stays. */
function acceptNames({ spec, status }: Crd, taken: readonly Names[]): { names: CrdNames; accepted: Condition } {
  const names = { ...status.acceptedNames, categories: spec.names.categories }
  let accepted = condition('NamesAccepted', true, 'NoConflicts', 'no conflicts found')
  for (const [key, namesOf, reason] of CLAIMS) {
    const inUse = new Set(taken.flatMap(namesOf))
    const clashes = [spec.names[key] ?? []]
      .flat()
      .filter((name) => inUse.has(name))
      .map((name) => `"${name}" is already in use`)
    if (clashes.length === 0) Object.assign(names, { [key]: spec.names[key] })
    else
      accepted = condition('NamesAccepted', false, reason, clashes.length > 1 ? `[${clashes.join(', ')}]` : clashes[0])
  }
  return { names, accepted }
}

function approvalConditions(crd: Crd): Condition[] {
  if (!isProtectedGroup(crd.spec.group)) return []
  const type = 'KubernetesAPIApprovalPolicyConformant'
  const text = crd.metadata.annotations?.[APPROVAL_ANNOTATION]
  if (approvalOf(crd) === 'approved') return [condition(type, true, 'ApprovedAnnotation', `approved in ${text}`)]
  return [condition(type, false, 'UnapprovedAnnotation', `not approved: ${JSON.stringify(text)}`)]
}

/** A definition's status, given the names that the other resources of its group hold. Once Established, it stays so. */
export function planStatus(crd: Crd, taken: readonly Names[], now: string): CrdStatus {
  const { status } = crd
  const { names, accepted } = acceptNames(crd, taken)
  const established =
    accepted.status === 'True' || isTrue(status.conditions, 'Established')
      ? condition('Established', true, 'InitialNamesAccepted', 'the initial names have been accepted')
      : condition('Established', false, 'NotAccepted', 'not all names are accepted')
  const terminating = crd.metadata.deletionTimestamp
    ? [condition('Terminating', true, 'InstanceDeletionInProgress', 'CustomResource deletion is in progress')]
    : []
  const conditions = withConditions(
    status.conditions,
    [...approvalConditions(crd), accepted, established, ...terminating],
    now,
  )
  return { ...status, acceptedNames: names, conditions }
}
