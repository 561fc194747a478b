/** One address of the hub, as a client with little patience uses it. It never sends a request twice. */
import { Pool } from 'undici'
import type { Endpoint } from '../../support/requester.js'

export type Door = ReturnType<typeof doorTo>

export function doorTo({ url, ca, clientCertificate }: Endpoint, collection: string) {
  const { origin, pathname } = new URL(url)
  const connect = { ca, cert: clientCertificate.certificate, key: clientCertificate.key, ecdhCurve: 'X25519' }
  const pool = new Pool(origin, { connect })

  async function open(method: string, suffix: string, timeoutMs: number, content?: object) {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json'
    return pool.request({
      method,
      path: pathname + collection + suffix,
      headers: content && { 'content-type': type },
      body: content && JSON.stringify(content),
      idempotent: false,
      signal: AbortSignal.timeout(timeoutMs),
    })
  }

  async function ask(method: string, suffix: string, content?: object) {
    const { statusCode, body } = await open(method, suffix, 2000, content)
    return { code: statusCode, body: JSON.parse(await body.text()) }
  }

  /** A refusal comes as an ERROR event. A line that is cut short is no event. */
  async function* watch(query: string, seconds: number) {
    const suffix = `?watch=1&allowWatchBookmarks=true&timeoutSeconds=${seconds}&${query}`
    const { statusCode, body } = await open('GET', suffix, seconds * 1000 + 2000)
    if (statusCode !== 200) return yield { type: 'ERROR', object: await body.json() }
    let rest = ''
    for await (const chunk of body) {
      const lines = (rest + chunk).split('\n')
      rest = lines.pop()
      yield* lines.map((line) => JSON.parse(line))
    }
  }

  return { ask, watch, close: () => pool.destroy() }
}

export const versionOf = ({ metadata, data }) => ({ value: data.value, revision: Number(metadata.resourceVersion) })
