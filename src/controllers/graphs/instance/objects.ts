/** Reads and writes the objects of one resource. */
import { askedName, pointAtCanonical } from '../../../../apis/cellplane/connections.js'
import { annotations } from '../../../../apis/cellplane/names.js'
import { overrides as overrideType } from '../../../../apis/cellplane/override.js'
import { labels } from '../../../../apis/kro/names.js'
import type { KubeObject } from '../../../../apis/meta.js'
import { validateStructure } from '../../../registry/structural/index.js'
import { validateLabelSelector } from '../../../registry/validation/metadata.js'
import { clone } from '../../../runtime/json.js'
import { ownerOf } from '../../connections/canonical.js'
import type { Bindings } from '../compile/expression.js'
import { QUERY, type GraphNode, type ObjectType, type Query } from '../compile/resource.js'
import type { Template } from '../compile/template.js'
import { describeFaults, GraphError, Pending } from '../faults.js'
import { withoutOurMarks } from '../marks.js'
import { copyOn, type Copy } from '../sites/copies.js'
import { asVariant, overrideFor, overrideNameOf } from '../sites/fan-out.js'
import { inBatches } from './batches.js'
import { identityOf } from './inventory.js'
import { lookUp } from './lookup.js'
import { labelOf, type Pass, type Place } from './pass.js'
import { removeMembers } from './removal.js'

/** One object of a resource, as its place has it. */
export interface Item extends Place, Pick<Copy, 'object' | 'lack'> {
  bindings: Bindings
  /** The Secret that its template asks for. What the live object asks for, others may have written. */
  asked?: string
}

type Group = [Item, ...Item[]]

function textOf(value: unknown, field: string): string | undefined {
  if (value === undefined || value === null || typeof value === 'string') return value || undefined
  throw new GraphError(`metadata.${field} must be text`)
}

function nameOf(value: unknown): string {
  const name = textOf(value, 'name')
  if (!name) throw new GraphError('metadata.name is empty')
  return name
}

/** Undefined for a cluster-scoped kind. */
async function namespaceFor({ instance }: Pass, { site }: Place, type: ObjectType, given: unknown) {
  if (!(await site.isNamespaced(type))) return undefined
  const namespace = textOf(given, 'namespace') ?? instance.metadata.namespace
  if (!namespace) throw new GraphError(`a ${type.kind} needs a namespace`)
  return namespace
}

/** A name gives one object, or throws Pending. */
export async function readObjects(pass: Pass, id: string, place: Place, type: ObjectType, given: Query) {
  const { site, syncTarget } = place
  const { selector } = given
  const misshapen = selector === undefined ? [] : await validateStructure({ selector }, QUERY)
  const faults = misshapen.length > 0 ? misshapen : validateLabelSelector(selector, 'selector')
  if (faults.length > 0) throw new GraphError(describeFaults(faults))
  const isEverywhere = selector && !given.namespace && !syncTarget
  const namespace = isEverywhere ? undefined : await namespaceFor(pass, place, type, given.namespace)
  const query = { namespace, selector, name: selector ? undefined : nameOf(given.name) }
  const objects = await (syncTarget ? lookUp(pass, id, syncTarget, type, query) : site.read(type, query))
  for (const object of objects) pass.redactor.note(object)
  if (selector || objects.length > 0) return objects
  throw new Pending(`${type.kind} ${query.name} does not exist${syncTarget ? ` on ${syncTarget}` : ''}`)
}

export async function readExternal(pass: Pass, node: GraphNode, query: Template<Query>, bindings: Bindings) {
  const given = await query.render(bindings)
  const place = await pass.placeOf(await node.target?.render(bindings), textOf(given.namespace, 'namespace'))
  const objects = await readObjects(pass, node.id, place, node.type, given)
  return objects.map((object): Item => ({ ...place, object, bindings }))
}

async function render(pass: Pass, node: GraphNode, template: Template<KubeObject>, bindings: Bindings): Promise<Item> {
  const object = clone(await template.render(bindings))
  const { metadata } = object
  const place = await pass.placeOf(await node.target?.render(bindings), textOf(metadata.namespace, 'namespace'))
  metadata.labels &&= withoutOurMarks(metadata.labels)
  metadata.annotations &&= withoutOurMarks(metadata.annotations)
  metadata.name = nameOf(metadata.name)
  metadata.namespace = await namespaceFor(pass, place, node.type, metadata.namespace)
  const kind = place.site === pass.hub ? (await pass.hub.apiOf(node.type)).kind : undefined
  if (kind?.custom && kind.namespaced) pointAtCanonical(object, ownerOf(kind, metadata))
  return { ...place, object, bindings, asked: askedName(object) }
}

/** Those that are one object on the hub, each for a target of its own, come together. */
function grouped(items: readonly Item[]): Group[] {
  const groups = new Map<string, Group>()
  for (const item of items) {
    const { object, site, syncTarget } = item
    const identity = identityOf({ ...object, ...object.metadata, ...site.mark })
    const group = groups.get(identity)
    if (!group) groups.set(identity, [item])
    else if (syncTarget && group.every((it) => it.syncTarget !== syncTarget)) group.push(item)
    else throw new GraphError(`${labelOf(object)} is rendered twice${syncTarget ? ` for ${syncTarget}` : ''}`)
  }
  return [...groups.values()]
}

function planGroup(group: Group, collection: Record<string, string>) {
  const [{ site, object: first }] = group
  const variants = group.flatMap(({ object, syncTarget }) => (syncTarget ? [{ object, target: syncTarget }] : []))
  const pins = variants.length > 0 && { [annotations.targets]: variants.map(({ target }) => target).join() }
  const { metadata } = first
  const marked = {
    ...metadata,
    labels: { ...metadata.labels, ...collection },
    annotations: { ...metadata.annotations, ...pins },
  }
  return { group, site, object: { ...first, metadata: marked }, override: overrideFor(variants) }
}

/** It cannot wait for pruning, which waits for the delivery that it would spoil. */
async function dropOverride(pass: Pass, object: KubeObject): Promise<void> {
  const stale = pass.inventory.find({
    ...overrideType,
    namespace: object.metadata.namespace,
    name: overrideNameOf(object),
  })
  if (stale) await removeMembers(pass, [stale])
}

/** Gives an item for each of `rounds`, in their order. */
export async function writeObjects(pass: Pass, node: GraphNode, template: Template<KubeObject>, rounds: Bindings[]) {
  const { id } = node
  const items: Item[] = []
  for (const bindings of rounds) items.push(await render(pass, node, template, bindings))
  const plans = grouped(items).map((group, i, all) =>
    planGroup(group, node.isList ? { [labels.index]: String(i), [labels.size]: String(all.length) } : {}),
  )
  const overrides = plans.flatMap(({ site, override }) =>
    override ? [{ site, object: override, outlasts: true }] : [],
  )
  await pass.enrol(id, [...overrides, ...plans])
  await inBatches(overrides, ({ site, object }) => pass.write(id, site, object))

  const seen = new Map<Item, Copy>()
  await inBatches(plans, async ({ group, site, object, override }) => {
    const applied = await pass.write(id, site, object)
    if (site === pass.hub && !override) await dropOverride(pass, object)
    for (const item of group) {
      const { syncTarget } = item
      const copy = syncTarget
        ? await copyOn(pass.reach, syncTarget, await pass.hub.apiOf(node.type), applied)
        : { object: applied }
      seen.set(item, { ...copy, object: asVariant(copy.object, group[0].object, item.object) as KubeObject })
    }
  })
  return items.map((item): Item => ({ ...item, ...seen.get(item) }))
}
