import { askedName, connectionId, type Owner } from '../../../apis/cellplane/connections.js'
import { annotations } from '../../../apis/cellplane/names.js'
import type { KubeObject } from '../../../apis/meta.js'
import { storageApi } from '../../registry/api.js'
import type { Kind } from '../../registry/kind.js'
import { secretKind, type Secret } from '../../registry/kinds/core/secret.js'
import { assignmentKind } from '../../registry/kinds/own/assignment.js'
import { pulledSecretKind } from '../../registry/kinds/own/pulled-secret.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { refusalOf } from '../../registry/orders/refusal.js'
import { applySchemaDefaults } from '../../registry/structural/index.js'
import { deliveriesOf, sharesFor } from '../deliveries/facts.js'
import { subjectAt } from '../deliveries/names.js'
import { warnAbout } from '../events.js'
import { canonicalAddress, ensureConnectionsNamespace, marks, putSecret, removeSecret } from './canonical.js'
import { COPY_LABEL, isCopyOf, planConnection, type Facts, type Holding, type Plan } from './plan.js'

/** With its kind, if it exists. */
interface Subject {
  cluster: string
  owner: Owner
  found?: { kind: Kind; object: KubeObject }
}

type Found = Required<Subject>

async function holdingsOf(client: LocalClient, { cluster, owner, found: { kind, object } }: Found): Promise<Holding[]> {
  if (!kind.sync || !kind.namespaced) return []
  const deliveries = await deliveriesOf(client, subjectAt(kind, { cluster, ...owner }))
  const own = deliveries.filter(({ spec }) => spec.object.uid === object.metadata.uid)
  return Promise.all(
    own.map(async (delivery) => ({
      delivery,
      pull: (await client.get(pulledSecretKind, addressOf(cluster, delivery)))?.spec,
    })),
  )
}

async function gatherFacts(client: LocalClient, subject: Found, asked: string): Promise<Facts> {
  const { cluster, owner, found } = subject
  const { namespace } = owner
  const [canonical, namesake, assignments, holdings] = await Promise.all([
    client.get(secretKind, canonicalAddress(cluster, owner)),
    namespace ? client.get(secretKind, { cluster, namespace, name: asked }) : undefined,
    namespace ? client.list(assignmentKind, { cluster, namespace }) : [],
    holdingsOf(client, subject),
  ])
  const targets = [...new Set(assignments.flatMap(({ status }) => status.targetRefs.map(({ uid }) => uid)))]
  const deliveries = holdings.map(({ delivery }) => delivery)
  const intended = found.kind.sync ? sharesFor(found, assignments, deliveries).map(({ ref }) => ref.uid) : []
  const blank = { status: {} }
  applySchemaDefaults(blank, storageApi(found.kind).version.schema())
  const stored = { object: found.object, canonical, namesake, holdings, defaultStatus: blank.status }
  return { owner, asked, ...stored, targets, intended, now: Date.now() }
}

async function removeCopies(client: LocalClient, { cluster, owner }: Subject, except?: string): Promise<void> {
  if (!owner.namespace) return
  const id = connectionId(owner)
  for await (const stored of client.scan(secretKind, { cluster, namespace: owner.namespace })) {
    const isOld = stored.labels?.[COPY_LABEL] === id && stored.address.name !== except
    if (isOld && isCopyOf(owner, stored.object)) await removeSecret(client, cluster, stored.object)
  }
}

/** A canonical Secret without the hub's mark has never had an owner. It may be waiting for one, and stays. */
async function withdraw(client: LocalClient, subject: Subject, canonical: Secret | undefined): Promise<void> {
  await removeCopies(client, subject)
  if (canonical?.metadata.annotations?.[marks.owner]) await removeSecret(client, subject.cluster, canonical)
}

async function publish(client: LocalClient, subject: Found, facts: Facts, plan: Plan): Promise<string | undefined> {
  const { cluster } = subject
  const { canonical, copy } = plan
  if (!canonical) return void (await withdraw(client, subject, facts.canonical))
  const refusal =
    (await refusalOf(putSecret(client, cluster, canonical, facts.canonical))) ??
    (copy && (await refusalOf(putSecret(client, cluster, copy, facts.namesake))))
  if (!refusal) await removeCopies(client, subject, facts.asked)
  return refusal
}

/** Whether to look again after a while. */
export async function reconcileConnection(client: LocalClient, { cluster, owner, found }: Subject): Promise<boolean> {
  const asked = found && askedName(found.object)
  if (!found || !asked) {
    await withdraw(client, { cluster, owner }, await client.get(secretKind, canonicalAddress(cluster, owner)))
    for (const { delivery, pull } of found ? await holdingsOf(client, { cluster, owner, found }) : []) {
      if (pull) await client.delete(pulledSecretKind, addressOf(cluster, delivery))
    }
    return false
  }
  // Its finalizers may need the Secrets, and a foreground deletion must not see the copy come back.
  if (found.object.metadata.deletionTimestamp) return false

  const subject = { cluster, owner, found }
  await ensureConnectionsNamespace(client, cluster)
  const facts = await gatherFacts(client, subject, asked)
  const plan = planConnection(facts)
  const refusal = await publish(client, subject, facts, plan)

  const warn = (reason: string, message: string) =>
    warnAbout(client, cluster, found.object, { reason, message, occasion: facts.namesake?.metadata.uid ?? '' })
  if (refusal) await warn('InvalidConnectionSecret', `the hub cannot store the connection details: ${refusal}`)
  if (plan.isNameTaken) {
    const message = `the Secret "${asked}" belongs to someone else, and gets no connection details`
    await warn('ConnectionSecretConflict', `${message}: delete it, or refer to another name`)
  }
  for (const target of plan.unserved ?? []) {
    const message = `${target} gets no copy of the Secret "${asked}", because an operator there is expected to write its own`
    await warn('ConnectionSecretAwaited', `${message}; if it should not run there, set ${annotations.targets}`)
  }
  for (const { delivery, pull } of facts.holdings) {
    if (pull?.problem) await warn('ConnectionSecretNotPulled', `${delivery.spec.target}: ${pull.problem}`)
  }
  return plan.awaitsOperator ?? false
}
