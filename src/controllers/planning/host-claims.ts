/** Which workspace holds which Ingress host on a target. The first to ask keeps a host while a copy may serve it. */
import type { Delivery } from '../../../apis/cellplane/delivery.js'
import type { HostClaim } from '../../../apis/cellplane/host-claim.js'
import type { KubeObject } from '../../../apis/meta.js'
import type { Address } from '../../registry/keys.js'
import { ingressKind } from '../../registry/kinds/networking/ingress.js'
import { deliveryBodyKind, deliveryKind } from '../../registry/kinds/own/delivery.js'
import { hostClaimKind } from '../../registry/kinds/own/host-claim.js'
import type { LocalClient } from '../../registry/local-client.js'
import { isTargetsOwn } from '../../render/destination.js'
import { getOwn, jsonEqual } from '../../runtime/json.js'
import { SetMap } from '../../runtime/set-map.js'
import type { ControllerContext } from '../controller.js'
import { targetRefOf } from '../deliveries/names.js'
import type { Placed } from './inputs.js'
import { renderAll, type Rendered } from './rendered.js'

/** By the UID of the target. */
type Hosts = HostClaim['spec']

/** A wildcard stands for exactly one label. */
const wildcardOver = (host: string) => host.replace(/^[^.]*\./, '*.')

const holds = (hosts: Hosts, target: string, host: string) => getOwn(hosts, target)?.includes(host) ?? false

/** Says, for a target and a host, which workspace other than `cluster` holds it or a name that overlaps it. */
async function otherHolders(client: LocalClient, cluster: string) {
  const named = new Map<string, string>()
  const below = new Map<string, string>()
  for await (const { address, object } of client.scan(hostClaimKind, {})) {
    for (const [target, hosts] of address.cluster === cluster ? [] : Object.entries(object.spec)) {
      for (const host of hosts) {
        named.set(`${target}/${host}`, address.cluster)
        below.set(`${target}/${wildcardOver(host)}`, address.cluster)
      }
    }
  }
  return (target: string, host: string) =>
    named.get(`${target}/${host}`) ?? named.get(`${target}/${wildcardOver(host)}`) ?? below.get(`${target}/${host}`)
}

/** Takes nothing. Other claims are read only if a confined Ingress asks for a host that it does not hold yet. */
export async function renderIngress(client: LocalClient, address: Address, object: KubeObject, destinations: Placed[]) {
  const held = (await client.get(hostClaimKind, address))?.spec ?? {}
  const unopposed = await renderAll(ingressKind, object, destinations)
  const asksForMore = ({ destination, rendering }: Rendered) =>
    !isTargetsOwn(destination) && rendering.hosts?.some((host) => !holds(held, destination.ref.uid, host))
  if (!unopposed.some(asksForMore)) return unopposed

  const holderOf = await otherHolders(client, address.cluster)
  const opposed = destinations.map((destination) => {
    const { uid } = destination.ref
    return { ...destination, hostHolder: (host: string) => (holds(held, uid, host) ? undefined : holderOf(uid, host)) }
  })
  return renderAll(ingressKind, object, opposed)
}

/** The copy is known to be what it is now rendered as, so it serves no other host. */
async function isSettled(client: LocalClient, cluster: string, { spec, status }: Delivery, { rendering }: Rendered) {
  if (status.phase !== 'Synced' || !spec.hash) return false
  const applied = await client.get(deliveryBodyKind, { cluster, namespace: '', name: spec.hash })
  return applied !== undefined && jsonEqual(applied.spec.object, rendering.body?.object)
}

interface Subject {
  object?: KubeObject
  destinations: Placed[]
  deliveries: readonly Delivery[]
}

async function renderAndRecord(client: LocalClient, address: Address, { object, destinations, deliveries }: Subject) {
  const { cluster, namespace, name } = address
  const rendered = object ? await renderIngress(client, address, object, destinations) : []
  const claim = await client.get(hostClaimKind, address)
  const byTarget = new Map(rendered.map((it) => [it.destination.ref.uid, it]))
  const wanted = new Map([...byTarget].map(([uid, { rendering }]) => [uid, rendering.hosts ?? []]))
  for (const delivery of deliveries) {
    const { uid } = targetRefOf(delivery)
    const now = byTarget.get(uid)
    if (now && (await isSettled(client, cluster, delivery, now))) continue
    wanted.set(uid, [...(wanted.get(uid) ?? []), ...(getOwn(claim?.spec, uid) ?? [])])
  }

  const entries = [...wanted].filter(([, hosts]) => hosts.length > 0)
  const spec = Object.fromEntries(entries.map(([uid, hosts]) => [uid, [...new Set(hosts)].sort()]))
  if (jsonEqual(spec, claim?.spec ?? {})) return rendered
  if (entries.length === 0) await client.delete(hostClaimKind, address)
  else if (claim) await client.update(hostClaimKind, cluster, { ...claim, spec })
  else await client.create(hostClaimKind, cluster, { metadata: { namespace, name }, spec })
  return rendered
}

const lastTurns = new WeakMap<LocalClient, Promise<unknown>>()

/** Records the hosts before any order names them. One Ingress at a time, so that no two take the same host. */
export function renderHoldingHosts(client: LocalClient, address: Address, subject: Subject): Promise<Rendered[]> {
  const run = () => renderAndRecord(client, address, subject)
  const turn = lastTurns.get(client)?.then(run, run) ?? run()
  lastTurns.set(client, turn)
  return turn
}

/** Wakes the Blocked Ingresses of a target on which a host is given up, and at the start every Ingress with a claim. */
export async function observeHosts(context: ControllerContext, wake: (address: Address) => void): Promise<void> {
  const blocked = new SetMap()
  await context.observe(deliveryKind, ({ cluster, namespace, name, current, previous }) => {
    const delivery = (current ?? previous)?.object
    if (delivery?.spec.resource !== ingressKind.plural) return
    const waiter = JSON.stringify([{ cluster, namespace, name: delivery.spec.object.name }, name])
    blocked.set(targetRefOf(delivery).uid, waiter, current?.object.status.phase === 'Blocked')
  })
  await context.observe(hostClaimKind, ({ cluster, namespace, name, current, previous }) => {
    if (!previous) wake({ cluster, namespace, name })
    for (const [target, hosts] of Object.entries(previous?.object.spec ?? {})) {
      if (hosts.every((host) => holds(current?.object.spec ?? {}, target, host))) continue
      for (const waiter of blocked.get(target)) wake((JSON.parse(waiter) as [Address])[0])
    }
  })
}
