/** Makes nested control planes from the examples, and follows them. */
import { readFileSync } from 'node:fs'
import { parse, parseAllDocuments } from 'yaml'
import { examplePath } from '../../src/runtime/package-files.js'
import { eventually } from '../support/eventually.js'
import { requesterFor } from '../support/requester.js'
import { objectsIn } from '../support/synced-pair.js'
import { must, RBAC } from '../support/users.js'

const CONTROL_PLANE = 'apis/controlplane.cluster.x-k8s.io/v1alpha4'
const GROUP_VERSIONS = {
  clusters: 'apis/cluster.x-k8s.io/v1alpha4',
  nestedclusters: 'apis/infrastructure.cluster.x-k8s.io/v1alpha4',
  nestedcontrolplanes: CONTROL_PLANE,
  nestedetcds: CONTROL_PLANE,
  nestedapiservers: CONTROL_PLANE,
  nestedcontrollermanagers: CONTROL_PLANE,
  assignments: 'apis/cellplane.dev/v1alpha1',
}

export const decoded = (text) => Buffer.from(text, 'base64').toString()
export const namesIn = ({ items }) => items.map(({ metadata }) => metadata.name)
export const conditionOf = (object, type) => object.status.conditions?.find((it) => it.type === type)

export const example = (name) =>
  parseAllDocuments(readFileSync(examplePath(`${name}.yaml`), 'utf8')).map((document) => document.toJS())

export function nestedIn(request, namespace) {
  const objects = objectsIn(request, namespace, GROUP_VERSIONS)
  /** `specs` has, by kind, what to add to the example's. */
  async function apply(name, specs = {}) {
    for (const object of example(name)) {
      const spec = { ...object.spec, ...specs[object.kind] }
      await objects.create(`${object.kind.toLowerCase()}s`, { ...object, spec })
    }
  }
  /** The Cluster's condition, once it has this reason and its message matches. */
  const says = (name, type, reason, pattern = /(?:)/) =>
    eventually(`${type} of ${name} is ${reason}`, async () => {
      const found = conditionOf(await objects.get(`clusters/${name}`), type)
      if (found?.reason !== reason || !pattern.test(found.message ?? '')) throw new Error(JSON.stringify(found))
      return found
    })
  const kubeconfig = async (name) => decoded((await objects.until(`secrets/${name}-kubeconfig`)).data.value)
  return { ...objects, apply, says, kubeconfig, ready: (name) => says(name, 'Ready', 'Ready') }
}

/** Requests with a kubeconfig's credential, to its server or to another URL. */
export function signIn(t, kubeconfig, url = undefined) {
  const { clusters, users } = parse(kubeconfig)
  const [{ cluster }, { user }] = [clusters[0], users[0]]
  const clientCertificate = user.token
    ? undefined
    : { certificate: decoded(user['client-certificate-data']), key: decoded(user['client-key-data']) }
  const ca = decoded(cluster['certificate-authority-data'])
  const requester = requesterFor({ url: url ?? cluster.server, ca, token: user.token, clientCertificate })
  t.teardown(requester.close)
  return requester
}

/** A workspace with the namespace `team`, of which ann is an editor. */
export async function aTeam(hub) {
  const workspace = await hub.workspace()
  await must(workspace.request, 'POST', '/api/v1/namespaces', { metadata: { name: 'team' } })
  await must(workspace.request, 'POST', `${RBAC}/namespaces/team/rolebindings`, {
    metadata: { name: 'ann' },
    subjects: [{ kind: 'User', name: 'ann' }],
    roleRef: { kind: 'ClusterRole', name: 'edit' },
  })
  const [admin, ann] = [workspace.request, hub.as('ann', workspace.path)].map((it) => nestedIn(it, 'team'))
  return { workspace, admin, ann }
}
