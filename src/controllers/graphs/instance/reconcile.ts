import type { GraphDefinition } from '../../../../apis/kro/definition.js'
import { annotations, APPLY_MANAGER, INSTANCE_FINALIZER, labels } from '../../../../apis/kro/names.js'
import type { Holdings, InstanceKey } from '../../../../apis/kro/records.js'
import type { KubeObject } from '../../../../apis/meta.js'
import { storageApi } from '../../../registry/api.js'
import { AuthorClient } from '../../../registry/author-client.js'
import type { User } from '../../../registry/authority.js'
import { authorOf, jointly } from '../../../registry/authorship.js'
import type { Kind } from '../../../registry/kind.js'
import { resourceNamed } from '../../../registry/kinds/apiextensions/definition.js'
import { acceptedGraphKind, graphInventoryKind } from '../../../registry/kinds/graphs/index.js'
import { addressOf } from '../../../registry/local-client.js'
import { hasReason } from '../../../runtime/errors.js'
import { excerpt } from '../../../runtime/excerpt.js'
import { clone } from '../../../runtime/json.js'
import { warnAbout } from '../../events.js'
import { describeFaults } from '../faults.js'
import { loadGraph } from '../load.js'
import { definitionLabels, setIdOf } from '../marks.js'
import type { Reach, Workplace } from '../sites/site.js'
import { converge } from './converge.js'
import { Inventory, inventoryAddress } from './inventory.js'
import { Pass } from './pass.js'
import { pauseNotice, staysPaused } from './pause.js'
import { removeMembers } from './removal.js'
import { deleting, statusAfter, unready, unresolved, type Report } from './status.js'

interface Subject extends Workplace {
  kind: Kind
  instance: KubeObject
}

const reachOf = (workplace: Workplace, user: User, isPaused: boolean): Reach => ({
  ...workplace,
  isPaused,
  author: new AuthorClient(workplace.client.registry, workplace.cluster, user, APPLY_MANAGER),
})

async function publish({ client, cluster, kind, instance }: Subject, report: Report): Promise<void> {
  const { uid, generation } = instance.metadata
  const write = (what: Report) =>
    client.setStatus(kind, addressOf(cluster, instance), ({ metadata, status }) =>
      metadata.uid === uid ? clone(statusAfter(status, what, generation)) : status,
    )
  try {
    await write(report)
  } catch (error) {
    if (!hasReason(error, 'Invalid', 'BadRequest', 'RequestEntityTooLarge')) throw error
    const places = error.details?.causes?.map(({ field }) => field).join(', ')
    const why = places ? `the values of ${places} do not fit` : error.reason
    await write({
      ...unready('ERROR', 'NotReady', excerpt(`the declared status cannot be stored: ${why}`)),
      fields: {},
    })
  }
}

/** What is deleted is the instance's own, so the definition's author has no say in it. */
async function finalize(subject: Subject, holdings: Holdings | undefined): Promise<boolean> {
  const { client, cluster, kind, instance } = subject
  if (!instance.metadata.finalizers?.includes(INSTANCE_FINALIZER)) return false
  const inventory = holdings && new Inventory(client, holdings)
  const reach = reachOf(subject, authorOf(instance), inventory ? await staysPaused(instance, inventory) : false)
  const holdup = inventory && (await removeMembers({ reach, instance, inventory }, inventory.members))
  if (holdup) await publish(subject, deleting(excerpt(pauseNotice(inventory, holdup.message) ?? holdup.message)))
  else await client.removeFinalizer(kind, addressOf(cluster, instance), INSTANCE_FINALIZER)
  return holdup?.mayMend ?? false
}

/** Undefined if the instance has gone, or begun to, in the meantime. */
async function adopt({ client, cluster, kind, instance }: Subject, definition: GraphDefinition) {
  const isStill = ({ metadata }: KubeObject) => metadata.uid === instance.metadata.uid && !metadata.deletionTimestamp
  const adopted = await client.change(kind, addressOf(cluster, instance), (object) => {
    if (!isStill(object)) return
    const { metadata } = object
    metadata.finalizers = [...new Set([...(metadata.finalizers ?? []), INSTANCE_FINALIZER])]
    metadata.labels = { ...metadata.labels, ...definitionLabels(definition), [labels.setId]: setIdOf(object) }
  })
  return adopted && isStill(adopted) ? adopted : undefined
}

async function tend(subject: Subject, definition: GraphDefinition, holdings: Holdings): Promise<boolean> {
  const { client, cluster, kind, instance } = subject
  if (/^(suspended|disabled)$/i.test(instance.metadata.annotations?.[annotations.reconcile] ?? '')) {
    const why = `the annotation ${annotations.reconcile} suspends it`
    await publish(subject, unready('IN_PROGRESS', 'ReconciliationSuspended', why))
    return false
  }
  const inventory = new Inventory(client, holdings)
  const author = jointly(authorOf(instance), authorOf(definition))
  const reach = reachOf(subject, author, await staysPaused(instance, inventory))
  const { graph, faults, unknown } = await loadGraph(reach.author, definition.spec)
  if (!graph || faults.length + unknown.length > 0) {
    await publish(subject, unresolved(excerpt(describeFaults([...faults, ...unknown]))))
    return false
  }
  const pass = new Pass(reach, instance, graph, inventory)
  const { report, mayMend, problem } = await converge(pass, storageApi(kind).version.schema())
  await publish(subject, report)
  // Conditions of the definition's own may not say what is wrong.
  if (problem && graph.status.conditions) {
    await warnAbout(client, cluster, instance, { ...problem, occasion: '' })
  }
  return mayMend
}

/** Whether to try again after a while. */
export async function reconcileInstance(workplace: Workplace, key: InstanceKey): Promise<boolean> {
  const { client, attention } = workplace
  const [cluster, resource, namespace, name] = key
  const { group, plural } = resourceNamed(resource)
  const kind = await client.registry.catalog.findKind(cluster, group, plural)
  const address = { cluster, namespace, name }
  let holdings = (await client.get(graphInventoryKind, inventoryAddress(key)))?.spec
  if (holdings) attention.watch({ group, plural }, address)
  const found = kind && (await client.get(kind, address))
  if (holdings && holdings.uid !== found?.metadata.uid) {
    // Its instance is gone. If somebody removed the finalizer by hand, that was to let the objects be.
    await client.delete(graphInventoryKind, inventoryAddress(key))
    holdings = undefined
  }
  if (!kind || !found) return false

  attention.watchRules(cluster)
  const subject = { ...workplace, kind, instance: found }
  if (found.metadata.deletionTimestamp) return finalize(subject, holdings)
  const definition = (await client.get(acceptedGraphKind, { cluster, namespace: '', name: resource }))?.spec
  if (!definition) {
    if (holdings)
      await publish(subject, unresolved('the ResourceGraphDefinition is gone, so the resources stay as they are'))
    return false
  }
  if (!holdings) {
    holdings = { instance: key, uid: found.metadata.uid ?? '', members: [], choices: {} }
    await client.create(graphInventoryKind, cluster, { metadata: { name: inventoryAddress(key).name }, spec: holdings })
  }
  const instance = await adopt(subject, definition)
  return instance ? tend({ ...subject, instance }, definition, holdings) : false
}
