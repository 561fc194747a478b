/** A hub with 1,000 targets, each with a simulated syncer that has its own credential and connections. */
import { setTimeout as sleep } from 'node:timers/promises'
import { eventually } from '../../support/eventually.js'
import { startHubProcess } from '../../support/programs.js'
import { succeeded } from '../../support/synced-pair.js'
import { inParallel, median, type Benchmark } from '../benchmark.js'
import { aConfigMap, addNamespace, addPlacement, addTarget, aDeployment, apply } from '../delivering.js'
import { patience, stoppingAll, verdict } from '../delivering.js'
import { cpuAtRest } from '../footprint/hub.js'
import { SimulatedSyncer } from '../simulated-syncer.js'
import { cpuSeconds, peakResidentBytes } from '../usage.js'

const LOCATION = '/apis/scheduling.kcp.io/v1alpha1/locations/default'

/** Gives the `performance.now()` at which the last of the syncers has told of the object. */
async function untilAll(syncers: SimulatedSyncer[], event: string, { kind }): Promise<number> {
  const told = new Set()
  let lastAt = 0
  for (const syncer of syncers) {
    syncer.removeAllListeners(event).on(event, ({ spec }) => {
      if (spec.object.kind === kind && told.add(syncer)) lastAt = performance.now()
    })
  }
  return eventually(`all syncers have ${event} the ${kind}`, () => told.size === syncers.length && lastAt, patience)
}

const benchmark: Benchmark = ({ size, repeats, nodeFlags, note }) =>
  stoppingAll(async (started) => {
    const count = Math.ceil(1000 * size)
    const hub = started(await startHubProcess([], nodeFlags))
    const { pid } = hub.process()
    const syncers: SimulatedSyncer[] = []
    started({ stop: () => Promise.all(syncers.map((syncer) => syncer.stop())) })

    note(`${count} targets join`)
    const [joinedFrom, cpuFrom] = [performance.now(), cpuSeconds(pid)]
    await inParallel(count, 16, async (i) => {
      const syncer = new SimulatedSyncer(await addTarget(hub, `edge-${i}`))
      syncers.push(syncer)
      await syncer.join()
    })
    const areReady = async () => succeeded(await hub.request('GET', LOCATION)).status.availableInstances === count
    await eventually('all targets are Ready', areReady, patience)
    const joining = { seconds: (performance.now() - joinedFrom) / 1000, cpu: cpuSeconds(pid) - cpuFrom }
    const atRest = await cpuAtRest(5 * size, pid)
    await addPlacement(hub, 'everywhere', { namespaceSelector: {}, numberOfTargets: 'All' })
    await addNamespace(hub, 'web')

    async function change(object) {
      // The hub is still adding up the last change's reports. With heartbeats coming in, it never goes idle.
      await sleep(2 * count)
      const [from, cpu] = [performance.now(), cpuSeconds(pid)]
      const [applied, reported] = await Promise.all([
        untilAll(syncers, 'applied', object),
        untilAll(syncers, 'reported', object),
        apply(hub, 'web', object),
      ])
      return { applied: (applied - from) / 1000, reported: (reported - from) / 1000, cpu: cpuSeconds(pid) - cpu }
    }

    const seconds = (value: number) => `${value.toFixed(2)} s`
    const rows = []
    for (const make of [aConfigMap, aDeployment]) {
      const { kind } = make('web')
      note(`a ${kind} changes`)
      await change(make('web'))
      const runs = []
      for (let turn = 1; turn <= repeats; turn++) runs.push(await change(make('web', turn)))
      const [applied, reported, cpu] = ['applied', 'reported', 'cpu'].map((it) => median(runs.map((run) => run[it])))
      rows.push(
        { Measure: `A changed ${kind} reaches all`, Figure: seconds(applied), Goal: '2 s', Met: verdict(applied <= 2) },
        { Measure: `… and all have reported back`, Figure: seconds(reported), 'Hub CPU': seconds(cpu) },
      )
    }
    const peak = peakResidentBytes(pid) / 2 ** 20
    return [
      {
        Measure: `Hub's peak memory with ${count} targets`,
        Figure: `${Math.round(peak)} MiB`,
        Goal: 'under 1,024 MiB',
        Met: verdict(peak < 1024),
      },
      ...rows,
      { Measure: 'Heartbeats and renewed watches', 'Hub CPU': `${Math.round(atRest * 100)}% of a core` },
      { Measure: 'All are added and become Ready', Figure: seconds(joining.seconds), 'Hub CPU': seconds(joining.cpu) },
    ]
  })

export default benchmark
