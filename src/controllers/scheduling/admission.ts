import { isSystemNamespace } from '../../../apis/cellplane/names.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { locationKind, placementKind } from '../../registry/kinds/own/placement.js'
import { DEFAULT_LOCATION } from '../../../apis/scheduling/placement.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { Admission } from '../../registry/registry.js'
import { selects } from './facts.js'

/** Tells whoever writes a workload that it will run nowhere, if the workspace has targets on which it could. */
export const warnOfUnplacedWorkloads = (client: LocalClient): Admission => ({
  async warnings({ request: { api, cluster, namespace } }) {
    const isWorkload = api.kind.sync && api.kind.categories?.includes('all')
    if (!isWorkload || isSystemNamespace(namespace)) return []
    if (!(await client.get(locationKind, { cluster, namespace: '', name: DEFAULT_LOCATION }))) return []
    const object = await client.get(namespaceKind, { cluster, namespace: '', name: namespace })
    const placements = await client.list(placementKind, { cluster })
    if (!object || placements.some((placement) => selects(placement, object))) return []
    return [
      `no Placement selects the namespace ${namespace}, so nothing in it runs anywhere; see: cellplane bind compute`,
    ]
  },
})
