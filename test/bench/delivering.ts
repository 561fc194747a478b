/** What the benchmarks of delivery share. */
import { setTimeout as sleep } from 'node:timers/promises'
import { eventually } from '../support/eventually.js'
import { aTarget, TARGETS } from '../support/fake-syncer.js'
import type { Requester } from '../support/requester.js'
import { aPlacement, PLACEMENTS, succeeded } from '../support/synced-pair.js'
import { podSpec } from '../support/workloads.js'
import { cpuSeconds } from './usage.js'

export type Api = Pick<Requester, 'request'>

export const patience = { timeoutMs: 240_000 }

export const megabytes = (bytes: number) => `${Math.round(bytes / 1e6)} MB`

export const verdict = (holds: boolean) => (holds ? 'yes' : 'NO')

/** Of about 1 KB. Each `turn` gives other content. */
export const aConfigMap = (name: string, turn = 0) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data: { turn: String(turn), text: name.padEnd(1000, '.') },
})

export const aDeployment = (name: string, turn = 0) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name },
  spec: {
    replicas: 2,
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: podSpec(`web:${turn}`) },
  },
})

/** By server-side apply. */
export async function apply({ request }: Api, namespace: string, object): Promise<void> {
  const { apiVersion, kind, metadata } = object
  const collection = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/namespaces/${namespace}/${kind.toLowerCase()}s`
  const headers = { 'content-type': 'application/apply-patch+yaml' }
  succeeded(await request('PATCH', `${collection}/${metadata.name}?fieldManager=bench`, object, headers))
}

export async function addNamespace({ request }: Api, name: string, labels = {}): Promise<void> {
  succeeded(await request('POST', '/api/v1/namespaces', { metadata: { name, labels } }))
}

export async function addPlacement({ request }: Api, name: string, spec: object): Promise<void> {
  succeeded(await request('POST', PLACEMENTS, aPlacement(name, spec)))
}

/** Gives the credential of its syncer. */
export async function addTarget({ request }: Api, name: string) {
  succeeded(await request('POST', TARGETS, aTarget(name)))
  const { server, token, certificateAuthority } = succeeded(await request('POST', `${TARGETS}/${name}/token`, {}))
  return { url: server, token, ca: certificateAuthority }
}

/** Until the processes have nothing left to do: for a fifth of a second, they use under a tenth of a core. */
export async function untilIdle(...pids: number[]): Promise<void> {
  const isIdle = async () => {
    const before = cpuSeconds(...pids)
    await sleep(200)
    return cpuSeconds(...pids) - before < 0.02
  }
  await eventually('the programs are idle', isIdle, patience)
}

/** Collects what a benchmark starts, and stops it all, the last first. */
export async function stoppingAll<T>(work: (started: <P extends { stop(): unknown }>(part: P) => P) => Promise<T>) {
  const parts = []
  try {
    return await work((part) => (parts.unshift(part), part))
  } finally {
    for (const part of parts) await part.stop()
  }
}
