/** 200 targets in 20 network cells, with random joins, failures and edits, and every rule checked after each round. */
import { aTarget, chosenOf, isMet, Model, randomFrom, total, withRole } from './model.js'

const STEP_MS = 10_000
const failover = { afterSeconds: 25 }
const PLACEMENTS = {
  single: { failover },
  steady: { numberOfTargets: 2, spreadAcrossCells: ['network'] },
  together: { numberOfTargets: 2, cellAffinity: ['network'], spreadAcrossCells: ['zone'], failover },
  wide: { numberOfTargets: 4, spreadAcrossCells: ['zone', 'network'], cellSelector: { region: 'r0' }, failover },
  divided: {
    numberOfTargets: 3,
    replicaScheduling: 'Divide',
    weights: [{ selector: { matchLabels: { size: 'big' } }, weight: 3 }],
    failover,
  },
}

function eventsOf(model, random) {
  let joined = 0
  const join = () => {
    const cells = { network: `n${joined % 20}`, zone: `z${random.below(5)}`, region: `r${random.below(2)}` }
    model.targets.push(aTarget(`t${joined++}`, { cells, cpu: 8 << random.below(3) }))
  }
  while (joined < 200) join()
  const used = () =>
    Object.values(model.namespaces).flatMap(({ assignments }) => [...assignments.values()].flatMap((it) => it.targets))
  const victim = () => model.target(random.pick(used())) ?? random.pick(model.targets)
  const heal = (target) => Object.assign(target, { ready: true, outageMs: 0, isWidespread: false })
  const some = (test) => model.targets.filter((target) => test(target) && random.chance(0.4))
  const fail = () => (victim().ready = false)
  const spec = () => random.pick(Object.values(model.placements))
  return [
    join,
    fail,
    fail,
    fail,
    () => some(({ ready }) => !ready).forEach(heal),
    () => model.targets.filter(({ isWidespread }) => isWidespread).forEach(heal),
    () =>
      random.chance(0.2) &&
      model.targets.forEach(
        (it) => it.ready && random.chance(0.7) && Object.assign(it, { ready: false, isWidespread: true }),
      ),
    () => (victim().spec.unschedulable = true),
    () => (victim().spec.paused = true),
    () => (victim().spec.evictAfter = new Date(model.now + random.below(3) * STEP_MS).toISOString()),
    () => some(() => true).forEach((target) => (target.spec = {})),
    () => (victim().labels = random.pick([{ size: 'big' }, { size: 'small' }, { retired: 'yes' }])),
    () => (victim().cells[random.pick(['zone', 'region'])] = random.pick(['z0', 'z1', 'r0'])),
    () => (victim().cells.network = `n${random.below(20)}`),
    () => (random.pick(model.targets).cpu = 8 << random.below(4)),
    () => model.targets.splice(model.targets.indexOf(victim()), 1) && join(),
    () => (spec().numberOfTargets = 1 + random.below(4)),
    () => (spec().cellSelector = random.pick([{}, {}, {}, { region: 'r0' }, { region: 'r1' }, { region: 'nowhere' }])),
  ]
}

