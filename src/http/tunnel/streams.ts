/** A Pod's log, exec, attach and portforward. */
import { podRoutes, type PodSubresource } from '../../../apis/cellplane/tunnel.js'
import { errors } from '../../runtime/errors.js'
import { passBack } from '../../runtime/relay.js'
import { canSwitch } from '../../runtime/upgrades.js'
import type { Action } from '../exchange.js'
import { call } from './call.js'
import { locate, podSubject, type Directory } from './locate.js'
import type { Dialer } from './switchboard.js'

export function streamAction(directory: Directory, dialer: Dialer, subresource: PodSubresource, kind?: string): Action {
  const { upgrades } = podRoutes[subresource]
  return {
    group: '',
    resource: 'pods',
    subresource,
    verbs: upgrades ? ['create', 'get'] : ['get'],
    otherKind: kind ? { group: '', version: '', kind } : undefined,
    async serve(request, exchange) {
      const { reply, session } = exchange
      const { cluster, namespace, name } = request
      // A WebSocket opens with a GET, and a right to read everything must not be one to run commands.
      if (upgrades) await session.require(cluster, { ...podSubject(name), namespace, subresource, verb: 'create' })
      const located = await locate(directory, request, upgrades ? undefined : exchange.warn)
      if (upgrades && !canSwitch(reply.raw)) throw errors.badRequest('Upgrade request required')
      const { answer, signal } = await call(dialer, exchange, located, { subresource })
      const warnings = reply.getHeader('warning')
      if (warnings) reply.raw.setHeader('warning', warnings)
      await passBack(answer, reply.hijack().raw, signal)
    },
  }
}
