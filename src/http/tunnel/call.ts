import { addAbortSignal } from 'node:stream'
import { callPath, POD_UID_HEADER, podRoutes, type PodSubresource } from '../../../apis/cellplane/tunnel.js'
import { ApiError, errors, messageOf } from '../../runtime/errors.js'
import { askOver, handshakeOf, type Answer } from '../../runtime/relay.js'
import type { Exchange } from '../exchange.js'
import { lifetimeOf } from './lifetime.js'
import { podSubject, type Located } from './locate.js'
import type { Dialer } from './switchboard.js'

/** A target's failure is never the hub's own, and its 401 is not about the user's credential. */
function failureOn({ pod, real }: Located, error: unknown): ApiError {
  const message = `on the target ${real.target.name}: ${messageOf(error)}`
  const isRefusal = error instanceof ApiError && error.code >= 400 && error.code < 500 && error.code !== 401
  if (!isRefusal) return errors.unavailable(message)
  const details = error.code === 404 ? errors.notFound(podSubject(pod.metadata.name)).details : undefined
  return new ApiError(error.code, error.reason, message, details)
}

/** Asks the Pod's syncer what the user has asked. The connection lasts until the signal aborts. */
export async function call(
  dialer: Dialer,
  exchange: Exchange,
  located: Located,
  { subresource, body }: { subresource: PodSubresource; body?: string },
): Promise<{ answer: Answer; signal: AbortSignal }> {
  const { request, turn } = exchange
  const { workspace, real } = located
  const { parameters, upgrades } = podRoutes[subresource]
  const query = new URLSearchParams([...exchange.query].filter(([name]) => parameters.includes(name)))
  turn.stream()
  const signal = await lifetimeOf(exchange)
  const socket = addAbortSignal(signal, await dialer.dial(real.target, signal))
  try {
    const answer = await askOver(socket, {
      method: body === undefined ? request.method : 'PATCH',
      path: `${callPath({ ...real, workspace }, subresource)}?${query.toString()}`,
      headers: { ...(upgrades && handshakeOf(request.raw)), [POD_UID_HEADER]: real.uid },
      body,
      signal,
    })
    if (Boolean(answer.socket) !== Boolean(upgrades)) throw new Error('its answer does not fit the request')
    return { answer, signal }
  } catch (error) {
    socket.destroy()
    throw failureOn(located, error)
  }
}
