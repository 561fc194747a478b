import { randomBytes } from 'node:crypto'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { endpointOf } from '../support/hub.js'
import { requesterFor } from '../support/requester.js'
import { apiFor, type Case, type Run } from './api.js'
import { judge } from './compare.js'
import { type Server, Session, type Transcript } from './session.js'

const casesFolder = new URL('cases/', import.meta.url)
const compatibilityPage = new URL('../../docs/compatibility.md', import.meta.url)
const caseTimeoutMs = 120_000

/** Every case whose `area/name` matches, and what kept any file from loading. */
export async function loadCases(only = /(?:)/): Promise<{ cases: [string, Case][]; broken: string[] }> {
  const [cases, broken] = [[], []]
  for (const file of readdirSync(casesFolder).filter((name) => name.endsWith('.ts'))) {
    try {
      const { default: named } = await import(new URL(file, casesFolder).href)
      for (const [name, found] of Object.entries(named)) cases.push([`${file.slice(0, -3)}/${name}`, found])
    } catch (error) {
      broken.push(`${file}: ${error.message}`)
    }
  }
  return { cases: cases.filter(([name]) => only.test(name)), broken }
}

export function connect(kubeconfig: string): Server & { close(): Promise<unknown> } {
  const endpoint = endpointOf(kubeconfig)
  const [http1, http2] = [requesterFor(endpoint), requesterFor(endpoint, { http2: true })]
  return { http1, http2, close: () => Promise.all([http1.close(), http2.close()]) }
}

async function play(run: Run, server: Server, namespace: string): Promise<Transcript> {
  const session = new Session(server, namespace)
  const api = apiFor(session)
  let timer: NodeJS.Timeout
  const timeout = new Promise((_, reject) => (timer = setTimeout(reject, caseTimeoutMs, new Error('it timed out'))))
  const ready = api.quiet.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } })
  await Promise.race([ready.then(() => run(api)), timeout]).catch(
    (error) => (session.transcript.failure = error.message),
  )
  clearTimeout(timer)
  await session.close()
  return session.transcript
}

function isDocumented(key: string): boolean {
  return existsSync(compatibilityPage) && readFileSync(compatibilityPage, 'utf8').includes(`\`${key}\``)
}

/** Plays a case on both servers, in a new namespace of one name. */
export async function runCase(found: Case, servers: { real: Server; hub: Server }) {
  const { run, difference } = typeof found === 'function' ? { run: found, difference: undefined } : found
  const namespace = `case-${randomBytes(4).toString('hex')}`
  const [real, hub] = await Promise.all([play(run, servers.real, namespace), play(run, servers.hub, namespace)])
  return {
    real,
    problems: judge(real, hub, difference && { ...difference, isDocumented: isDocumented(difference.key) }),
  }
}
