/** Targets whose syncers the test plays, so that there can be many, and of any age and health. */
import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { eventually } from '../support/eventually.js'
import { aTarget, TARGETS } from '../support/fake-syncer.js'
import { must } from '../support/users.js'

const AT_ONCE = 20

/** Each with what it answers, by resource, in place of accepting the best version. */
const AGES = Object.entries({
  'v1.20.15': {
    cronjobs: { negotiatedVersion: 'v1beta1', message: 'batch/v1 is not served' },
    ingresses: { state: 'Incompatible', negotiatedVersion: undefined, message: 'no Ingress is served' },
  },
  'v1.24.17+k3s1': {},
  'v1.31.4-eks-2d5f260': {},
  'v1.34.1': {},
})

/** In 4 releases, 5 regions and 10 zones. Every 25th is not Ready. The hub's admin speaks for all their syncers. */
export async function playFleet(hub, workspace, size: number): Promise<void> {
  async function forEach(work: (n: number) => Promise<unknown>) {
    for (let first = 0; first < size; first += AT_ONCE)
      await Promise.all(Array.from({ length: Math.min(AT_ONCE, size - first) }, (_, n) => work(first + n)))
  }
  await forEach((n) => {
    const cells = { region: `region-${n % 5}`, zone: `zone-${n % 10}` }
    return must(workspace.request, 'POST', TARGETS, aTarget(`edge-${n}`, { cells }))
  })
  await forEach(async (n) => {
    const { metadata, status } = await eventually(`edge-${n} has offers`, async () => {
      const target = await must(workspace.request, 'GET', `${TARGETS}/edge-${n}`)
      return target.status?.syncedResources && target
    })
    const [kubernetesVersion, answers] = AGES[n % AGES.length]
    const resources = status.syncedResources.map(({ group, resource, versions }) => {
      return { group, resource, versions, state: 'Accepted', negotiatedVersion: versions[0], ...answers[resource] }
    })
    const problem = n % 25 === 24 ? 'the cluster does not answer' : undefined
    const report = { kubernetesVersion, capacity: { cpu: '16', memory: '64Gi' }, resources, problem }
    const endpoint = `/services/syncer/${workspace.id}/${metadata.name}/${metadata.uid}`
    await must(hub.request, 'POST', endpoint + syncerPaths.heartbeats, {})
    await must(hub.request, 'POST', endpoint + syncerPaths.reports, report)
  })
}
