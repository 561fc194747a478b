/** npm run churn -- [--minutes 60] [--seed 1] [--rate 1.5]: fails unless memory and disk level off under steady churn. */
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { cellplaneFor } from '../support/cli.js'
import { startControlPlane } from '../support/control-plane.js'
import { endpointOf } from '../support/hub.js'
import { startKubelet } from '../support/kubelet/index.js'
import { startHubProcess, startSyncerProcess } from '../support/programs.js'
import {
  DISK_TOLERANCE,
  GAUGE_FLAGS,
  gaugeFolder,
  isLevel,
  mean,
  measure,
  mebibytes,
  median,
  thirdsOf,
} from './churn/gauge.js'
import { LASTING, startLoad } from './churn/load.js'
import { positive } from './flags.js'
import { randomFrom } from './random.js'

const SAMPLES = 60
/** How far the last third may lie above the middle one. LevelDB frees space in steps, so its size swings the most. */
const TOLERANCES = { hubHeap: 0.03, hubRss: 0.05, syncerHeap: 0.03, syncerRss: 0.05, disk: DISK_TOLERANCE }
const EVENT_TTL_SECONDS = 120
const CONTROLLERS = ['deployment', 'replicaset', 'job', 'namespace', 'garbagecollector', 'serviceaccount']

const { values: flags } = parseArgs({
  options: {
    minutes: { type: 'string', default: '60' },
    seed: { type: 'string', default: '1' },
    rate: { type: 'string', default: '1.5' },
  },
})
const [minutes, rate] = [positive('minutes', flags.minutes), positive('rate', flags.rate)]
const printRow = (cells: unknown[]) => console.log(cells.map((cell) => String(cell).padStart(11)).join(''))

const teardowns: (() => unknown)[] = []
const eventTtl = [`--event-ttl=${EVENT_TTL_SECONDS}s`]
const [hub, cluster] = await Promise.all([
  startHubProcess(eventTtl, GAUGE_FLAGS),
  startControlPlane({ release: '1.34', controllers: CONTROLLERS, apiServerFlags: eventTtl }),
])
await startKubelet({ teardown: (step) => teardowns.push(step) }, cluster, [LASTING])
const credential = join(hub.dataDir, 'edge.kubeconfig')
await cellplaneFor(hub.kubeconfig)(['target', 'add', 'edge', '--syncer-kubeconfig', credential])
const syncer = startSyncerProcess(credential, cluster.syncerKubeconfig, GAUGE_FLAGS)
const load = await startLoad(
  { ...endpointOf(hub.kubeconfig), url: `https://127.0.0.1:${hub.port}` },
  randomFrom(flags.seed),
)

process.on('uncaughtExceptionMonitor', () => {
  console.error(`The hub said:\n${hub.output().slice(-5000)}\nThe syncer said:\n${syncer.output().slice(-5000)}`)
})

const diskSinceLastSample = gaugeFolder(hub.dataDir)

async function takeSample() {
  await load.proveSyncing()
  await load.proveExpiring(EVENT_TTL_SECONDS)
  const [ofHub, ofSyncer] = [await measure(hub.process()), await measure(syncer)]
  return {
    hubHeap: ofHub.heap,
    hubRss: ofHub.rss,
    syncerHeap: ofSyncer.heap,
    syncerRss: ofSyncer.rss,
    disk: diskSinceLastSample(),
    events: await load.total('api/v1/events'),
    deliveries: await load.total('apis/cellplane.dev/v1alpha1/deliveries'),
    cpu: `${ofHub.cpuSeconds.toFixed(0)}+${ofSyncer.cpuSeconds.toFixed(0)}`,
  }
}

console.log(`${minutes} minutes of churn at ${rate} actions a second, seed ${flags.seed}. Sizes are in MiB.`)
printRow(['minute', ...Object.keys(TOLERANCES), 'events', 'deliveries', 'CPU s'])
const samples: Awaited<ReturnType<typeof takeSample>>[] = []
await load.proveSyncing()
const began = performance.now()
const elapsedMs = () => performance.now() - began
for (let steps = 0; samples.length < SAMPLES; steps++) {
  await sleep(Math.max(0, (steps * 1000) / rate - elapsedMs()))
  await load.step()
  if (elapsedMs() < ((samples.length + 1) * minutes * 60_000) / SAMPLES) continue
  const sample = await takeSample()
  samples.push(sample)
  const sizes = Object.keys(TOLERANCES).map((name) => mebibytes(sample[name]))
  printRow([(elapsedMs() / 60_000).toFixed(1), ...sizes, sample.events, sample.deliveries, sample.cpu])
}

console.log('\nActions:', load.counts, '\n\nThe median of each third, and for the disk its mean:')
for (const [name, tolerance] of Object.entries(TOLERANCES)) {
  const series = samples.map((sample) => sample[name])
  const average = name === 'disk' ? mean : median
  const level = isLevel(series, tolerance, average)
  printRow([name, ...thirdsOf(series, average).map(mebibytes), level ? 'level' : 'GROWS'])
  if (!level) process.exitCode = 1
}
for (const step of teardowns) await step()
await Promise.all([load.stop(), syncer.stop(), hub.stop(), cluster.stop()])
