/** What a kubelet and Prometheus ask of a syncer. It takes no credential, so no answer holds a user's text. */
import { once } from 'node:events'
import { createServer, type IncomingMessage } from 'node:http'
import type { AddressInfo } from 'node:net'
import { listenFailure, type Address } from '../../src/runtime/command-line/address.js'
import type { Logger } from '../../src/runtime/log.js'
import type { Reading } from '../../src/runtime/metrics/metric.js'
import { scrape } from '../../src/runtime/metrics/scrape.js'

interface Monitored {
  /** Ready means that all of them hold. */
  checks(): Record<string, boolean>
  readings(): Reading[]
}

interface Answer {
  code?: number
  contentType?: string
  text: string
}

function readiness(checks: Record<string, boolean>): Answer {
  if (Object.values(checks).every(Boolean)) return { text: 'ok' }
  const lines = Object.entries(checks).map(([name, holds]) => (holds ? `[+]${name} ok` : `[-]${name} failed`))
  return { code: 503, text: `${lines.join('\n')}\nreadyz check failed\n` }
}

async function answerTo({ method, url = '' }: IncomingMessage, monitored: Monitored): Promise<Answer> {
  const [path] = url.split('?')
  if (method !== 'GET' && method !== 'HEAD') return { code: 405, text: 'only GET is served\n' }
  if (path === '/livez' || path === '/healthz') return { text: 'ok' }
  if (path === '/readyz') return readiness(monitored.checks())
  if (path === '/metrics') return scrape(monitored.readings())
  return { code: 404, text: 'there are /metrics, /livez and /readyz\n' }
}

export async function startListener(address: Address, monitored: Monitored, log: Logger): Promise<{ close(): void }> {
  const failed = (error: Error): Answer => {
    log.error('a scrape failed', { error })
    return { code: 500, text: 'see the log\n' }
  }
  const server = createServer((request, response) => {
    void answerTo(request, monitored)
      .catch(failed)
      .then(({ code = 200, contentType = 'text/plain', text }) =>
        response.writeHead(code, { 'content-type': contentType }).end(text),
      )
  })
  // As in Go, every address includes those of IPv6, which may be all that a Pod has.
  const host = address.host === '0.0.0.0' ? undefined : address.host
  await once(server.listen({ host, port: address.port }), 'listening').catch((error: unknown) => {
    throw listenFailure(error, address, '--metrics-listen')
  })
  log.info('serving metrics and probes', { host: address.host, port: (server.address() as AddressInfo).port })
  return { close: () => server.close().closeAllConnections() }
}
