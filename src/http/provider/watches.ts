import type { Consumers, Topic } from '../../registry/kinds/exports/consumers.js'
import { errors } from '../../runtime/errors.js'
import { onAbortUntil } from '../../runtime/signals.js'
import type { Exchange } from '../exchange.js'
import { watchOptions } from '../options.js'
import { ALL_WORKSPACES } from '../verbs.js'

const expired = () => errors.expired('the bindings or the schema of the export have changed; list again')

/**
 * No event tells of an object that comes into view, or leaves it, without being written. So a watch that spans such a
 * moment gets 410 Gone, at which its client lists again.
 */
export async function watchWhileUnchanged(
  exchange: Exchange,
  { consumers, topic, cluster }: { consumers: Consumers; topic: Topic; cluster: string },
  serve: (exchange: Exchange) => Promise<void>,
): Promise<void> {
  const { after, initialEvents } = watchOptions(exchange.query)
  if (after && !initialEvents && !consumers.isUnchangedSince(topic, after)) throw expired()
  const closing = new AbortController()
  const close = () => closing.abort()
  const stopListening = consumers.onChange(topic, (consumer = cluster) => {
    if (closing.signal.aborted || (cluster !== ALL_WORKSPACES && cluster !== consumer)) return
    const response = exchange.reply.raw
    if (response.headersSent && !response.writableEnded)
      response.write(`${JSON.stringify({ type: 'ERROR', object: expired().toStatus() })}\n`)
    close()
  })
  onAbortUntil(exchange.closing, closing.signal, close)
  if (exchange.closing.aborted) close()
  try {
    await serve({ ...exchange, closing: closing.signal })
  } finally {
    stopListening()
    close()
  }
}
