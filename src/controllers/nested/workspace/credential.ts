/** The admin of a child workspace is a ServiceAccount in it, and so is nobody anywhere else. */
import { SYSTEM_NAMESPACE } from '../../../../apis/cellplane/names.js'
import { namespaceKind } from '../../../registry/kinds/core/namespace.js'
import { secretKind } from '../../../registry/kinds/core/secret.js'
import { serviceAccountKind } from '../../../registry/kinds/core/service-account.js'
import { clusterRoleBindingKind } from '../../../registry/kinds/rbac/bindings.js'
import { RBAC_GROUP } from '../../../registry/kinds/rbac/roles.js'
import type { LocalClient } from '../../../registry/local-client.js'
import { jsonEqual } from '../../../runtime/json.js'
import { readKubeconfig, writeKubeconfig } from '../kubeconfig.js'
import type { Account } from '../issuer.js'
import { purge } from '../ownership.js'
import { nameIn, put, read, secretManifest, STAYS_ON_HUB, textIn, type Site } from '../site.js'

/** Of the account and of its ClusterRoleBinding. */
export const ADMIN = 'nested-admin'

const LIFE_MS = 365 * 86_400_000

const BINDING = {
  subjects: [{ kind: 'ServiceAccount', namespace: SYSTEM_NAMESPACE, name: ADMIN }],
  roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name: 'cluster-admin' },
}

async function ensureBinding(client: LocalClient, cluster: string): Promise<void> {
  const address = { cluster, namespace: '', name: ADMIN }
  const found = await client.get(clusterRoleBindingKind, address)
  const isRight = found?.roleRef.name === BINDING.roleRef.name && jsonEqual(found.subjects, BINDING.subjects)
  if (found && !isRight) await purge(client, clusterRoleBindingKind, address)
  await client.ensure(clusterRoleBindingKind, cluster, { metadata: { name: ADMIN }, ...BINDING })
}

/** With `anew`, all earlier tokens end. */
async function ensureAccount(client: LocalClient, cluster: string, anew: boolean): Promise<Account> {
  const metadata = { namespace: SYSTEM_NAMESPACE, name: ADMIN }
  const address = { cluster, ...metadata }
  const isEnded = anew || (await client.get(serviceAccountKind, address))?.metadata.deletionTimestamp
  if (isEnded) await purge(client, serviceAccountKind, address)
  await client.ensure(namespaceKind, cluster, { metadata: { name: SYSTEM_NAMESPACE } })
  const account =
    (await client.get(serviceAccountKind, address)) ?? (await client.create(serviceAccountKind, cluster, { metadata }))
  return { ...address, uid: account.metadata.uid ?? '' }
}

/** No target needs the Secret, so none gets it. */
const secretWith = (site: Site, value: string) => secretManifest(nameIn(site, 'kubeconfig'), { value }, STAYS_ON_HUB)

/** Throws unless the Secret can be written, so that nothing is made or revoked for a credential that nobody gets. */
export async function checkSecret(site: Site): Promise<void> {
  await put(site, secretKind, secretWith(site, ''), { dryRun: true })
}

/** Renews the token at half its life. If the Secret has been deleted, its token is revoked. */
export async function ensureKubeconfig(site: Site, child: string, server: string): Promise<void> {
  const { client, issuer } = site
  const secret = await read(site, secretKind, nameIn(site, 'kubeconfig'))
  if (!secret) await checkSecret(site)
  const account = await ensureAccount(client, child, !secret)
  await ensureBinding(client, child)

  const { token: known } = readKubeconfig(textIn(secret, 'value'))
  const renewal = ((await issuer.expiryOf(known, account)) ?? 0) - LIFE_MS / 2
  const isGood = renewal > Date.now()
  const token = isGood ? known : await issuer.token(account, LIFE_MS / 1000)
  const access = { server, certificateAuthority: issuer.hubAuthority, user: { token } }
  await put(site, secretKind, secretWith(site, writeKubeconfig(site.owner, 'admin', access)))
  site.renewAt(isGood ? renewal : Date.now() + LIFE_MS / 2)
}
