/** Targets whose syncers the test plays, so that there can be many, and of any age and health. */
import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { eventually } from '../support/eventually.js'
import { aTarget, TARGETS } from '../support/fake-syncer.js'
import { must } from '../support/users.js'

export interface Played {
  name: string
  cells?: Record<string, string>
  version?: string
  /** By resource: what it answers in place of accepting the best version. */
  answers?: Record<string, object>
  report?: object
}

export const OLD_CRON = { negotiatedVersion: 'batch/v1beta1', message: 'batch/v1 is not served' }
export const NO_INGRESS = { state: 'Incompatible', negotiatedVersion: undefined, message: 'no Ingress is served' }

/** Speaks as the hub's admin, which spares each target a connection of its own. */
export async function playTarget(hub, workspace, { name, cells, version = 'v1.34.1', answers = {}, report }: Played) {
  const { metadata } = await must(workspace.request, 'POST', TARGETS, aTarget(name, { cells }))
  const endpoint = `/services/syncer/${workspace.id}/${name}/${metadata.uid}`
  const post = (path: string, body: object) => must(hub.request, 'POST', endpoint + path, body)
  const offers = await eventually(`${name} has offers`, async () => {
    return (await must(workspace.request, 'GET', `${TARGETS}/${name}`)).status?.syncedResources
  })
  const resources = offers.map(({ group, resource, versions }) => {
    return { group, resource, versions, state: 'Accepted', negotiatedVersion: versions[0], ...answers[resource] }
  })
  const capacity = { cpu: '16', memory: '64Gi' }
  await post(syncerPaths.reports, { kubernetesVersion: version, capacity, resources, ...report })
  await post(syncerPaths.heartbeats, {})
}

const AGES: Partial<Played>[] = [
  { version: 'v1.20.15', answers: { cronjobs: OLD_CRON, ingresses: NO_INGRESS } },
  { version: 'v1.24.17+k3s1' },
  { version: 'v1.31.4-eks-2d5f260' },
  {},
]

/** In 4 releases, 5 regions and 10 zones. Every 25th is not Ready. */
export async function playFleet(hub, workspace, size: number): Promise<void> {
  const play = (n: number) =>
    playTarget(hub, workspace, {
      name: `edge-${n}`,
      cells: { region: `region-${n % 5}`, zone: `zone-${n % 10}` },
      report: n % 25 === 24 ? { problem: 'the cluster does not answer' } : {},
      ...AGES[n % 4],
    })
  for (let first = 0; first < size; first += 20)
    await Promise.all(Array.from({ length: Math.min(20, size - first) }, (_, n) => play(first + n)))
}
