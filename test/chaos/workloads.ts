/** Keeps changing workloads on the hub, and checks that clusters follow with no delete that nobody asked for. */
import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual as isSame } from 'node:util'
import { marksOf } from '../../syncer/cluster/marks.js'
import { eventually } from '../support/eventually.js'
import { aWorkload, placeNamespace } from '../support/placed.js'
import { objectsIn } from '../support/synced-pair.js'
import type { Random } from './random.js'
import type { Stage } from './stage/stage.js'

const NAMESPACE = 'shop'
/** These are changed and never deleted. */
const ANCHORS = ['deployments/anchor', 'configmaps/anchor']
/** These come and go, under the same names. */
const TRANSIENTS = ['deployments/a', 'deployments/b', 'deployments/c', 'configmaps/a', 'configmaps/b', 'configmaps/c']

type Objects = ReturnType<typeof objectsIn>

function bodyOf(path: string, value: string) {
  const [resource, name] = path.split('/')
  return resource === 'deployments' ? aWorkload(name, value) : { metadata: { name }, data: { value } }
}

/** By path. `source` is the UID of the object on the hub. */
async function survey(objects: Objects) {
  const found: Record<string, { uid: string; source: string; content: string }> = {}
  for (const resource of ['deployments', 'configmaps']) {
    for (const { metadata, data, spec } of (await objects.get(resource)).items) {
      const value = data?.value ?? spec.template.spec.containers[0].image
      const source = marksOf(metadata).sourceUID ?? metadata.uid
      const content = `${value} of ${source}${metadata.deletionTimestamp ? ', being deleted' : ''}`
      found[`${resource}/${metadata.name}`] = { uid: metadata.uid, source, content }
    }
  }
  return found
}

type Survey = Awaited<ReturnType<typeof survey>>

const contentsOf = (found: Survey) => Object.fromEntries(Object.entries(found).map(([path, it]) => [path, it.content]))

export async function startWorkloads({ request, sites }: Stage, random: Random) {
  await placeNamespace({ request }, NAMESPACE)
  const onHub = objectsIn(request, NAMESPACE)
  const places = [onHub, ...sites.map(({ cluster }) => objectsIn(cluster.request, NAMESPACE))]
  const names = ['the hub', ...sites.map(({ name }) => name)]
  /** The UIDs on the hub that a delete was sent for, whatever came of it, by path. */
  const doomed = new Map(TRANSIENTS.map((path) => [path, new Set<string>()]))
  let settled: Survey[] = []
  let changes = 0

  async function change(path: string, deletes = false) {
    const [body, object] = [bodyOf(path, `v${++changes}`), await onHub.get(path)]
    if (!object) return onHub.create(path.split('/')[0], body)
    if (!deletes) return onHub.patch(path, body)
    const { uid } = object.metadata
    doomed.get(path).add(uid)
    return onHub.delete(path, { preconditions: { uid } })
  }

  /** Goes on until the function that it gives is called. */
  function keepChanging() {
    let isOver = false
    const running = (async () => {
      while (!isOver) {
        const path = random.pick([...ANCHORS, ...TRANSIENTS])
        await change(path, random.chance(0.4) && doomed.has(path)).catch(() => {})
        await sleep(random.between(0, 400))
      }
    })()
    return () => ((isOver = true), running)
  }

  async function agreement(): Promise<Survey[]> {
    const surveys = await Promise.all(places.map(survey))
    const [wanted, ...copies] = surveys.map(contentsOf)
    const odd = copies.findIndex((contents) => !isSame(contents, wanted))
    if (odd >= 0) throw new Error(JSON.stringify({ hub: wanted, [sites[odd].name]: copies[odd] }, null, 1))
    const waiting = (await onHub.get('deliveries')).items.filter(({ status }) => status.phase !== 'Synced')
    if (waiting.length > 0) throw new Error(JSON.stringify(waiting.map((it) => [it.metadata.name, it.status])))
    return surveys
  }

  /** Makes a change, so that a syncer which only seems to be in step is found out, and waits for all to agree. */
  async function converge(): Promise<void> {
    const anchor = random.pick(ANCHORS)
    await eventually('the hub takes a change', () => change(anchor))
    const surveys = await eventually('the clusters agree with the hub', agreement, { timeoutMs: 120_000 })
    settled.forEach((before, i) => {
      for (const [path, { uid, source }] of Object.entries(before)) {
        if (surveys[i][path]?.uid === uid || doomed.get(path)?.has(source)) continue
        throw new Error(`${path} was ${surveys[i][path] ? 'recreated' : 'deleted'} on ${names[i]}`)
      }
    })
    settled = surveys
  }

  /** The clusters' audit logs also show a copy that came and went between two looks. */
  function checkDeletes(): number {
    let total = 0
    for (const { name, cluster } of sites) {
      const deletes = cluster.writesBy('syncer').filter(({ verb, code }) => verb.startsWith('delete') && code < 300)
      const paths = deletes.map(({ resource, name }) => `${resource}/${name}`)
      for (const path of new Set(paths)) {
        const [made, asked] = [paths.filter((it) => it === path).length, doomed.get(path)?.size ?? 0]
        if (made > asked) throw new Error(`${path} was deleted ${made} times on ${name}, and ${asked} on the hub`)
      }
      total += paths.length
    }
    return total
  }

  for (const path of [...ANCHORS, ...TRANSIENTS]) await change(path)
  await converge()
  return { keepChanging, converge, checkDeletes, changes: () => changes }
}
