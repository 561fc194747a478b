/** Which targets one Placement wants for one namespace, leaving aside how it gets there. */
import type { Member } from '../../../../apis/cellplane/assignment.js'
import type { Condition } from '../../../../apis/meta.js'
import { isReady } from '../../../../apis/workload/sync-target.js'
import { condition } from '../../../runtime/conditions.js'
import { rankedBy } from '../order.js'
import type { Candidate, Policy, Rejection, Round, Tenancy } from './model.js'
import { cellOf, eviction, failure, isEnough, misfit, NOT_READY, outsideAffinity } from './rules.js'
import { lotOf, roomOf, unavailability, wantedOf } from './rules.js'
import { sharedType, spread } from './spread.js'

export interface Choice {
  chosen: Candidate[]
  /** Those that an object may name although they are not chosen. */
  eligible: Candidate[]
  /** By UID, the rule that each of the Assignment's targets fails, if it does. */
  barred: Map<string, Rejection>
  rejected: (Rejection & { target: string })[]
  scheduled: Condition
}

export function forbiddenCondition(type: string, { spec }: Policy): Condition {
  const message = `the Placement's author may not use the targets of ${spec.locationWorkspace}, or there is no such workspace`
  return condition(type, false, 'BindForbidden', message)
}

function barrier(round: Round, policy: Policy, candidate: Candidate, role?: Member['role']): Rejection | undefined {
  const { target } = candidate
  const lasting = misfit(policy, candidate) ?? eviction(target, round.now) ?? outsideAffinity(policy, candidate)
  if (lasting || !role) return lasting ?? unavailability(target)
  const failed = failure(policy.spec, candidate)
  if (failed || role === 'Chosen') return failed
  return role === 'Pinned' ? unavailability(target) : isReady(target) ? undefined : NOT_READY
}

/** Every namespace gets the same verdicts on targets that it does not have. A round has its own Policy objects. */
const surveys = new WeakMap<Policy, { candidate: Candidate; why?: Rejection }[]>()

/** In the order of their names. */
function surveyOf(round: Round, policy: Policy) {
  const survey =
    surveys.get(policy) ??
    rankedBy(policy.candidates, ({ ref }) => [ref.name]).map((it) => ({
      candidate: it,
      why: barrier(round, policy, it),
    }))
  surveys.set(policy, survey)
  return survey
}

const bestFirst = (round: Round, { namespace, losses }: Tenancy, candidates: Candidate[]) =>
  rankedBy(candidates, (it) => [
    losses.get(it.ref.uid) ?? 0,
    ...roomOf(it).map((amount) => -amount),
    lotOf(round, it, `${namespace}/${it.ref.name}`),
    it.ref.name,
  ])

/** Keeps what the namespace has, unless only another set meets the Placement. */
function pick({ spec }: Policy, current: Candidate[], rankOthers: () => Candidate[]): Candidate[] {
  const [types, wanted] = [spec.spreadAcrossCells ?? [], wantedOf(spec)]
  const kept = spread(current, types, wanted)
  if (kept.length === wanted) return kept
  const others = rankOthers()
  const fitting = others.filter((other) => types.length === 0 || !kept.some((it) => sharedType(types, it, other)))
  const extended = [...kept, ...spread(fitting, types, wanted - kept.length)]
  if (isEnough(spec, extended.length) || kept.length === 0) return extended
  const rearranged = spread([...current, ...others], types, wanted)
  return isEnough(spec, rearranged.length) ? rearranged : extended
}

/**
 * A target whose losses are unknown ranks as if it had none. So only those that win need asking about, and the rest
 * once one of them disappoints.
 */
function askAboutLosses(round: Round, tenancy: Tenancy, fresh: Candidate[], chosen: Set<Candidate>): void {
  const winners = fresh.filter((it) => chosen.has(it))
  if (winners.length === 0 || winners.length === fresh.length) return
  const doubtful = fresh.some(({ ref }) => tenancy.losses.get(ref.uid)) ? fresh : winners
  for (const { ref } of doubtful) {
    if (!tenancy.losses.has(ref.uid)) round.questions.push({ tenancy, about: 'losses', ref })
  }
}

