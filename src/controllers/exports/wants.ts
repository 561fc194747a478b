/** The exports whose APIs a workspace asks for. */
import type { ApiBinding } from '../../../apis/apis/api-binding.js'
import { KUBERNETES_EXPORT } from '../../../apis/workload/sync-target.js'
import { authorOf } from '../../registry/authorship.js'
import { apiBindingKind } from '../../registry/kinds/exports/api-binding.js'
import { placementKind } from '../../registry/kinds/own/placement.js'
import type { LocalClient } from '../../registry/local-client.js'
import { follow, type Followed, type Reference } from './references.js'

export interface Want extends Followed {
  /** Unset for the imports of the workspace itself, and of those whose targets it uses. */
  binding?: ApiBinding
}

export function referenceOf(home: string, binding: ApiBinding): Reference {
  const pinned = binding.status?.apiExportClusterName
  return { home, ...binding.spec.reference.export, author: authorOf(binding), pinned }
}

const createdAt = ({ metadata }: ApiBinding) => Date.parse(metadata.creationTimestamp ?? '')

/** Of those that ask for one name at the same moment, the earlier in this list gets it. */
export async function wantsOf(client: LocalClient, home: string, relyOn: (cluster: string) => void): Promise<Want[]> {
  const wants: Want[] = [await follow(client, { home, name: KUBERNETES_EXPORT })]
  const bindings = await client.list(apiBindingKind, { cluster: home })
  for (const binding of bindings.sort((a, b) => createdAt(a) - createdAt(b)))
    wants.push({ ...(await follow(client, referenceOf(home, binding), relyOn)), binding })
  for (const placement of await client.list(placementKind, { cluster: home })) {
    const path = placement.spec.locationWorkspace
    if (path)
      wants.push(await follow(client, { home, path, name: KUBERNETES_EXPORT, author: authorOf(placement) }, relyOn))
  }
  return wants
}
