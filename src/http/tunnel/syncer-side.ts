/** The two routes of a syncer's endpoint that make up its tunnel. */
import { once } from 'node:events'
import { addAbortSignal } from 'node:stream'
import { LINE_CHECK_MS, TUNNEL_PROTOCOL, type Call } from '../../../apis/cellplane/tunnel.js'
import type { TargetRef } from '../../../apis/workload/sync-target.js'
import { hasCode, type Connection } from '../../runtime/client.js'
import { errors, messageOf } from '../../runtime/errors.js'
import { ask, handshakeOf, passBack } from '../../runtime/relay.js'
import { canSwitch, switchProtocols, untilClosed } from '../../runtime/upgrades.js'
import type { Exchange } from '../exchange.js'
import { isSet } from '../url.js'
import { lifetimeOf } from './lifetime.js'
import type { Switchboard } from './switchboard.js'

/** Two replicas that claim one address would otherwise pass an answer round for ever. */
const FORWARDED_HEADER = 'cellplane-forwarded'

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
  const announce = (id: string) => send('ADDED', { id })
  const hangUp = new AbortController()
  signal.addEventListener('abort', () => hangUp.abort())
  switchboard.listen(target.uid, announce, hangUp.signal)
  // A line that would miss other replicas' calls ends, and the syncer opens another.
  if (!signal.aborted)
    await (switchboard.peers?.follow(target.uid, announce, signal).catch(() => {}) ?? once(signal, 'abort'))
  hangUp.abort()
  clearInterval(timer)
  response.end()
}

/** With the syncer's own token, which the other replica checks as it would any. */
async function forward({ request, reply }: Exchange, holder: Connection, signal: AbortSignal): Promise<void> {
  const { authorization = '' } = request.headers
  const headers = { ...handshakeOf(request.raw), authorization, [FORWARDED_HEADER]: 'true' }
  const answer = await ask(holder, { method: 'GET', path: request.url, headers, signal }).catch((error: unknown) => {
    if (hasCode(error, 404)) throw error
    throw errors.unavailable(`the replica at ${holder.server} cannot be reached: ${messageOf(error)}`)
  })
  await passBack(answer, reply.hijack().raw, signal)
}

export async function answerCall({ exchange, target, switchboard }: TunnelCall): Promise<void> {
  const { request, reply, query, turn } = exchange
  if (!canSwitch(reply.raw)) throw errors.badRequest(`a call is answered with an upgrade to ${TUNNEL_PROTOCOL}`)
  const signal = await lifetimeOf(exchange)
  const name = query.get('call') ?? ''
  const caller = switchboard.callerOf(target.uid, name)
  const mayBeElsewhere = !caller && !request.headers[FORWARDED_HEADER]
  const holder = mayBeElsewhere && (await switchboard.peers?.holderOf(target.uid, name))
  // The caller's turn counts for both.
  turn.end()
  if (holder) return forward(exchange, holder, signal)
  if (!caller || signal.aborted) throw errors.notFound({ group: '', resource: 'calls', name })
  const socket = addAbortSignal(signal, switchProtocols(reply.hijack().raw, { upgrade: TUNNEL_PROTOCOL }))
  caller.connect(socket)
  await untilClosed(socket)
}
