/** The same loads on the hub and on kube-apiserver with etcd, in turns. BENCH_ONLY is a pattern that selects loads. */
import { setTimeout as sleep } from 'node:timers/promises'
import { median, type Benchmark, type Row, type Run } from '../benchmark.js'
import { connect, type Connection } from '../throughput/client.js'
import { loads, type Load, type Round } from '../throughput/loads.js'
import { startHub, startKubernetes, type Server } from '../throughput/servers.js'
import { cpuSeconds } from '../usage.js'

const QUIET_MS = 50
const QUIET_SHARE = 0.1

/** So that work which a server puts off, such as a compaction, counts for the load that caused it. */
async function cpuOnceQuiet({ pids }: Server): Promise<number> {
  for (let last = cpuSeconds(...pids); ;) {
    await sleep(QUIET_MS)
    const now = cpuSeconds(...pids)
    if (now - last < (QUIET_SHARE * QUIET_MS) / 1000) return now
    last = now
  }
}

async function timed(server: Server, round: Round) {
  const cpuBefore = await cpuOnceQuiet(server)
  const began = performance.now()
  const operations = await round.run()
  const perSecond = operations / ((performance.now() - began) / 1000)
  const perCpuSecond = operations / ((await cpuOnceQuiet(server)) - cpuBefore)
  await round.check()
  return { perSecond, perCpuSecond }
}

async function compare(servers: Server[], load: Load, namespace: string, { size, repeats }: Run): Promise<Row> {
  const open: Connection[] = []
  async function prepare({ endpoint }: Server): Promise<Round> {
    async function connections(count: number, options?: { http2: boolean }) {
      const made = Array.from({ length: count }, () => connect(endpoint, options))
      open.push(...made)
      await Promise.all(made.map(({ read }) => read('/version')))
      return made
    }
    const [first] = await connections(1)
    const body = JSON.stringify({ metadata: { name: namespace } })
    await first.send({ method: 'POST', path: '/api/v1/namespaces', body })
    return load.prepare({ namespace, connections, sized: (count) => Math.ceil(count * size) })
  }
  try {
    const sides = []
    for (const server of servers) sides.push({ server, round: await prepare(server), figures: [] })
    // The first pass warms up, and does not count.
    for (let pass = 0; pass <= repeats; pass++) {
      for (const { server, round, figures } of sides) figures.push(await timed(server, round))
    }
    const columns = (figure: string, unit: string, goal?: number) => {
      const [hub, kubernetes] = sides.map(({ figures }) => median(figures.slice(1).map((one) => one[figure])))
      const ratio = `${(hub / kubernetes).toFixed(1)}×${goal ? ` (${goal}×)` : ''}`
      return { [`Hub, ${unit}`]: hub, [`Kubernetes, ${unit}`]: kubernetes, [`Ratio ${unit} (goal)`]: ratio }
    }
    return {
      Load: load.name,
      ...columns('perSecond', 'per s', load.goals?.[0]),
      ...columns('perCpuSecond', 'per CPU-s', load.goals?.[1]),
    }
  } finally {
    await Promise.all(open.map(({ close }) => close()))
  }
}

const throughput: Benchmark = async (run) => {
  const servers = await Promise.all([startHub(run.nodeFlags), startKubernetes()])
  try {
    const rows: Row[] = []
    for (const load of loads.filter(({ name }) => name.match(process.env.BENCH_ONLY ?? ''))) {
      run.note(load.name)
      rows.push(await compare(servers, load, `load-${rows.length}`, run))
    }
    return rows
  } finally {
    await Promise.all(servers.map(({ stop }) => stop()))
  }
}
export default throughput
