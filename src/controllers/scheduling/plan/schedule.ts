/** The scheduler: one pure, deterministic function from a workspace's state to its Assignments. */
import type { Assignment } from '../../../../apis/cellplane/assignment.js'
import type { Condition } from '../../../../apis/meta.js'
import { abridged } from '../../../registry/kinds/cells.js'
import { condition } from '../../../runtime/conditions.js'
import { rankedBy } from '../order.js'
import { chooseCells } from './affinity.js'
import { choose } from './choose.js'
import { draftOf } from './draft.js'
import type { Cells, Policy, Question, Round, Tenancy, World } from './model.js'
import { settle, type Settled } from './moves.js'

/** An Assignment's status, its conditions without times. */
export type Planned = Assignment['status'] & { conditions: Condition[] }

export interface PlacementOutcome {
  cells?: Cells
  /** Whether a new namespace would get its targets, and otherwise which rule each target fails. */
  scheduled: Condition
}

export interface Schedule {
  placements: Map<string, PlacementOutcome>
  /** By namespace and name. One that is missing should go. */
  assignments: Map<string, Map<string, Planned>>
  /** While there are any the outcome is a cautious guess: answer them and schedule again. */
  questions: Question[]
}

export const MASS_SILENCE = 'most targets fell silent at once, which points at the hub, so none is failed over'

function targetsReady({ targets }: Round, { members }: Settled): Condition {
  const down = members.filter(({ notReady }) => notReady)
  if (down.length === 0) return condition('TargetsReady', true, 'TargetsReady')
  const names = `not Ready: ${abridged(down.map(({ name }) => name).sort(), 10, ', ')}`
  return down.some(({ uid }) => targets.get(uid)?.outage?.isWidespread)
    ? condition('TargetsReady', false, 'MassSilence', `${names}; ${MASS_SILENCE}`)
    : condition('TargetsReady', false, 'TargetNotReady', names)
}

function statusOf(round: Round, settled: Settled): Planned {
  const { policy, choice, members, splits, waitingFor, scheduled } = settled
  return {
    targets: members.map(({ name }) => name).sort(),
    targetRefs: members,
    splits,
    rollout: choice && policy?.spec.rollout,
    allowDataLoss: policy?.spec.allowDataLoss,
    rejected: choice?.rejected.length ? choice.rejected : undefined,
    waitingFor,
    conditions: [scheduled, targetsReady(round, settled)],
  }
}

function scheduleNamespace(round: Round, tenancy: Tenancy): Map<string, Planned> {
  const names = [...new Set([...tenancy.selectedBy, ...tenancy.assignments.keys()])].sort()
  const policyOf = (name: string) => round.policies.find((policy) => policy.name === name)
  const drafts = names.map((name) => draftOf(round, tenancy, name, policyOf(name)))
  const all = settle(round, tenancy, drafts)
  const inUse = all.filter(({ choice, members }) => choice ?? members.length > 0)
  // Only an Assignment tells the orders that remove the copies whether they may take claims along.
  const lingering = tenancy.isVacating ? all.map((settled) => ({ ...settled, waitingFor: 'the copies to go' })) : []
  return new Map((inUse.length > 0 ? inUse : lingering).map((settled) => [settled.name, statusOf(round, settled)]))
}

function outcomeOf(round: Round, policy: Policy): PlacementOutcome {
  const newcomer: Tenancy = {
    namespace: '',
    selectedBy: new Set(),
    assignments: new Map(),
    objects: [],
    losses: new Map(),
    reports: new Map(),
  }
  const { scheduled, rejected } = choose({ ...round, questions: [] }, policy, newcomer)
  const reasons = scheduled.status === 'True' ? [] : rejected.map(({ target, message }) => `${target}: ${message}`)
  const message = reasons.length > 0 ? `${scheduled.message} (${abridged(reasons, 20, '; ')})` : scheduled.message
  return { cells: policy.cells, scheduled: { ...scheduled, message } }
}

export function schedule(world: World): Schedule {
  const targets = new Map(world.targets)
  for (const { candidates } of world.policies) for (const it of candidates) targets.set(it.ref.uid, it)
  const start: Round = { ...world, targets, questions: [] }
  const policies = rankedBy(world.policies, ({ name }) => [name])
  const round = { ...start, policies: policies.map((policy) => ({ ...policy, cells: chooseCells(start, policy) })) }
  const tenancies = rankedBy(world.tenancies, ({ namespace }) => [namespace])
  return {
    placements: new Map(round.policies.map((policy) => [policy.name, outcomeOf(round, policy)])),
    assignments: new Map(tenancies.map((tenancy) => [tenancy.namespace, scheduleNamespace(round, tenancy)])),
    questions: round.questions,
  }
}
