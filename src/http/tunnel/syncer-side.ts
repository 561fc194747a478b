/** The two routes of a syncer's endpoint that make up its tunnel. */
import { once } from 'node:events'
import { addAbortSignal } from 'node:stream'
import { LINE_CHECK_MS, TUNNEL_PROTOCOL, type Call } from '../../../apis/cellplane/tunnel.js'
import type { TargetRef } from '../../../apis/workload/sync-target.js'
import { errors } from '../../runtime/errors.js'
import { canSwitch, switchProtocols, untilClosed } from '../../runtime/upgrades.js'
import type { Exchange } from '../exchange.js'
import { isSet } from '../url.js'
import { lifetimeOf } from './lifetime.js'
import type { Switchboard } from './switchboard.js'

interface TunnelCall {
  exchange: Exchange
  target: TargetRef
  switchboard: Switchboard
}

export async function announceCalls({ exchange, target, switchboard }: TunnelCall): Promise<void> {
  if (!isSet(exchange.query, 'watch')) throw errors.methodNotAllowed('calls can only be watched')
  const signal = await lifetimeOf(exchange)
  const response = exchange.reply.hijack().raw
  const send = (type: string, object: Partial<Call>) => {
    // A syncer that leaves this much unread is gone.
    if (response.writableLength > 1 << 20) response.destroy()
    else response.write(`${JSON.stringify({ type, object })}\n`)
  }
  response.writeHead(200, { 'content-type': 'application/json' })
  response.flushHeaders()
  const timer = setInterval(() => send('BOOKMARK', {}), LINE_CHECK_MS)
  switchboard.listen(target.uid, (id) => send('ADDED', { id }), signal)
  if (!signal.aborted) await once(signal, 'abort')
  clearInterval(timer)
  response.end()
}

export async function answerCall({ exchange, target, switchboard }: TunnelCall): Promise<void> {
  const { reply, query, turn } = exchange
  if (!canSwitch(reply.raw)) throw errors.badRequest(`a call is answered with an upgrade to ${TUNNEL_PROTOCOL}`)
  const signal = await lifetimeOf(exchange)
  const name = query.get('call') ?? ''
  const caller = switchboard.callerOf(target.uid, name)
  if (!caller || signal.aborted) throw errors.notFound({ group: '', resource: 'calls', name })
  // The caller's turn counts for both.
  turn.end()
  const socket = addAbortSignal(signal, switchProtocols(reply.hijack().raw, { upgrade: TUNNEL_PROTOCOL }))
  caller.connect(socket)
  await untilClosed(socket)
}
