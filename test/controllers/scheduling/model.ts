/** A workspace in memory, scheduled by the real function, whose questions the test answers. */
import { schedule } from '../../../src/controllers/scheduling/plan/schedule.js'
import { sharesOf } from '../../../src/controllers/scheduling/shares.js'

export const HOME = 'home'
export const deployments = {
  group: 'apps',
  plural: 'deployments',
  versions: [{}],
  scale: { specReplicas: ['spec', 'replicas'] },
}

export function aTarget(name, { cells = {}, cpu = 8, memory = '1Gi', ready = true, labels = {}, ...spec } = {}) {
  return { name, cells, cpu, memory, ready, labels, spec, outageMs: 0, isWidespread: false }
}

function candidateOf({ name, cells, cpu, memory, ready, labels, spec, outageMs, isWidespread }, cluster) {
  const status = {
    allocatable: { cpu: String(cpu), memory },
    conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }],
  }
  return {
    ref: { cluster, name, uid: name },
    target: { metadata: { name, labels }, spec: { ...spec, cells }, status },
    outage: ready ? undefined : { ms: outageMs, settlesInMs: 0, isWidespread },
  }
}

export class Model {
  now = 0
  /** By name, the specs of the Placements, and the cells that they have recorded. */
  placements = {}
  cells = {}
  /** By name: {selectedBy, objects, assignments}. */
  namespaces = {}
  targetsCluster = HOME
  isForbidden = false
  lossesOf: (namespace: string, target: string) => number = () => 0
  isReadyOn: (namespace: string, target: string) => boolean = () => true
  asked = []

  constructor(
    public targets,
    spec = undefined,
    private readonly scheduler = schedule,
  ) {
    if (!spec) return
    this.placements.p = spec
    this.addNamespace('app', 'p')
  }

  target(name) {
    return this.targets.find((target) => target.name === name)
  }

  addNamespace(name, ...selectedBy) {
    return (this.namespaces[name] = { selectedBy, objects: [], assignments: new Map() })
  }

  world() {
    const candidates = this.targets.map((target) => candidateOf(target, this.targetsCluster))
    const policies = Object.entries(this.placements).map(([name, spec]) => ({
      name,
      spec: { numberOfTargets: 1, replicaScheduling: 'Duplicate', ...spec },
      candidates: this.isForbidden ? [] : candidates,
      locations: [{ spec: { instanceSelector: { matchExpressions: [{ key: 'retired', operator: 'DoesNotExist' }] } } }],
      isForbidden: this.isForbidden,
      usable: new Set(this.isForbidden ? [] : [this.targetsCluster]),
      cells: this.cells[name],
    }))
    const tenancies = Object.entries(this.namespaces).map(([namespace, { selectedBy, objects, assignments }]) => {
      return { namespace, selectedBy: new Set(selectedBy), objects, assignments, losses: new Map(), reports: new Map() }
    })
    return {
      cluster: HOME,
      policies,
      tenancies,
      targets: new Map(candidates.map((it) => [it.ref.uid, it])),
      now: this.now,
    }
  }

  run(world = this.world()) {
    for (;;) {
      const result = this.scheduler(world)
      if (result.questions.length === 0) return result
      for (const { tenancy, about, ref } of result.questions) {
        const { namespace, losses, reports } = tenancy
        this.asked.push(`${about} ${ref.name}`)
        if (about === 'losses') losses.set(ref.uid, this.lossesOf(namespace, ref.name))
        else reports.set(ref.uid, this.reportOn(namespace, ref.name))
      }
    }
  }

  reportOn(namespace, target) {
    return { claims: [], waitingFor: this.isReadyOn(namespace, target) ? undefined : 'Pods' }
  }

  /** One round, stored. Gives the Assignment app/p. */
  step(world = this.world()) {
    const { placements, assignments } = this.run(world)
    for (const [name, { cells }] of placements) this.cells[name] = cells
    for (const [name, planned] of assignments) this.namespaces[name].assignments = planned
    return this.namespaces.app?.assignments.get('p')
  }

  /** One round starts a move, and the next may end it. */
  settle() {
    this.step()
    return this.step()
  }

  assignmentsOf(namespace) {
    return [...this.namespaces[namespace].assignments].map(([name, status]) => ({ metadata: { name }, status }))
  }

  shares(kind, object, holders = []) {
    const metadata = { name: 'web', namespace: 'app', ...object.metadata }
    return sharesOf(kind, { ...object, metadata }, this.assignmentsOf(metadata.namespace), holders)
  }

  /** By target, the replicas of a Deployment. */
  replicas(replicas, metadata = {}) {
    const shares = this.shares(deployments, { metadata, spec: { replicas } })
    return Object.fromEntries(shares.map((share) => [share.ref.name, share.replicas ?? replicas]))
  }
}

export const withRole = (status, wanted) =>
  (status?.targetRefs ?? [])
    .filter(({ role }) => role === wanted)
    .map(({ name }) => name)
    .sort()
export const chosenOf = (status) => withRole(status, 'Chosen')
export const isMet = (status) => status.conditions[0].status === 'True'
export const total = (numbers) => [...numbers].reduce((a, b) => a + b, 0)

/** Numbers in [0, 1), the same for the same seed. */
export function randomFrom(seed) {
  const next = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32
  const below = (count) => Math.floor(next() * count)
  return { below, pick: (items) => items[below(items.length)], chance: (odds) => next() < odds }
}
