/** What each target would make of an object, from the same shares and the same render as its Deliveries. */
import { annotations, isSystemNamespace } from '../../../apis/cellplane/names.js'
import type { TargetPlan } from '../../../apis/cellplane/plan.js'
import type { KubeObject } from '../../../apis/meta.js'
import { storageApi } from '../../registry/api.js'
import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { ingressKind } from '../../registry/kinds/networking/ingress.js'
import { networkPolicyKind } from '../../registry/kinds/networking/network-policy.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { fieldReportKind } from '../../registry/kinds/own/delivery.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { peersOutOfReach } from '../../render/confine/peers.js'
import { isTargetsOwn } from '../../render/destination.js'
import { extraKinds, isOrdered, isWithheld } from '../../render/extra.js'
import { judgeFields } from '../../render/findings.js'
import { namespaceOnTarget } from '../../render/namespaces.js'
import { namespacesSpelledOut } from '../../render/service-names.js'
import { lossMessage } from '../../render/versions.js'
import { valueAt } from '../../runtime/json.js'
import { deliveriesOf, sharesFor, skipsSync } from '../deliveries/facts.js'
import { subjectAt } from '../deliveries/names.js'
import { takesRunOn } from '../scheduling/shares.js'
import { renderIngress } from './host-claims.js'
import { destinationsOf, namespaceAround } from './inputs.js'
import { renderAll, type Rendered } from './rendered.js'

export interface Forecast {
  targets: TargetPlan[]
  /** Why there are none. */
  note?: string
  /** What is amiss although nothing is lost. */
  warnings: string[]
}

export const canBeDelivered = (kind: Kind): boolean =>
  kind.sync !== undefined || kind === namespaceKind || extraKinds.includes(kind)

async function whyItStays(client: LocalClient, kind: Kind, cluster: string, object: KubeObject) {
  if (!canBeDelivered(kind)) return `${kind.plural} are not synced`
  const name = namespaceAround(kind, addressOf(cluster, object))
  if (isSystemNamespace(name)) return `the namespace ${name} is never synced`
  const around = kind.namespaced ? await client.get(namespaceKind, { cluster, namespace: '', name }) : undefined
  const skipping = [object, around].find(skipsSync)
  return skipping ? `the ${skipping.kind} is annotated ${annotations.skipSync}` : kind.sync?.staysOnHub?.(object)
}

async function findingFor(client: LocalClient, kind: Kind, { destination: { ref }, rendering }: Rendered) {
  const report = await client.get(fieldReportKind, { cluster: ref.cluster, namespace: '', name: ref.uid })
  return report?.spec.findings.find(
    ({ group, resource, version }) => group === kind.group && resource === kind.plural && version === rendering.version,
  )
}

async function planOn(client: LocalClient, kind: Kind, rendered: Rendered): Promise<TargetPlan> {
  const { destination, namespace, rendering } = rendered
  const { phase, body, hosts, ...known } = rendering
  const common = { target: destination.ref.name, namespace: namespace || undefined, ...known }
  if (!body) {
    const outcome = phase === 'Blocked' || phase === 'Skipped' ? phase : 'Pending'
    return { ...common, outcome, replicas: destination.replicas }
  }
  const { scale } = storageApi(kind)
  const count = scale && valueAt(body.object, scale.specReplicas)
  const { dropped, unverified } = judgeFields(body, destination.shape, await findingFor(client, kind, rendered))
  const plan = {
    ...common,
    replicas: typeof count === 'number' ? count : destination.replicas,
    unverified: unverified.length > 0 ? unverified : undefined,
  }
  if (dropped.length === 0) return { ...plan, outcome: 'Apply' }
  const lostFields = [...(known.lostFields ?? []), ...dropped]
  const loss = { lostFields, reason: 'FieldLoss', message: lossMessage(body.onFieldLoss, lostFields) }
  return { ...plan, ...loss, outcome: body.onFieldLoss === 'Drop' ? 'Apply' : 'Blocked' }
}

/** Looks at what each target gets, so an Override that sets the right name ends the warning. */
async function dnsWarnings(client: LocalClient, kind: Kind, rendered: readonly Rendered[]): Promise<string[]> {
  const warnings = new Set<string>()
  for (const { destination, rendering } of rendered) {
    const { workspace: cluster, target, ref } = destination
    const { namespaceMapping } = target.spec
    const keepsNames = namespaceMapping === 'Same' || (namespaceMapping === 'Auto' && ref.cluster === cluster)
    for (const name of rendering.body && !keepsNames ? namespacesSpelledOut(kind, rendering.body.object) : []) {
      const mapped = namespaceOnTarget(destination, name)
      if (mapped === name || !(await client.get(namespaceKind, { cluster, namespace: '', name }))) continue
      warnings.add(
        `${name}.svc will not resolve on a target that isolates namespaces, where the DNS name is ${mapped}.svc; use the Service's short name, or ask the target's admin to list ${name} in spec.namespaceGrants, under namespaceMapping Auto`,
      )
    }
  }
  return [...warnings]
}

async function peerWarnings(client: LocalClient, cluster: string, rendered: readonly Rendered[]): Promise<string[]> {
  const confined = rendered.flatMap(
    ({ destination, rendering }) => (!isTargetsOwn(destination) && rendering.body) || [],
  )
  const namespaces = confined.length > 0 ? await client.list(namespaceKind, { cluster }) : []
  return [...new Set(confined.flatMap(({ object }) => peersOutOfReach(object, cluster, namespaces)))].map(
    (path) =>
      `${path}: on another workspace's target, a namespaceSelector matches only namespaces of this workspace, and never kube-system; to allow DNS or an ingress controller, use a rule with ports and no peer, or an ipBlock`,
  )
}

/** Goes by the Assignments that `client` has. */
export async function forecast(
  client: LocalClient,
  kind: Kind,
  cluster: string,
  object: KubeObject,
): Promise<Forecast> {
  const nowhere = (note: string) => ({ targets: [], note, warnings: [] })
  const stays = await whyItStays(client, kind, cluster, object)
  if (stays) return nowhere(stays)
  const address = addressOf(cluster, object)
  const namespace = namespaceAround(kind, address)
  const assignments = await client.recall(assignmentKind, { cluster, namespace })
  if (assignments.length === 0) {
    return nowhere(
      `no Placement has anything to place in ${namespace ? `the namespace ${namespace}` : 'this workspace'}`,
    )
  }

  const deliveries = takesRunOn(kind) ? await deliveriesOf(client, subjectAt(kind, address)) : []
  const shares = sharesFor({ kind, object }, assignments, deliveries)
  const destinations = (await destinationsOf(client, kind, address, shares)).filter(
    ({ target }) => !target.spec.removal && (isWithheld(kind, target) || isOrdered(kind, object, target)),
  )
  if (destinations.length === 0) {
    const isScheduled = assignments.some(({ status }) => status.targets.length > 0)
    return nowhere(isScheduled ? 'it binds no ServiceAccount' : 'no target fits the Placement')
  }
  const rendered = await (kind === ingressKind
    ? renderIngress(client, address, object, destinations)
    : renderAll(kind, object, destinations))
  const targets = await Promise.all(rendered.map((it) => planOn(client, kind, it)))
  const ofPeers = kind === networkPolicyKind ? await peerWarnings(client, cluster, rendered) : []
  return { targets, warnings: [...(await dnsWarnings(client, kind, rendered)), ...ofPeers] }
}
