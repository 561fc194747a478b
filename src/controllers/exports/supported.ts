/** The exports that a target supports. */
import type { SyncTarget } from '../../../apis/workload/sync-target.js'
import { authorOf } from '../../registry/authorship.js'
import type { LocalClient } from '../../registry/local-client.js'
import { clusterOf, follow, type Followed, type Reference } from './references.js'

/** Those of its own workspace need no right. */
export async function referencesOf({ registry }: Pick<LocalClient, 'registry'>, home: string, target: SyncTarget) {
  const references: Reference[] = []
  for (const { path, export: name } of target.spec.supportedAPIExports) {
    const reference = { home, path, name }
    references.push(
      (await clusterOf(registry, reference)) === home ? reference : { ...reference, author: authorOf(target) },
    )
  }
  return references
}

export async function supportedExports(
  client: LocalClient,
  home: string,
  target: SyncTarget,
  relyOn?: (cluster: string) => void,
): Promise<Followed[]> {
  return Promise.all((await referencesOf(client, home, target)).map((reference) => follow(client, reference, relyOn)))
}