/** The rules, stated without the scheduler's own code. Each gives whether it holds for one Assignment. */
function rulesFor(model, namespace, name, before, after, replicasBefore) {
  const spec = model.placements[name]
  const { numberOfTargets = 1, cellSelector = {}, spreadAcrossCells = [], cellAffinity = [] } = spec
  const targets = (names) => names.map((it) => model.target(it)).filter(Boolean)
  const [was, is] = [before, after].map((status) => targets(chosenOf(status)))
  const had = targets(before?.targets ?? [])
  const removed = had.filter((it) => !after.targets.includes(it.name))
  const describes = (it) =>
    !it.labels.retired &&
    Object.entries(cellSelector).every(([type, id]) => it.cells[type] === id) &&
    cellAffinity.every((type) => it.cells[type] === model.cells[name]?.[type])
  const isEvicted = (it) => Date.parse(it.spec.evictAfter) <= model.now
  const hasFailed = (it) => spec.failover && !it.ready && it.outageMs >= 25_000 && !it.isWidespread && !it.spec.paused
  const mayStay = (it) => describes(it) && !isEvicted(it) && !hasFailed(it)
  const isOpen = (it) => it.ready && !it.spec.unschedulable && !it.spec.paused
  const isSpread = (set) =>
    spreadAcrossCells.every((type) => new Set(set.map((it) => it.cells[type])).size === set.length)
  const isServing = (it) => it.ready && model.isReadyOn(namespace, it.name)
  const replicas = model.replicas(17, { namespace })
  const isAlone = model.namespaces[namespace].assignments.size === 1
  const hasShrunk = had.some((it) => (replicas[it.name] ?? 0) < replicasBefore[it.name])
  const isDivided = [...model.namespaces[namespace].assignments.values()].every(({ splits }) => splits?.length === 1)

  return {
    'chosen targets fit': is.every(mayStay),
    'cells are spread': isSpread(is),
    'the count is right': is.length <= numberOfTargets && isMet(after) === (is.length === numberOfTargets),
    'new targets are open': is.every((it) => had.includes(it) || isOpen(it)),
    'no target that would do is left out':
      isMet(after) ||
      !model.targets.some((it) => !is.includes(it) && mayStay(it) && isOpen(it) && isSpread([...is, it])),
    'assignments are sticky':
      !(was.length === numberOfTargets && was.every(mayStay) && isSpread(was)) || was.every((it) => is.includes(it)),
    'every other target is explained': is.length + after.rejected.length === model.targets.length,
    'nothing goes without a replacement': removed.length === 0 || (isMet(after) && is.some(isServing)),
    'replacements are ready first':
      removed.length === 0 ||
      (is.every((it) => was.includes(it)) &&
        targets(before.targetRefs.filter((it) => it.replacing).map((it) => it.name)).every(
          (it) => !is.includes(it) || isServing(it),
        )),
    'a paused target loses nothing': !removed.some((it) => it.spec.paused),
    'no claim is lost': removed.length === 0 || model.namespaces[namespace].objects.length === 0,
    'a wait is explained': withRole(after, 'Leaving').length === 0 || after.waitingFor !== undefined,
    'replicas add up': !isDivided || is.length === 0 || total(Object.values(replicas)) === 17,
    'capacity does not dip':
      !isAlone || !after.splits || !hasShrunk || after.splits.length === 5 || is.every(isServing),
  }
}

/** Gives the rules that were broken, and how often targets were left for each reason. */
export function simulate(seed, steps, scheduler = undefined) {
  const random = randomFrom(seed)
  const model = new Model([], undefined, scheduler)
  model.placements = structuredClone(PLACEMENTS)
  for (const name of Object.keys(PLACEMENTS)) for (const i of [1, 2]) model.addNamespace(`${name}-${i}`, name)
  model.addNamespace('both', 'single', 'together')
  model.addNamespace('data', 'single').objects.push({ label: 'PersistentVolumeClaim data', data: 'Claim' })
  const events = eventsOf(model, random)
  const readyAt = new Map()
  model.isReadyOn = (namespace, target) => readyAt.get(`${namespace}/${target}`) <= model.now
  model.lossesOf = (_namespace, target) => (target.endsWith('7') ? 1 : 0)

  const [broken, departures] = [new Set(), {}]
  for (let step = 0; step < steps && broken.size === 0; step++) {
    model.now += STEP_MS
    for (const target of model.targets) if (!target.ready) target.outageMs += STEP_MS
    const before = Object.entries(model.namespaces).map(([namespace, { assignments }]) => {
      return { namespace, assignments, replicas: model.replicas(17, { namespace }) }
    })
    const home = model.cells.together?.network
    random.pick(events)()
    const world = model.world()
    // Some move is nearly always under way, and to wait for its questions would double the work.
    for (const { namespace, assignments, reports } of world.tenancies) {
      for (const { targets } of assignments.values())
        for (const target of targets) reports.set(target, model.reportOn(namespace, target))
    }
    model.step(world)

    for (const { namespace, assignments, replicas } of before) {
      for (const [name, after] of model.namespaces[namespace].assignments) {
        const old = assignments.get(name)
        const rules = rulesFor(model, namespace, name, old, after, replicas)
        for (const [rule, holds] of Object.entries(rules)) if (!holds) broken.add(rule)
        for (const target of after.targets) {
          if (!old?.targets.includes(target))
            readyAt.set(`${namespace}/${target}`, model.now + random.below(4) * STEP_MS)
        }
        for (const { target, reason } of after.rejected) {
          if (old?.targets.includes(target) && !after.targets.includes(target))
            departures[reason] = (departures[reason] ?? 0) + 1
        }
      }
    }
    if (home && home !== model.cells.together.network && couldStayIn(model, home))
      broken.add('the affinity cell is sticky')
  }
  return { broken: [...broken], departures }
}

function couldStayIn(model, network) {
  const { numberOfTargets, cellSelector = {} } = model.placements.together
  const there = model.targets.filter(
    ({ cells, labels, spec }) =>
      Object.entries({ ...cellSelector, network }).every(([type, id]) => cells[type] === id) &&
      !labels.retired &&
      !(Date.parse(spec.evictAfter) <= model.now),
  )
  return new Set(there.map(({ cells }) => cells.zone)).size >= numberOfTargets
}
