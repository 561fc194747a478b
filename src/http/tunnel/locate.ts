/** From a Pod on the hub to the one Pod that it stands for, or to the reason why that cannot be reached. */
import { mirrorMarkOf, type RealObject } from '../../../apis/cellplane/mirror.js'
import { annotations } from '../../../apis/cellplane/names.js'
import { addressOfTarget, isReady, type TargetRef } from '../../../apis/workload/sync-target.js'
import type { Address } from '../../registry/keys.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { podKind } from '../../registry/kinds/workloads/pod.js'
import type { Pod, PodSpec } from '../../registry/kinds/workloads/types.js'
import type { LocalClient } from '../../registry/local-client.js'
import { errors } from '../../runtime/errors.js'
import type { Exchange } from '../exchange.js'

export interface Directory {
  client: LocalClient
  realPodsOf(this: void, client: LocalClient, cluster: string, pod: Pod): Promise<RealObject[]>
  /** Why a workspace could not run this on another's target, if it could not. */
  breachOf(this: void, workspace: string, spec: PodSpec): string | undefined
}

export interface Located {
  /** The id of the workspace that holds `pod`. */
  workspace: string
  pod: Pod
  real: RealObject
}

export const podSubject = (name: string) => ({ group: '', resource: 'pods', name })

export async function readPod(client: LocalClient, address: Address): Promise<Pod> {
  const pod = await client.get(podKind, address)
  if (!pod) throw errors.notFound(podSubject(address.name))
  return pod
}

/** Whoever only reads is told which of several copies answers. Nobody is let into one by chance. */
function chooseCopy(name: string, all: RealObject[], warnReader?: Exchange['warn']): RealObject {
  const [first, second] = all
  if (!first) throw errors.badRequest(`pod ${name} is not on any target; cellplane status pod/${name} says why`)
  if (!second) return first
  const several = `pod ${name} runs on several targets (${all.map(({ target }) => target.name).join(', ')})`
  const advice = `keep it to one with the annotation ${annotations.targets}=${first.target.name}`
  if (!warnReader) throw errors.badRequest(`${several}; ${advice}`)
  warnReader(`${several}; this is the log from ${first.target.name}`)
  return first
}

/** Its copies stay as they are once a workspace may no longer use a target, and so nobody may enter them. */
async function isHeld(client: LocalClient, { cluster, namespace }: Address, { uid }: TargetRef): Promise<boolean> {
  const assignments = await client.list(assignmentKind, { cluster, namespace })
  const members = assignments.flatMap(({ status }) => status.targetRefs).filter((member) => member.uid === uid)
  return members.length > 0 && members.every(({ held }) => held)
}

/** Without `warnReader`, the caller means to enter the Pod. */
export async function locate(directory: Directory, address: Address, warnReader?: Exchange['warn']): Promise<Located> {
  const { client } = directory
  const pod = await readPod(client, address)
  const real = chooseCopy(address.name, await directory.realPodsOf(client, address.cluster, pod), warnReader)
  const { name, uid } = real.target
  const refuse = (why: string) => errors.forbidden(podSubject(address.name), why)
  const target = await client.get(syncTargetKind, addressOfTarget(real.target))
  if (target?.metadata.uid !== uid) throw errors.unavailable(`the target ${name} has been removed`)
  if (target.spec.disableTunnel) throw refuse(`the admin of the target ${name} has switched its tunnel off`)
  if (!warnReader && (await isHeld(client, address, real.target))) {
    throw refuse(`this workspace may no longer use the target ${name}`)
  }
  const isUnconfined = !warnReader && address.cluster !== real.target.cluster && mirrorMarkOf(pod)?.isOperators
  const breach = isUnconfined && directory.breachOf(address.cluster, pod.spec)
  if (breach) throw refuse(`its operator has given it more than this workspace may have on ${name}: ${breach}`)
  if (!isReady(target)) {
    const why = target.status?.conditions?.find(({ type }) => type === 'Ready')?.message
    throw errors.unavailable(`the target ${name} is not Ready${why ? `: ${why}` : ''}`)
  }
  return { workspace: address.cluster, pod, real }
}