const NOT_NEEDED = { reason: 'NotNeeded', message: 'the namespace has enough targets' }
const LOSSY = { reason: 'WouldLoseFields', message: 'when targets were chosen, it could not take every object whole' }

/** Losses are known only while a choice is made, so the Assignment remembers them. */
function wasLossy({ name }: Policy, { assignments }: Tenancy): Set<string> {
  const remembered = assignments.get(name)?.rejected?.filter(({ reason }) => reason === LOSSY.reason)
  return new Set(remembered?.map(({ target }) => target))
}

function whyPassedOver({ spec }: Policy, candidate: Candidate, chosen: Candidate[], isLossy: boolean): Rejection {
  for (const type of spec.spreadAcrossCells ?? []) {
    const cell = cellOf(candidate, type)
    const rival = chosen.find((it) => cellOf(it, type) === cell)
    if (!rival) continue
    const message = `it shares the cell ${type}=${cell} with ${rival.ref.name}`
    return { reason: 'SpreadConflict', message }
  }
  return isLossy ? LOSSY : NOT_NEEDED
}

function verdict({ spec }: Policy, count: number): Condition {
  if (isEnough(spec, count)) return condition('Scheduled', true, 'Scheduled')
  const { numberOfTargets } = spec
  const lack = numberOfTargets === 'All' ? 'no target fits' : `${count} of the ${numberOfTargets} targets asked for fit`
  return condition('Scheduled', false, 'NoValidTarget', lack)
}

export function choose(round: Round, policy: Policy, tenancy: Tenancy): Choice {
  const members = tenancy.assignments.get(policy.name)?.targetRefs ?? []
  const roles = new Map(members.map(({ uid, role }) => [uid, role]))
  const barred = new Map<string, Rejection>()
  const eligible: Candidate[] = []
  const own: Candidate[] = []
  const fresh: Candidate[] = []
  const survey = surveyOf(round, policy)
  for (const { candidate, why: general } of survey) {
    const role = roles.get(candidate.ref.uid)
    const why = role ? barrier(round, policy, candidate, role) : general
    if (why && role) barred.set(candidate.ref.uid, why)
    if (why) continue
    eligible.push(candidate)
    if (role && role !== 'Pinned') own.push(candidate)
    else fresh.push(candidate)
  }

  const seniority = new Map(members.map(({ uid }, i) => [uid, i]))
  const having = (role: Member['role']) =>
    rankedBy(
      own.filter(({ ref }) => roles.get(ref.uid) === role),
      ({ ref, target }) => [isReady(target) ? 0 : 1, seniority.get(ref.uid) ?? 0],
    )
  const chosen = pick(policy, having('Chosen'), () => [...having('Leaving'), ...bestFirst(round, tenancy, fresh)])
  const isChosen = new Set(chosen)
  askAboutLosses(round, tenancy, fresh, isChosen)

  const [rivals, lossy] = [rankedBy(chosen, ({ ref }) => [ref.name]), wasLossy(policy, tenancy)]
  const rejected: Choice['rejected'] = []
  for (const { candidate, why } of survey) {
    if (isChosen.has(candidate)) continue
    const { name, uid } = candidate.ref
    const { reason, message } =
      (roles.has(uid) ? barred.get(uid) : why) ??
      whyPassedOver(policy, candidate, rivals, Boolean(tenancy.losses.get(uid) ?? lossy.has(name)))
    rejected.push({ target: name, reason, message })
  }
  const scheduled = policy.isForbidden ? forbiddenCondition('Scheduled', policy) : verdict(policy, chosen.length)
  return { chosen, eligible, barred, rejected, scheduled }
}
