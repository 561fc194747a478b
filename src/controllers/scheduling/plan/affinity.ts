/** The cells that all of a Placement's namespaces share. */
import { canonicalJson } from '../../../runtime/json.js'
import { rankedBy } from '../order.js'
import type { Candidate, Cells, Policy, Round, Tenancy } from './model.js'
import { cellOf, eviction, isEnough, lotOf, misfit, roomOf, unavailability, wantedOf } from './rules.js'
import { spread } from './spread.js'

interface Group {
  key: string
  cells: Cells
  candidates: Candidate[]
}

const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0)

function groupsOf(round: Round, policy: Policy, types: readonly string[]): Map<string, Group> {
  const groups = new Map<string, Group>()
  for (const candidate of rankedBy(policy.candidates, ({ ref }) => [ref.name])) {
    if (misfit(policy, candidate) ?? eviction(candidate.target, round.now)) continue
    const cells = Object.fromEntries(types.map((type) => [type, cellOf(candidate, type) ?? '']))
    const key = canonicalJson(cells)
    if (!groups.get(key)?.candidates.push(candidate)) groups.set(key, { key, cells, candidates: [candidate] })
  }
  return groups
}

/** By UID, how many of the Placement's namespaces each target has. */
function usageOf({ name }: Policy, tenancies: readonly Tenancy[]): Map<string, number> {
  const usage = new Map<string, number>()
  for (const { uid, role } of tenancies.flatMap(({ assignments }) => assignments.get(name)?.targetRefs ?? [])) {
    if (role !== 'Pinned') usage.set(uid, (usage.get(uid) ?? 0) + 1)
  }
  return usage
}

function askAboutLosses(round: Round, tenancies: readonly Tenancy[], candidates: Candidate[]): void {
  for (const tenancy of tenancies) {
    for (const { ref } of candidates) {
      if (!tenancy.losses.has(ref.uid)) round.questions.push({ tenancy, about: 'losses', ref })
    }
  }
}

/**
 * The Placement stays where it is for as long as its targets there could meet it, however they fare: failover and
 * cordons never change its cells. Otherwise it moves, but only to cells that can meet it at once.
 */
export function chooseCells(round: Round, policy: Policy): Cells | undefined {
  const { spec } = policy
  const types = spec.cellAffinity ?? []
  if (types.length === 0) return undefined
  if (policy.isForbidden) return policy.cells
  const best = (candidates: Candidate[]) => spread(candidates, spec.spreadAcrossCells ?? [], wantedOf(spec))
  const groups = groupsOf(round, policy, types)
  const isCurrent = policy.cells && Object.keys(policy.cells).sort().join() === types.toSorted().join()
  const current = isCurrent ? policy.cells : undefined
  const atHome = current && groups.get(canonicalJson(current))
  if (atHome && isEnough(spec, best(atHome.candidates).length)) return current

  const tenancies = round.tenancies.filter(({ selectedBy }) => selectedBy.has(policy.name))
  const usage = usageOf(policy, tenancies)
  const lossesOn = ({ ref }: Candidate) => sum(tenancies.map(({ losses }) => losses.get(ref.uid) ?? 0))
  const options = [...groups.values()]
    .map((group) => {
      const open = group.candidates.filter(({ ref, target }) => usage.has(ref.uid) || !unavailability(target))
      const taken = best(rankedBy(open, (it) => [lossesOn(it)]))
      return { ...group, open, taken, meets: isEnough(spec, taken.length) }
    })
    .filter(({ taken, meets }) => meets || (!current && taken.length > 0))
  if (options.length > 1) {
    const open = options.flatMap((option) => option.open)
    askAboutLosses(round, tenancies, open)
  }
  const [winner] = rankedBy(options, ({ key, open, taken, meets }) => [
    meets ? 0 : 1,
    -sum(open.map(({ ref }) => usage.get(ref.uid) ?? 0)),
    meets ? 0 : -taken.length,
    sum(taken.map(lossesOn)),
    ...[0, 1].map((resource) => -sum(open.map((it) => roomOf(it)[resource] ?? 0))),
    ...taken.slice(0, 1).map((it) => lotOf(round, it, `${policy.name}/${key}`)),
    key,
  ])
  return winner?.cells ?? current
}
