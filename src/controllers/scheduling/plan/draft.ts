/** An Assignment with all that it has and all that it should have, before anything is taken away. */
import type { Assignment, Member } from '../../../../apis/cellplane/assignment.js'
import type { Condition } from '../../../../apis/meta.js'
import { isReady } from '../../../../apis/workload/sync-target.js'
import { condition, isTrue } from '../../../runtime/conditions.js'
import { jsonEqual } from '../../../runtime/json.js'
import type { Split } from '../divide.js'
import { choose, type Choice } from './choose.js'
import type { Candidate, NotableObject, Policy, Round, Tenancy } from './model.js'
import { weightOf } from './rules.js'

export interface Draft {
  name: string
  /** Unset once the Placement is gone. */
  policy?: Policy
  old?: Assignment['status']
  /** Unset if the Placement does not select the namespace. */
  choice?: Choice
  members: Member[]
  splits?: Split[]
  scheduled: Condition
}

/** The first split, which is known to have been ready, and the latest few. */
const MOST_SPLITS = 5

export const isMet = ({ scheduled }: Draft): boolean => isTrue([scheduled], 'Scheduled')

export const goesTo = ({ pins }: NotableObject, { name, role }: Pick<Member, 'name' | 'role'>): boolean =>
  pins ? pins.includes(name) : role !== 'Pinned'

function rolesOf(tenancy: Tenancy, policy: Policy | undefined, old: readonly Member[], choice?: Choice) {
  // Without the right to choose, a Placement changes nothing.
  if (choice && policy?.isForbidden) return old
  const members = new Map(old.map((it) => [it.uid, it.role === 'Chosen' ? { ...it, role: 'Leaving' as const } : it]))
  for (const { ref } of choice?.chosen ?? []) members.set(ref.uid, { ...members.get(ref.uid), ...ref, role: 'Chosen' })
  const named = new Set(tenancy.objects.flatMap(({ pins }) => pins ?? []))
  for (const { ref } of choice && named.size > 0 ? choice.eligible : []) {
    if (named.has(ref.name) && !members.has(ref.uid)) members.set(ref.uid, { ...ref, role: 'Pinned' })
  }
  return [...members.values()]
}

function wantedSplit(draft: Omit<Draft, 'splits'>): Split {
  const before = draft.old?.splits?.at(-1)
  if (!draft.choice) return {}
  if (draft.policy?.isForbidden && before) return before
  // A target that has no replacement goes on serving its share, if it can.
  const standsIn = ({ uid, role, notReady }: Member) =>
    role === 'Leaving' && !notReady && !isMet(draft) && (!before || uid in before)
  const serving = draft.members.filter((member) => member.role === 'Chosen' || standsIn(member))
  if (serving.length === 0 && draft.members.length > 0 && before) return before
  return Object.fromEntries(serving.map(({ uid, weight = 1 }) => [uid, weight]))
}

function splitsOf(tenancy: Tenancy, draft: Omit<Draft, 'splits'>): Split[] {
  const wanted = wantedSplit(draft)
  const runsSomewhere = [...tenancy.assignments.values()].some(({ targetRefs }) => targetRefs.length > 0)
  // An Assignment that joins others starts from nothing, so that they keep their replicas until it is ready.
  const history = runsSomewhere ? (draft.old ? (draft.old.splits ?? []) : [{}]) : []
  const splits = [...history.filter((split) => !jsonEqual(split, wanted)), wanted]
  return splits.length > MOST_SPLITS ? splits.toSpliced(1, 1) : splits
}

export function draftOf(round: Round, tenancy: Tenancy, name: string, policy?: Policy): Draft {
  const old = tenancy.assignments.get(name)
  const choice = policy && tenancy.selectedBy.has(name) ? choose(round, policy, tenancy) : undefined
  const isDeciding = choice && !policy?.isForbidden
  const divides = isDeciding ? policy?.spec.replicaScheduling === 'Divide' : old?.splits !== undefined
  const everyMember = [...tenancy.assignments.values()].flatMap(({ targetRefs }) => targetRefs)
  const withClaims = new Set(everyMember.filter(({ keepsClaims }) => keepsClaims).map(({ uid }) => uid))
  // The author of a Placement that is gone is unknown, so the rights of those that remain decide.
  const vouching = policy ? [policy] : round.policies

  const describe = (member: Member, { ref, target }: Candidate): Member => {
    const held = ref.cluster !== round.cluster && !vouching.some(({ usable }) => usable.has(ref.cluster))
    const makesClaims = tenancy.objects.some((object) => object.data === 'MakesClaims' && goesTo(object, member))
    return {
      ...ref,
      role: member.role,
      weight: divides ? (policy && isDeciding && !held ? weightOf(policy.spec, target) : member.weight) : undefined,
      replacing: member.replacing,
      notReady: (!held && !isReady(target)) || undefined,
      held: held || undefined,
      keepsClaims: makesClaims || withClaims.has(ref.uid) || undefined,
    }
  }
  const members = rolesOf(tenancy, policy, old?.targetRefs ?? [], choice).flatMap((member) => {
    const candidate = round.targets.get(member.uid)
    return candidate ? describe(member, candidate) : []
  })

  const scheduled =
    choice?.scheduled ?? condition('Scheduled', false, 'NotSelected', 'no Placement of this name selects the namespace')
  const draft = { name, policy, old, choice, members, scheduled }
  return { ...draft, splits: divides ? splitsOf(tenancy, draft) : undefined }
}
