import { apiBindings } from '../../../apis/apis/api-binding.js'
import { APIS_GROUP } from '../../../apis/apis/api-resource-schema.js'
import { workspaces } from '../../../apis/tenancy/workspace.js'
import type { Kind } from '../../registry/kind.js'
import { importedApiKind } from '../../registry/kinds/exports/records.js'
import { SetMap } from '../../runtime/set-map.js'
import type { ControllerContext } from '../controller.js'
import { observeRights } from '../rbac/rights.js'
import { NOWHERE } from './references.js'

/** Which keys of a queue depend on the exports of which workspaces, and on the right to bind them. */
export class Reliance {
  readonly #keysByCluster = new SetMap()
  readonly #clustersByKey = new SetMap()

  /** Forgets what the key relied on, and gives the means to note it anew. */
  restart(key: string): (cluster: string) => void {
    for (const cluster of [...this.#clustersByKey.get(key)]) {
      this.#keysByCluster.set(cluster, key, false)
      this.#clustersByKey.set(key, cluster, false)
    }
    return (cluster) => {
      this.#keysByCluster.set(cluster, key, true)
      this.#clustersByKey.set(key, cluster, true)
    }
  }

  /** `alsoOf` are further kinds whose changes in such a workspace matter. */
  async observe(context: ControllerContext, requeue: (key: string) => void, alsoOf: Kind[] = []): Promise<void> {
    const kinds = [importedApiKind, ...alsoOf]
    const changed = (cluster: string) => [...this.#keysByCluster.get(cluster)].forEach((key) => requeue(key))
    await observeRights(context, changed)
    await context.observeEverything((_change, { cluster, group, resource }) => {
      const isOfExports = group === APIS_GROUP && resource !== apiBindings.plural
      if (isOfExports || kinds.some((kind) => kind.group === group && kind.plural === resource)) changed(cluster)
      if (group === workspaces.group) changed(NOWHERE)
    })
  }
}
