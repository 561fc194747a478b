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
  /** By UID, the rule that each target which is not eligible fails. */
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
  const fitting = others.filter((other) => !kept.some((it) => sharedType(types, it, other)))
  const extended = [...kept, ...spread(fitting, types, wanted - kept.length)]
  if (isEnough(spec, extended.length) || kept.length === 0) return extended
  const rearranged = spread([...current, ...others], types, wanted)
  return isEnough(spec, rearranged.length) ? rearranged : extended
}

/**
 * A target whose losses are unknown ranks as if it had none. So only those that win need asking about, and the rest
 * once one of them disappoints.
 */
function askAboutLosses(round: Round, tenancy: Tenancy, fresh: Candidate[], chosen: Candidate[]): void {
  const winners = fresh.filter((it) => chosen.includes(it))
  if (winners.length === 0 || winners.length === fresh.length) return
  const doubtful = fresh.some(({ ref }) => tenancy.losses.get(ref.uid)) ? fresh : winners
  for (const { ref } of doubtful) {
    if (!tenancy.losses.has(ref.uid)) round.questions.push({ tenancy, about: 'losses', ref })
  }
}

const LOSSY = { reason: 'WouldLoseFields', message: 'when targets were chosen, it could not take every object whole' }

/** Losses are known only while a choice is made, so the Assignment remembers them. */
function lossyIn({ name, candidates }: Policy, { assignments, losses }: Tenancy): Set<Candidate> {
  const remembered = assignments.get(name)?.rejected?.filter(({ reason }) => reason === LOSSY.reason)
  const names = new Set(remembered?.map(({ target }) => target))
  return new Set(candidates.filter(({ ref }) => losses.get(ref.uid) ?? names.has(ref.name)))
}

function whyPassedOver({ spec }: Policy, candidate: Candidate, chosen: Candidate[], isLossy: boolean): Rejection {
  for (const type of spec.spreadAcrossCells ?? []) {
    const rival = chosen.find((it) => sharedType([type], it, candidate))
    if (!rival) continue
    const message = `it shares the cell ${type}=${cellOf(candidate, type)} with ${rival.ref.name}`
    return { reason: 'SpreadConflict', message }
  }
  return isLossy ? LOSSY : { reason: 'NotNeeded', message: 'the namespace has enough targets' }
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
  const eligible = policy.candidates.filter((candidate) => {
    const why = barrier(round, policy, candidate, roles.get(candidate.ref.uid))
    if (why) barred.set(candidate.ref.uid, why)
    return !why
  })

  const having = (role: Member['role']) =>
    rankedBy(
      eligible.filter(({ ref }) => roles.get(ref.uid) === role),
      ({ ref, target }) => [isReady(target) ? 0 : 1, members.findIndex(({ uid }) => uid === ref.uid)],
    )
  const fresh = eligible.filter(({ ref }) => (roles.get(ref.uid) ?? 'Pinned') === 'Pinned')
  const chosen = pick(policy, having('Chosen'), () => [...having('Leaving'), ...bestFirst(round, tenancy, fresh)])
  askAboutLosses(round, tenancy, fresh, chosen)

  const byName = (candidates: Candidate[]) => rankedBy(candidates, ({ ref }) => [ref.name])
  const [rivals, lossy] = [byName(chosen), lossyIn(policy, tenancy)]
  const rejected = byName(policy.candidates.filter((it) => !chosen.includes(it))).map((it) => ({
    target: it.ref.name,
    ...(barred.get(it.ref.uid) ?? whyPassedOver(policy, it, rivals, lossy.has(it))),
  }))
  const scheduled = policy.isForbidden ? forbiddenCondition('Scheduled', policy) : verdict(policy, chosen.length)
  return { chosen, eligible: byName(eligible), barred, rejected, scheduled }
}
