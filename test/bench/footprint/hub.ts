/** A hub with default flags, and tenants on it. */
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { eventually, polling } from '../../support/eventually.js'
import { endpointOf } from '../../support/hub.js'
import { removeDir } from '../../support/process.js'
import { startHubProcess } from '../../support/programs.js'
import { requesterFor, type Endpoint } from '../../support/requester.js'
import { account, createWorkspace, grant, must, WORKSPACES } from '../../support/users.js'
import { inParallel, type Run } from '../benchmark.js'
import { cpuSeconds, peakResidentBytes, residentBytes } from '../usage.js'

export const MB = 1e6

export const sized = ({ size }: Run, count: number, least = 1) => Math.max(least, Math.round(count * size))

/** In seconds. While `work` runs, waits for a condition look often enough not to blur the time. */
export async function timed<T>(work: () => Promise<T>): Promise<[seconds: number, result: T]> {
  const { longestPauseMs } = polling
  polling.longestPauseMs = 20
  const start = performance.now()
  const result = await work().finally(() => (polling.longestPauseMs = longestPauseMs))
  return [(performance.now() - start) / 1000, result]
}

/** The share of a core that these use while nothing is asked of them. */
export async function cpuAtRest(seconds: number, ...pids: number[]): Promise<number> {
  const before = cpuSeconds(...pids)
  await sleep(seconds * 1000)
  return (cpuSeconds(...pids) - before) / seconds
}

export type Hub = Awaited<ReturnType<typeof startHub>>

async function startHub({ nodeFlags }: Run) {
  const hub = await startHubProcess([], nodeFlags)
  const { url, ca } = endpointOf(hub.kubeconfig)
  // A profiler never rests.
  const restingCpu = nodeFlags.length > 0 ? 0.1 : 0.01
  const pid = () => hub.process().pid

  /** A new workspace, reached by its path as a ServiceAccount that RBAC makes its admin. */
  async function tenant(name: string): Promise<Endpoint> {
    await createWorkspace(hub.request, name)
    const inside: typeof hub.request = (method, path, ...rest) => hub.request(method, `:${name}${path}`, ...rest)
    const { token, subject } = await account(inside, 'tenant')
    await grant(inside, subject, 'cluster-admin')
    return { url: `${url}:${name}`, ca, token }
  }

  /** Resolves when all are Ready, and the last has a ServiceAccount in each standard namespace. */
  async function addWorkspaces(count: number): Promise<void> {
    const { resourceVersion } = (await must(hub.request, 'GET', `${WORKSPACES}?limit=1`)).metadata
    const watcher = requesterFor(endpointOf(hub.kubeconfig))
    const { body } = await watcher.open('GET', `${WORKSPACES}?watch=1&resourceVersion=${resourceVersion}`)
    const allReady = async () => {
      const ready = new Set<string>()
      for await (const line of createInterface(body).on('error', () => {})) {
        if (line.includes('"phase":"Ready"')) ready.add(JSON.parse(line).object.metadata.name)
        if (ready.size === count) return
      }
      throw new Error('the watch of workspaces has ended')
    }
    const create = (index: number) =>
      must(hub.request, 'POST', WORKSPACES, { kind: 'Workspace', metadata: { name: `empty-${index}` } })
    await Promise.all([allReady(), inParallel(count, 32, create)]).finally(watcher.close)
    await eventually('the last workspace has its ServiceAccounts', async () => {
      return (await must(hub.request, 'GET', `:empty-${count - 1}/api/v1/serviceaccounts`)).items.length === 4
    })
  }

  return {
    ...hub,
    pid,
    tenant,
    addWorkspaces,
    cpu: () => cpuSeconds(pid()),
    memory: () => residentBytes(pid()),
    peakMemory: () => peakResidentBytes(pid()),
    /** Until controllers, LevelDB and V8 have done what earlier requests left them. */
    settle: () => eventually('the hub is at rest', async () => (await cpuAtRest(0.2, pid())) < restingCpu),
    /** In seconds, from starting the process again until it is ready. */
    async restart(): Promise<number> {
      // V8 writes no profile for a process that is killed.
      await hub.process().stop(nodeFlags.length > 0 ? 'SIGTERM' : 'SIGKILL')
      return (await timed(hub.start))[0]
    },
  }
}

export async function withHub<T>(run: Run, use: (hub: Hub) => Promise<T>): Promise<T> {
  const hub = await startHub(run)
  return use(hub).finally(async () => {
    await hub.stop()
    removeDir(hub.dataDir)
  })
}
