/** All the processes of a run: a hub on LevelDB or two replicas on three etcd members, clusters and their syncers. */
import { startControlPlane } from '../../support/control-plane.js'
import { eventually } from '../../support/eventually.js'
import { endpointOf } from '../../support/hub.js'
import { startHubProcess } from '../../support/programs.js'
import type { Requester } from '../../support/requester.js'
import { succeeded } from '../../support/synced-pair.js'
import type { Release } from '../../support/tools.js'
import { startEtcdMembers } from './etcd.js'
import { startSite } from './site.js'
import { startWire, type Wire } from './wire.js'

export const BACK_ENDS = ['leveldb', 'etcd'] as const
export type BackEnd = (typeof BACK_ENDS)[number]
export type Stage = Awaited<ReturnType<typeof startStage>>

const WORKSPACES = '/apis/tenancy.kcp.io/v1alpha1/workspaces'

async function startHub(toEtcd: Wire[]) {
  const hub = await startHubProcess(toEtcd.length > 0 ? ['--etcd', toEtcd.map(({ origin }) => origin).join()] : [])
  const url = `https://127.0.0.1:${hub.port}`
  return { ...hub, url, toEtcd, fromClients: await startWire(url) }
}

async function startHubs(backEnd: BackEnd) {
  if (backEnd === 'leveldb') return { members: [], hubs: [await startHub([])] }
  const members = await startEtcdMembers()
  const replica = async (order: typeof members) => startHub(await Promise.all(order.map(({ url }) => startWire(url))))
  return { members, hubs: await Promise.all([members, members.toReversed()].map(replica)) }
}

export async function startStage(backEnd: BackEnd, releases: Release[]) {
  const [{ members, hubs }, ...clusters] = await Promise.all([
    startHubs(backEnd),
    ...releases.map((release) => startControlPlane({ release, audit: true })),
  ])

  let preferred = 0
  /** To root, past the wires. After a failure the next request goes to the next replica. */
  const request: Requester['request'] = async (...args) => {
    const mine = preferred
    let answer
    try {
      return (answer = await hubs[mine].request(...args))
    } finally {
      if (!(answer?.code < 500)) preferred = (mine + 1) % hubs.length
    }
  }

  const metadata = { name: 'clients' }
  succeeded(await request('POST', WORKSPACES, { apiVersion: 'tenancy.kcp.io/v1alpha1', kind: 'Workspace', metadata }))
  await eventually('the workspace is ready', async () => {
    return (await request('GET', `${WORKSPACES}/clients`)).body.status.phase === 'Ready'
  })
  const endpoints = hubs.map(({ fromClients }) => {
    // One replica's kubeconfig must do for all.
    return { ...endpointOf(hubs[0].kubeconfig), url: `${fromClients.origin}/clusters/root:clients` }
  })
  const urls = hubs.map(({ url }) => url)
  const sites = await Promise.all(
    clusters.map((cluster, i) => startSite(`site-${i}`, cluster, request, i % 2 ? urls.toReversed() : urls)),
  )

  async function stop() {
    await Promise.all([...sites, ...clusters].map((part) => part.stop()))
    await Promise.all([...hubs, ...members].map((part) => part.kill()))
    await Promise.all(hubs.map((hub) => hub.stop()))
    for (const wire of hubs.flatMap(({ toEtcd, fromClients }) => [...toEtcd, fromClients])) wire.stop()
  }
  const programs = () => [...hubs, ...sites.map(({ syncer }) => syncer)].map((program) => program.process())
  return { hubs, members, sites, request, endpoints, programs, stop }
}
