/** When a namespace may leave a target. */
import type { Member } from '../../../../apis/cellplane/assignment.js'
import { isPaused } from '../../../../apis/workload/sync-target.js'
import { abridged } from '../../../registry/kinds/cells.js'
import { jsonEqual } from '../../../runtime/json.js'
import { goesTo, isMet, type Draft } from './draft.js'
import type { Report, Round, Tenancy } from './model.js'
import { isPassing } from './rules.js'

/** A draft without what may go, and with a reason on all that may not. */
export interface Settled extends Draft {
  waitingFor?: string
}

const chosenIn = (members: readonly Member[] = []) => members.filter(({ role }) => role === 'Chosen')
const uidsOf = (members: readonly Member[]) => members.map(({ uid }) => uid).sort()
const isLeaving = ({ role }: Member) => role === 'Leaving'

/** All the Assignments of one namespace, which move together. */
class Move {
  /** Reports describe the stored Assignments, so they count only once those ask for the same as these drafts. */
  readonly #isStored: boolean

  constructor(
    private readonly round: Round,
    private readonly tenancy: Tenancy,
    private readonly drafts: readonly Draft[],
  ) {
    this.#isStored = drafts.every(
      ({ old, members, splits }) =>
        jsonEqual(uidsOf(chosenIn(old?.targetRefs)), uidsOf(chosenIn(members))) &&
        jsonEqual(old?.splits?.at(-1), splits?.at(-1)),
    )
  }

  #reportOn({ cluster, name, uid }: Member): Report | undefined {
    const report = this.tenancy.reports.get(uid)
    if (!report) this.round.questions.push({ tenancy: this.tenancy, about: 'reports', ref: { cluster, name, uid } })
    return report
  }

  #unreadiness(member: Member): string | undefined {
    const wait = `${member.name} to be ready`
    if (member.held) return `${wait}: the right to use it is gone`
    if (member.notReady) return `${wait}: the target is not Ready`
    const report = this.#isStored ? this.#reportOn(member) : undefined
    return report ? report.waitingFor && `${wait}: ${report.waitingFor}` : wait
  }

  /** An Assignment is replaced by its own choice or, once it makes none, by those of the others. */
  #successorsOf(draft: Draft): readonly Draft[] {
    return draft.choice ? [draft] : this.drafts.filter(({ choice }) => choice)
  }

  /** Why the wanted targets cannot do the work alone yet. */
  #unreplaced(draft: Draft): string | undefined {
    const successors = this.#successorsOf(draft)
    // Divided replicas may grow on any target.
    const growing = draft.splits ? this.drafts.filter(({ splits }) => splits) : []
    const chosen = successors.flatMap(({ members }) => chosenIn(members))
    const awaited = [
      ...chosen.filter(({ replacing }) => replacing),
      ...growing.flatMap(({ members }) => chosenIn(members)),
    ]
    if (awaited.length > 0) return awaited.map((member) => this.#unreadiness(member)).find(Boolean)
    const waits = chosen.map((member) => this.#unreadiness(member))
    return waits.every(Boolean) ? waits[0] : undefined
  }

  #replacementOf(draft: Draft, member: Member): string | undefined {
    const { policy, choice, members } = draft
    const barrier = choice?.barred.get(member.uid)?.reason
    const isDown = barrier === 'FailedOver' || barrier === 'NotReady'
    const takesAll = policy?.spec.numberOfTargets === 'All' && !members.some(({ replacing }) => replacing)
    if (!this.#successorsOf(draft).every(isMet) || (isDown && takesAll)) return `a replacement for ${member.name}`
    const { target, outage } = this.round.targets.get(member.uid) ?? {}
    if (isDown && outage?.isWidespread) return `${member.name} to be heard again, as most targets fell silent at once`
    if (choice && !member.held && target && isPaused(target)) return `${member.name} to be resumed`
    const isKept = !member.notReady && this.#successorsOf(draft).length > 0
    const running = this.tenancy.objects.filter(({ runningOn }) => isKept && runningOn === member.uid)
    const [job] = running.map(({ label }) => label).sort()
    return this.#unreplaced(draft) ?? (job && `${job} to finish on ${member.name}`)
  }

  #claimsOn(draft: Draft, member: Member): string | undefined {
    const staysThere = this.drafts.some(({ members }) => chosenIn(members).some(({ uid }) => uid === member.uid))
    if (staysThere || draft.policy?.spec.allowDataLoss) return undefined
    const holdsClaims =
      member.keepsClaims === true ||
      this.tenancy.objects.some((object) => object.data && goesTo(object, member)) ||
      this.#reportOn(member)?.claims.length !== 0
    if (!holdsClaims) return undefined
    const remedy = draft.policy
      ? 'set allowDataLoss to allow that'
      : `a Placement ${draft.name} with allowDataLoss allows that`
    return `leaving ${member.name} would delete the namespace's claims there; ${remedy}`
  }

  /** The member as it stays, if it does. */
  #outcomeOf(draft: Draft, member: Member): Member | undefined {
    if (member.role === 'Chosen') return member
    const naming = this.tenancy.objects.filter(({ pins }) => pins?.includes(member.name)).map(({ label }) => label)
    const isElsewhere = this.drafts.some(
      (other) => other !== draft && other.choice && other.members.some(({ uid }) => uid === member.uid),
    )
    const isPinned = naming.length > 0 && (draft.choice ? true : !isElsewhere && this.#successorsOf(draft).length > 0)
    if (isLeaving(member) || !isPinned) {
      const replacement = isLeaving(member) ? this.#replacementOf(draft, member) : undefined
      const waitingFor = replacement ?? this.#claimsOn(draft, member)
      if (waitingFor) return { ...member, waitingFor }
    }
    if (!isPinned) return undefined
    const barrier = draft.choice?.barred.get(member.uid)
    const isWelcome = draft.choice && (!barrier || isPassing(barrier))
    const waitingFor = `the targets annotation of ${abridged(naming.sort(), 3, ', ')} to stop naming ${member.name}`
    return { ...member, role: 'Pinned', waitingFor: isWelcome ? undefined : waitingFor }
  }

  settle(draft: Draft): Settled {
    const members = draft.members.flatMap((member) => this.#outcomeOf(draft, member) ?? [])
    const waits = members.flatMap(({ waitingFor }) => waitingFor ?? [])
    let { splits } = draft
    if (splits && splits.length > 1 && !members.some(isLeaving)) {
      const wait = this.#unreplaced(draft)
      if (wait) waits.push(wait)
      else splits = splits.slice(-1)
    }
    return { ...draft, members, splits, waitingFor: abridged([...new Set(waits)], 5, '; ') || undefined }
  }
}

/** While any target is leaving, those that were chosen for the occasion are marked. */
function markReplacements<D extends Draft>(drafts: readonly D[], tenancy: Tenancy): D[] {
  const isMoving = drafts.some(({ members }) => members.some(isLeaving))
  const standing = new Set([...tenancy.assignments.values()].flatMap(({ targetRefs }) => uidsOf(chosenIn(targetRefs))))
  const marked = (member: Member): Member => {
    const isReplacing = isMoving && member.role === 'Chosen' && (member.replacing ?? !standing.has(member.uid))
    return { ...member, replacing: isReplacing || undefined }
  }
  return drafts.map((draft) => ({ ...draft, members: draft.members.map(marked) }))
}

export function settle(round: Round, tenancy: Tenancy, drafts: readonly Draft[]): Settled[] {
  const marked = markReplacements(drafts, tenancy)
  const move = new Move(round, tenancy, marked)
  const settled = marked.map((draft) => move.settle(draft))
  return markReplacements(settled, tenancy)
}
