import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { serviceAccountKind } from '../../registry/kinds/core/service-account.js'
import type { LocalClient } from '../../registry/local-client.js'
import { hasReason } from '../../runtime/errors.js'
import type { Controller } from '../controller.js'

const DEFAULT_ACCOUNT = 'default'

async function provide(client: LocalClient, cluster: string, namespace: string): Promise<void> {
  try {
    await client.ensure(serviceAccountKind, cluster, { metadata: { name: DEFAULT_ACCOUNT, namespace } })
  } catch (error) {
    // The namespace is gone, or on its way out.
    if (!hasReason(error, 'NotFound', 'Forbidden')) throw error
  }
}

/** Keeps a `default` ServiceAccount in every namespace, as a cluster does, so that users can add pull secrets to it. */
export const defaultAccountController: Controller = {
  name: 'default-account',
  async start(context) {
    // Enough at once to keep up with new workspaces, each of which has four namespaces.
    const queue = context.queue<[string, string]>((key) => provide(context.client, ...key), 64)
    // Kept only during the start, which would otherwise read every account a second time.
    let provided: Set<string> | undefined = new Set()
    await context.observe(serviceAccountKind, ({ cluster, namespace, name, current }) => {
      if (name !== DEFAULT_ACCOUNT) return
      if (current) return void provided?.add(`${cluster}/${namespace}`)
      provided?.delete(`${cluster}/${namespace}`)
      queue.add([cluster, namespace])
    })
    await context.observe(namespaceKind, ({ cluster, name, current, previous }) => {
      if (current && !previous && !provided?.has(`${cluster}/${name}`)) queue.add([cluster, name])
    })
    provided = undefined
  },
}
