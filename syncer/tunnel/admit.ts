/** Pure: what a syncer lets through to its cluster, whatever a hub asks. */
import { podRoutes, type CalledPod, type PodSubresource } from '../../apis/cellplane/tunnel.js'
import { errors } from '../../src/runtime/errors.js'
import { getOwn } from '../../src/runtime/json.js'
import type { Copy } from '../cluster/copy.js'
import type { HeldOrder } from '../orders/book.js'
import { entryBarrier, isOurs, type Self } from '../orders/standing.js'

export interface PodCall extends CalledPod {
  subresource: PodSubresource
  query: URLSearchParams
}

/** No name that matches can be read as another path. */
const CALL = /^\/clusters\/([\w-]+)\/api\/v1\/namespaces\/([a-z0-9-]+)\/pods\/([a-z0-9][a-z0-9.-]*)\/(\w+)(?:\?(.*))?$/

export const refusal = (why: string) => errors.forbidden({ group: '', resource: '' }, why)

export function readCall(method: string, url: string, isUpgrade: boolean): PodCall {
  const [, workspace = '', namespace = '', name = '', subresource = '', search] = CALL.exec(url) ?? []
  const route = getOwn(podRoutes, subresource)
  const query = new URLSearchParams(search)
  const fits = route?.methods.includes(method) && isUpgrade === Boolean(route.upgrades)
  if (!fits || [...query.keys()].some((key) => !route?.parameters.includes(key))) {
    throw refusal('the syncer does not pass such a request on')
  }
  return { workspace, namespace, name, subresource: subresource as PodSubresource, query }
}

/** Whether the syncer made the namespace for this workspace, or has entered it for it. `orders` are those for it. */
export function isOpenTo(workspace: string, namespace: Copy, orders: readonly HeldOrder[], self: Self): boolean {
  return orders
    .filter((order) => order.workspace === workspace)
    .some((order) => isOurs(namespace, order, self) || !entryBarrier(namespace, order, self))
}
