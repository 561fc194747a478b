import { onAbortUntil } from '../../runtime/signals.js'
import type { Exchange } from '../exchange.js'

/** A signal that aborts once the client has left or lost its access, or the server shuts down. */
export async function lifetimeOf({ request, reply, session, closing }: Exchange): Promise<AbortSignal> {
  const stop = new AbortController()
  const end = () => stop.abort()
  const { signal } = stop
  reply.raw.once('close', end)
  onAbortUntil(closing, signal, end)
  const untilConfirmed = session.follow(signal, end)
  await untilConfirmed()
  if (closing.aborted || request.raw.socket.destroyed) end()
  return signal
}
