/** What a write costs the hub, with and without Placements and targets in its workspace that it does not concern. */
import { eventually } from '../../support/eventually.js'
import { startHubProcess } from '../../support/programs.js'
import { inParallel, median, type Benchmark } from '../benchmark.js'
import { aConfigMap, addNamespace, addPlacement, addTarget, aDeployment, apply } from '../delivering.js'
import { patience, stoppingAll, untilIdle, verdict } from '../delivering.js'
import { SimulatedSyncer } from '../simulated-syncer.js'
import { cpuSeconds } from '../usage.js'

const CLIENTS = 16
/** Two hubs that do the same work differ by about this much. */
const NOISE = 1.15

const LOADS = [
  { name: 'ConfigMap that stays on the hub', namespace: 'unplaced', make: aConfigMap, writes: 2000 },
  { name: 'Deployment that stays on the hub', namespace: 'unplaced', make: aDeployment, writes: 1000 },
  { name: 'ConfigMap that goes to one target', namespace: 'placed', make: aConfigMap, writes: 500 },
]

/** With one target that is Ready, and one Placement, for the namespace `placed`. The bystanders have no syncers. */
async function startHub(started, nodeFlags: string[], bystanders: { targets: number; placements: number }) {
  const hub = started(await startHubProcess([], nodeFlags))
  const syncer = started(new SimulatedSyncer(await addTarget(hub, 'edge')))
  await syncer.join()
  await inParallel(bystanders.targets, CLIENTS, (i) => addTarget(hub, `other-${i}`))
  const place = (app: string) => addPlacement(hub, app, { namespaceSelector: { matchLabels: { app } } })
  await inParallel(bystanders.placements, CLIENTS, (i) => place(`other-${i}`))
  await place('web')
  await addNamespace(hub, 'placed', { app: 'web' })
  await addNamespace(hub, 'unplaced')
  let reports = 0
  syncer.on('reported', ({ spec }) => (reports += Number(spec.object.kind !== 'Namespace')))
  const { pid } = hub.process()

  /** In microseconds, with all that the controllers and the syncer's answers then cost. */
  return async function cpuPerWrite({ namespace, make }, writes: number, turn: number): Promise<number> {
    await untilIdle(pid)
    const [before, expected] = [cpuSeconds(pid), reports + (namespace === 'placed' ? writes : 0)]
    await inParallel(writes, CLIENTS, (i) => apply(hub, namespace, make(`web-${i}`, turn)))
    await eventually('the syncer has reported on all', () => reports === expected, patience)
    await untilIdle(pid)
    return ((cpuSeconds(pid) - before) / writes) * 1e6
  }
}

const benchmark: Benchmark = ({ size, repeats, nodeFlags, note }) =>
  stoppingAll(async (started) => {
    const bystanders = { targets: Math.ceil(1000 * size), placements: Math.ceil(200 * size) }
    const alone = await startHub(started, nodeFlags, { targets: 0, placements: 0 })
    const crowded = await startHub(started, nodeFlags, bystanders)
    const rows = []
    for (const load of LOADS) {
      note(load.name)
      const writes = Math.ceil(load.writes * Math.min(1, 5 * size))
      const runs = []
      for (let turn = 0; turn <= repeats; turn++) {
        runs.push([await alone(load, writes, turn), await crowded(load, writes, turn)])
      }
      // The first turn creates the objects and warms the code up.
      const [without, beside] = [0, 1].map((side) => median(runs.slice(1).map((run) => run[side])))
      rows.push({
        'Apply of a changed': load.name,
        'Hub CPU per write, µs': without,
        [`… beside ${bystanders.targets} more targets and ${bystanders.placements} more Placements`]: beside,
        Ratio: beside / without,
        Goal: `1, within noise (${NOISE})`,
        Met: verdict(beside / without <= NOISE),
      })
    }
    return rows
  })

export default benchmark
