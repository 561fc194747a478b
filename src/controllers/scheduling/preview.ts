/** Which namespaces, of any workspace, would move if targets had other cells. */
import { assignments } from '../../../apis/cellplane/assignment.js'
import type { Move, PreviewRequest } from '../../../apis/scheduling/placement.js'
import { syncTargets } from '../../../apis/workload/sync-target.js'
import type { ResourceRight, User } from '../../registry/authority.js'
import { placementKind } from '../../registry/kinds/own/placement.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import type { LocalClient } from '../../registry/local-client.js'
import { errors } from '../../runtime/errors.js'
import { getOwn, isObject, jsonEqual } from '../../runtime/json.js'
import { locationOf } from './binding.js'
import type { Candidate, Cells, World } from './plan/model.js'
import { pathOfWorkspace } from './policies.js'
import { USES } from './uses.js'
import { readWorld, scheduleFully } from './world.js'

const HIDDEN = { workspace: '(hidden)', namespace: '(hidden)', placement: '(hidden)' }
const TARGETS = { group: syncTargets.group, resource: syncTargets.plural }

type Allows = (right: ResourceRight, cluster?: string) => Promise<boolean>

function isPreviewRequest(body: unknown): body is PreviewRequest {
  const isCells = (cells: unknown) => isObject(cells) && Object.values(cells).every((id) => typeof id === 'string')
  return isObject(body) && isObject(body.cells) && Object.values(body.cells).every(isCells)
}

/** Only who could make a change may ask about it: with the right to patch the target, or each type that differs. */
async function mayChange(allows: Allows, name: string, before: Cells | undefined, after: Cells): Promise<boolean> {
  if (await allows({ ...TARGETS, verb: 'patch', name })) return true
  const types = Object.keys({ ...before, ...after }).filter((type) => getOwn(before, type) !== getOwn(after, type))
  const rights = types.map((type) => allows({ ...TARGETS, verb: 'patch', subresource: 'cells', name: type }))
  return (await Promise.all(rights)).every(Boolean)
}

/** Where the namespaces end up if every replacement becomes ready: one round starts a move, and the next ends it. */
async function outcomeOf(client: LocalClient, world: World) {
  const started = await scheduleFully(client, world)
  const ready = [...world.targets.keys()].map((uid) => [uid, { claims: [] }] as const)
  const policies = world.policies.map((policy) => ({ ...policy, cells: started.placements.get(policy.name)?.cells }))
  const tenancies = world.tenancies.map((tenancy) => ({
    ...tenancy,
    assignments: started.assignments.get(tenancy.namespace) ?? tenancy.assignments,
    reports: new Map(ready),
  }))
  return (await scheduleFully(client, { ...world, policies, tenancies })).assignments
}

async function movesIn(client: LocalClient, cluster: string, alter: (candidate: Candidate) => Candidate) {
  const read = await readWorld({ client }, cluster)
  const everyTarget = [...read.targets.values(), ...read.policies.flatMap(({ candidates }) => candidates)]
  const world = { ...read, targets: new Map(everyTarget.map((it) => [it.ref.uid, it])) }
  const policies = world.policies.map((policy) => ({ ...policy, candidates: policy.candidates.map(alter) }))
  const [before, after] = [await outcomeOf(client, world), await outcomeOf(client, { ...world, policies })]
  return [...after].flatMap(([namespace, planned]) =>
    [...planned].flatMap(([placement, { targets: to }]) => {
      const from = before.get(namespace)?.get(placement)?.targets ?? []
      return jsonEqual(from, to) ? [] : { namespace, placement, from, to }
    }),
  )
}

async function guestsOf(client: LocalClient, home: string): Promise<Set<string>> {
  const guests = new Set<string>()
  for await (const { address, object } of client.scan(placementKind, {})) {
    if ((await locationOf(client.registry, address.cluster, object)).cluster === home) guests.add(address.cluster)
  }
  return guests
}

export async function previewMoves(client: LocalClient, home: string, user: User, body: unknown) {
  if (!isPreviewRequest(body)) throw errors.badRequest('the body must be {cells: {TARGET: {TYPE: ID}}}')
  const allows: Allows = (right, cluster = home) => client.registry.authority.allows(user, cluster, right)
  for (const [name, cells] of Object.entries(body.cells)) {
    const target = await client.get(syncTargetKind, { cluster: home, namespace: '', name })
    if (await mayChange(allows, name, target?.spec.cells, cells)) continue
    throw errors.forbidden({ ...TARGETS, name }, `User "${user.name}" cannot change its cells`)
  }
  const alter = (candidate: Candidate): Candidate => {
    const { ref, target } = candidate
    const cells = ref.cluster === home ? getOwn(body.cells, ref.name) : undefined
    return cells ? { ...candidate, target: { ...target, spec: { ...target.spec, cells } } } : candidate
  }

  const moves: Move[] = []
  const knowsTenants = await allows({ ...USES, verb: 'create' })
  for (const cluster of await guestsOf(client, home)) {
    const workspace = (await pathOfWorkspace(client, cluster)) ?? cluster
    for (const move of await movesIn(client, cluster, alter)) {
      const right = { verb: 'list', group: assignments.group, resource: assignments.plural, namespace: move.namespace }
      moves.push({ workspace, ...move, ...(!knowsTenants && !(await allows(right, cluster)) && HIDDEN) })
    }
  }
  return { moves }
}
