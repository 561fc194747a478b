/** Makes the kind of one definition, and hands its graph to the instances. */
import type { GraphDefinition } from '../../../apis/kro/definition.js'
import { annotations, APPLY_MANAGER, labels } from '../../../apis/kro/names.js'
import { timestamp, type Condition } from '../../../apis/meta.js'
import { storageApi } from '../../registry/api.js'
import { AuthorClient } from '../../registry/author-client.js'
import { AUTHOR_ANNOTATION, authorOf } from '../../registry/authorship.js'
import { crdKind, type Crd } from '../../registry/kinds/apiextensions/index.js'
import { acceptedGraphKind, graphDefinitionKind } from '../../registry/kinds/graphs/index.js'
import { condition, findCondition, isTrue, withConditions } from '../../runtime/conditions.js'
import { excerpt } from '../../runtime/excerpt.js'
import type { Graph } from './compile/graph.js'
import { breakingChanges, crdNameOf, crdOf } from './crd.js'
import { describeFaults, GraphError, isExpected, isTransient } from './faults.js'
import { checkDefinition } from './load.js'
import { asLabel } from './marks.js'
import { Meter } from './meter.js'
import { openCluster, secretOf } from './sites/direct.js'
import type { Reach, Workplace } from './sites/site.js'

function checkReplaceable(old: Crd, { metadata }: GraphDefinition, graph: Graph): void {
  const name = `the CustomResourceDefinition ${old.metadata.name}`
  const owner = old.metadata.labels?.[labels.definitionName]
  if (owner !== asLabel(metadata.name)) {
    throw new GraphError(`${name} belongs to ${owner ? `the definition ${owner}` : 'no definition'}`)
  }
  if (old.metadata.deletionTimestamp) throw new GraphError(`${name} is being deleted`)
  const before = old.spec.versions?.[0]?.schema?.openAPIV3Schema?.properties?.spec
  const breaking = before ? breakingChanges(before, graph.spec) : []
  if (breaking.length === 0 || metadata.annotations?.[annotations.allowBreakingChanges] === 'true') return
  const advice = `the annotation ${annotations.allowBreakingChanges}: "true" permits them`
  throw new GraphError(`breaking changes detected: ${breaking.join(', ')}; ${advice}`)
}

async function serve({ client, cluster, author }: Reach, definition: GraphDefinition, graph: Graph): Promise<void> {
  const address = { cluster, namespace: '', name: crdNameOf(definition.spec) }
  const old = await client.get(crdKind, address)
  if (old) checkReplaceable(old, definition, graph)
  const { status } = await author.apply<Crd>(storageApi(crdKind), crdOf(definition, graph))
  const names = findCondition(status.conditions, 'NamesAccepted')
  if (names?.status !== 'True') throw new GraphError(names?.message ?? 'the kind is not established yet')

  const { apiVersion, kind, metadata, spec } = definition
  const { name, uid, generation } = metadata
  const kept = {
    name,
    uid,
    generation,
    annotations: { [AUTHOR_ANNOTATION]: metadata.annotations?.[AUTHOR_ANNOTATION] ?? '' },
  }
  const accepted = { apiVersion, kind, metadata: kept, spec }
  if (await client.change(acceptedGraphKind, address, (record) => (record.spec = accepted))) return
  await client.create(acceptedGraphKind, cluster, { metadata: { name: address.name }, spec: accepted })
}

/** A cluster that no expression chooses must answer, and serve its resources' kinds. */
async function probe(reach: Reach, graph: Graph): Promise<void> {
  for (const { target, type } of graph.nodes) {
    if (!target || target.expressions.length > 0) continue
    const { cluster } = await target.render({ values: {}, meter: new Meter() })
    if (cluster) await (await openCluster(reach, secretOf(cluster))).isNamespaced(type)
  }
}

interface Verdict {
  conditions: Condition[]
  graph?: Graph
  mayMend: boolean
}

async function judge(reach: Reach, definition: GraphDefinition): Promise<Verdict> {
  const { graph, faults, unknown } = await checkDefinition(reach.author, definition)
  if (!graph || faults.length + unknown.length > 0) {
    const why = excerpt(describeFaults([...faults, ...unknown]))
    const conditions = [
      condition('GraphAccepted', false, 'InvalidResourceGraph', why),
      condition('GraphRevisionsResolved', false, 'Failed', why),
    ]
    return { conditions, mayMend: false }
  }
  const conditions = [condition('GraphAccepted', true, 'Valid'), condition('GraphRevisionsResolved', true, 'Resolved')]
  const verdict = { graph, conditions, mayMend: false }
  const steps = [
    ['KindReady', 'Ready', 'Failed', () => serve(reach, definition, graph)],
    ['ControllerReady', 'Running', 'FailedToStart', () => probe(reach, graph)],
  ] as const
  for (const [type, good, bad, step] of steps) {
    try {
      await step()
      conditions.push(condition(type, true, good))
    } catch (error) {
      if (!isExpected(error)) throw error
      conditions.push(condition(type, false, bad, excerpt(error.message)))
      verdict.mayMend ||= isTransient(error)
    }
  }
  return verdict
}

function statusOf({ metadata, status }: GraphDefinition, { graph, conditions }: Verdict): GraphDefinition['status'] {
  const failed = conditions.find((it) => it.status !== 'True')
  const all = [...conditions, failed ? { ...failed, type: 'Ready' } : condition('Ready', true, 'Ready')]
  const observed = all.map((it) => ({ ...it, observedGeneration: metadata.generation }))
  const issued = graph &&
    isTrue(conditions, 'KindReady') && {
      lastIssuedRevision: metadata.generation,
      topologicalOrder: graph.nodes.map(({ id }) => id),
      resources: graph.nodes
        .filter(({ dependencies }) => dependencies.length > 0)
        .map(({ id, dependencies }) => ({ id, dependencies: dependencies.map((id) => ({ id })) })),
    }
  return {
    ...status,
    ...issued,
    state: failed ? 'Inactive' : 'Active',
    conditions: withConditions(status?.conditions, observed, timestamp()),
  }
}

/** Whether to try again after a while. The kind and its instances outlast their definition. */
export async function reconcileDefinition(workplace: Workplace, name: string): Promise<boolean> {
  const { client, cluster, attention } = workplace
  const address = { cluster, namespace: '', name }
  const definition = await client.get(graphDefinitionKind, address)
  for (const { metadata, spec } of await client.list(acceptedGraphKind, { cluster })) {
    const isLeftOver = spec.metadata.name === name && spec.metadata.uid !== definition?.metadata.uid
    if (isLeftOver) await client.delete(acceptedGraphKind, { ...address, name: metadata.name })
  }
  if (!definition || definition.metadata.deletionTimestamp) return false

  attention.watchRules(cluster)
  const author = new AuthorClient(client.registry, cluster, authorOf(definition), APPLY_MANAGER)
  const verdict = await judge({ ...workplace, author }, definition)
  await client.setStatus(graphDefinitionKind, address, ({ status }) => statusOf({ ...definition, status }, verdict))
  return verdict.mayMend
}
