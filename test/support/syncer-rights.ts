/** Gives a user of a real cluster exactly the rights that a syncer's manifest would. */
import { apisOf } from '../../src/registry/api.js'
import { exportedKinds } from '../../src/registry/kinds/index.js'
import { jsonEqual } from '../../src/runtime/json.js'
import { syncerRules } from '../../src/runtime/syncer-manifest.js'
import { eventually } from './eventually.js'
import { succeeded } from './synced-pair.js'

const RBAC = 'rbac.authorization.k8s.io'

export const defaultOffers = () =>
  exportedKinds.map((kind) => ({
    group: kind.group,
    resource: kind.plural,
    versions: apisOf(kind).map(({ group, version, apiVersion }) => (group === kind.group ? version.name : apiVersion)),
  }))

export const defaultSyncerRules = () => syncerRules({ spec: {}, status: { syncedResources: defaultOffers() } })

/** Replaces the user's rights, and waits until the cluster goes by them. */
export async function grantRights(request, user: string, rules) {
  const apply = async (kind, content) => {
    const path = `/apis/${RBAC}/v1/${kind.toLowerCase()}s/${user}?fieldManager=test`
    const object = { apiVersion: `${RBAC}/v1`, kind, metadata: { name: user }, ...content }
    return succeeded(await request('PATCH', path, object, { 'content-type': 'application/apply-patch+yaml' }))
  }
  // A right to a path that does not exist shows when this version of the role is in force.
  const path = `/rights/${crypto.randomUUID()}`
  await apply('ClusterRole', { rules: [...rules, { nonResourceURLs: [path], verbs: ['get'] }] })
  await apply('ClusterRoleBinding', {
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: user },
    subjects: [{ apiGroup: RBAC, kind: 'User', name: user }],
  })
  const review = { spec: { user, nonResourceAttributes: { path, verb: 'get' } } }
  await eventually(`the rights of ${user} are in force`, async () => {
    return succeeded(await request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', review)).status.allowed
  })
}

/** Options for a proxy that holds the admin's token, and `edit`, which changes the rules by a function of them. */
export async function manifestRights(cluster, user: string, readTarget) {
  let change = (rules) => rules
  let granted
  let target
  async function grant() {
    target = await readTarget().catch(() => target)
    const rules = change(syncerRules(target))
    if (!jsonEqual(rules, granted)) await grantRights(cluster.request, user, rules)
    granted = rules
  }
  await eventually('the hub has made its offers', async () => (await readTarget()).status?.syncedResources)
  let renewed = grant()
  await renewed
  const renew = () => (renewed = renewed.then(grant, grant))

  /** As an admin would who applies the manifest again after a change of the target. */
  function ready({ url }) {
    const isList = url.includes('limit=') && !url.includes('continue=')
    const [, resource] = /(?:metadata\.name%3D([^&]+))/.exec(url) ?? /\/(\w+)\?/.exec(url) ?? []
    const isCovered = granted.some(({ resources, resourceNames }) => (resourceNames ?? resources).includes(resource))
    return isList && !isCovered ? renew() : undefined
  }
  function edit(next = (rules) => rules) {
    change = next
    return renew()
  }
  return { headers: { 'impersonate-user': user }, ready, edit }
}
