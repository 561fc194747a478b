/** What it takes to start on an empty folder, and to stay up with nothing to do. */
import { startControlPlane } from '../../support/control-plane.js'
import { startHubProcess } from '../../support/programs.js'
import { controlPlaneTools, toolPath } from '../../support/tools.js'
import { median, type Benchmark } from '../benchmark.js'
import { cpuAtRest, MB, timed } from '../footprint/hub.js'
import { cpuSeconds, residentBytes } from '../usage.js'

interface Server {
  pids(): number[]
  stop(): Promise<unknown>
}

const MEASURES = ['Time to ready (s)', 'CPU until ready (s)', 'Idle memory (MB resident)', 'Idle CPU (% of a core)']
const GOALS = ['at most 0.33', '', 'at most 0.33', '']

async function measure(start: () => Promise<Server>, restSeconds: number): Promise<number[]> {
  const [seconds, server] = await timed(start)
  try {
    const pids = server.pids()
    const cpu = cpuSeconds(...pids)
    await cpuAtRest(restSeconds / 2, ...pids)
    const atRest = await cpuAtRest(restSeconds / 2, ...pids)
    return [seconds, cpu, residentBytes(...pids) / MB, atRest * 100]
  } finally {
    await server.stop()
  }
}

const idle: Benchmark = async (run) => {
  // Fetching them is no part of a start.
  for (const tool of controlPlaneTools('1.34')) await toolPath(tool)
  const startHub = async () => {
    const hub = await startHubProcess([], run.nodeFlags)
    return { ...hub, pids: () => [hub.process().pid] }
  }
  const restSeconds = Math.max(0.2, 3 * run.size)
  const [ours, theirs]: number[][][] = [[], []]
  for (let round = 0; round < run.repeats; round++) {
    ours.push(await measure(startHub, restSeconds))
    theirs.push(await measure(() => startControlPlane({ release: '1.34' }), restSeconds))
  }
  return MEASURES.map((name, index) => {
    const [hub, kubernetes] = [ours, theirs].map((rounds) => median(rounds.map((figures) => figures[index])))
    return { Measure: name, Hub: hub, 'kube-apiserver + etcd': kubernetes, Ratio: hub / kubernetes, Goal: GOALS[index] }
  })
}

export default idle
