/** Pure: what an APIBinding says about itself. */
import type { ApiBinding, AppliedClaim, BindingStatus } from '../../../apis/apis/api-binding.js'
import { isSameClaim, type Claim } from '../../../apis/apis/claims.js'
import { qualified, type Condition } from '../../../apis/meta.js'
import { condition, isTrue, withConditions } from '../../runtime/conditions.js'
import { originOf } from './bound-kinds.js'
import type { Hold, HoldPlan } from './holds.js'
import type { Problem } from './references.js'
import type { Want } from './wants.js'

/** True while there are no problems. The reason is that of the first. */
export function conditionOf(type: string, problems: readonly Problem[]): Condition {
  const [first] = problems
  const message = problems.map((problem) => problem.message).join('; ')
  return first ? condition(type, false, first.reason, message) : condition(type, true, 'Valid')
}

function commonVerbs(asked: string[], accepted: string[]): string[] {
  return asked.includes('*') ? accepted : asked.filter((verb) => accepted.includes('*') || accepted.includes(verb))
}

function appliedClaims({ spec }: ApiBinding, asked: readonly Claim[]): AppliedClaim[] {
  return (spec.permissionClaims ?? []).flatMap(({ state, ...answer }) => {
    const verbs = commonVerbs(asked.find((claim) => isSameClaim(claim, answer))?.verbs ?? [], answer.verbs)
    return state === 'Accepted' && verbs.length > 0 ? [{ ...answer, verbs }] : []
  })
}

function claimProblems({ spec }: ApiBinding, asked: readonly Claim[]): Problem[] {
  return (spec.permissionClaims ?? [])
    .filter((answer) => answer.state === 'Accepted' && !asked.some((claim) => isSameClaim(claim, answer)))
    .map(({ group, resource }) => ({
      reason: 'InvalidPermissionClaims',
      message: `the export does not claim ${qualified(resource, group)} with this identity`,
    }))
}

function boundResource({ kind, source }: Hold, old: BindingStatus | undefined) {
  const { group, plural: resource, versions } = kind
  const before = old?.boundResources?.find((bound) => bound.group === group && bound.resource === resource)
  const isStored = (name: string, i: number) => i === 0 || before?.storageVersions?.includes(name)
  const { schemaName = '', schemaUID = '' } = originOf(kind) ?? {}
  return {
    group,
    resource,
    schema: { name: schemaName, UID: schemaUID, identityHash: source.identityHash },
    storageVersions: versions.map(({ name }) => name).filter(isStored),
  }
}

export function planBindingStatus(binding: ApiBinding, want: Want, plan: HoldPlan, now: string): BindingStatus {
  const { status: old, metadata } = binding
  const { published, problem } = want
  const ofExport = problem ? [problem] : []
  const problems = [...ofExport, ...(plan.problems.get(want) ?? [])]
  const initial = isTrue(old?.conditions, 'InitialBindingCompleted') ? [] : problems
  const asked = published?.export?.spec.permissionClaims ?? []
  const conditions = [
    conditionOf('Ready', initial),
    conditionOf('InitialBindingCompleted', initial),
    conditionOf('BindingUpToDate', problems),
    conditionOf('APIExportValid', [
      ...ofExport,
      ...problems.filter(({ reason }) => reason === 'APIResourceSchemaInvalid'),
    ]),
    conditionOf('PermissionClaimsValid', problem ? ofExport : claimProblems(binding, asked)),
    conditionOf('PermissionClaimsApplied', ofExport),
  ].map((planned) => ({ ...planned, observedGeneration: metadata.generation }))
  const held = [...plan.holds].filter(([, { source }]) => source.binding === metadata.uid)
  const unlessEmpty = <T>(items: T[]) => (items.length > 0 ? items : undefined)
  return {
    phase: initial.length === 0 ? 'Bound' : 'Binding',
    apiExportClusterName: published ? want.cluster : old?.apiExportClusterName,
    boundResources: unlessEmpty(held.sort(([a], [b]) => (a < b ? -1 : 1)).map(([, hold]) => boundResource(hold, old))),
    exportPermissionClaims: unlessEmpty(asked),
    appliedPermissionClaims: unlessEmpty(appliedClaims(binding, asked)),
    conditions: withConditions(old?.conditions, conditions, now),
  }
}
