/** From a definition's spec to what its instances follow. Reads nothing: the workspace's kinds are given. */
import type { GraphSpec, Resource } from '../../../../apis/kro/definition.js'
import { apiVersionOf } from '../../../../apis/meta.js'
import type { Schema } from '../../../../schemas/schema.js'
import type { Api } from '../../../registry/api.js'
import type { Kind } from '../../../registry/kind.js'
import { structuralSchema } from '../../../registry/structural/index.js'
import { listOf, type Type } from '../../../runtime/cel/types.js'
import type { FieldError } from '../../../runtime/field-errors.js'
import { Faults, GraphError } from '../faults.js'
import { Meter } from '../meter.js'
import { hasExpression } from './expression.js'
import { identifierProblem } from './names.js'
import { compileResource, compileTarget, isList, schemaFor } from './resource.js'
import type { Declared, GraphNode, ObjectType, Surroundings } from './resource.js'
import { specSchemaOf } from './simple-schema.js'
import { compileStatus, type Projection } from './status.js'
import { typeOf } from './types.js'

export interface Graph {
  /** Each after all that it depends on, and otherwise as declared. */
  nodes: GraphNode[]
  /** By id, the length of the longest chain of dependencies. */
  levels: ReadonlyMap<string, number>
  /** Those of its kinds that a syncer can carry. */
  synced: Kind[]
  spec: Schema
  status: Projection
}

/** The graph is of use only if both lists are empty. */
export interface Compilation {
  graph?: Graph
  faults: FieldError[]
  /** The kinds that the workspace lacks, and may yet get. */
  unknown: FieldError[]
}

/** Undefined unless both parts are spelled out. */
export function typeNamedBy({ template, externalRef }: Resource): ObjectType | undefined {
  const { apiVersion, kind } = externalRef ?? template ?? {}
  if (typeof apiVersion !== 'string' || typeof kind !== 'string' || !kind || hasExpression(kind)) return undefined
  return /^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9]+$/.test(apiVersion) ? { apiVersion, kind } : undefined
}

const isDirect = (spec: GraphSpec, { target = spec.target }: Resource) => target?.cluster !== undefined

function declare(spec: GraphSpec, apis: readonly (Api | undefined)[], faults: Faults, unknown: Faults): Declared[] {
  const { group, apiVersion: version, kind } = spec.schema
  const ids = new Set<string>()
  return (spec.resources ?? []).map((resource, i) => {
    const [path, type, api] = [`spec.resources[${i}]`, typeNamedBy(resource), apis[i]]
    const { id, template, externalRef } = resource
    const at = `${path}.${externalRef ? 'externalRef' : 'template'}`
    const problem = identifierProblem(id, ids.has(id))
    ids.add(id)
    if (problem) faults.add(`${path}.id`, problem)
    if (!template === !externalRef) faults.add(path, 'give either a template or an externalRef')
    else if (!type) faults.add(at, 'it needs an apiVersion and a kind, without expressions')
    else if (template && type.kind === kind && type.apiVersion === apiVersionOf(group, version)) {
      faults.add(at, `a ${kind} cannot contain a ${kind}`)
    } else if (!api && !isDirect(spec, resource)) {
      unknown.add(at, `the workspace has no kind ${type.kind} in ${type.apiVersion}`)
    }
    return { resource, path, api, type: type ?? { apiVersion: '', kind: '' } }
  })
}

/** One that is among nodes of which each depends on another. */
function cycleIn(stuck: readonly GraphNode[]): string[] {
  const trail: string[] = []
  for (let node = stuck[0]; node; node = stuck.find(({ id }) => node?.dependencies.includes(id))) {
    if (trail.includes(node.id)) return [...trail.slice(trail.indexOf(node.id)), node.id]
    trail.push(node.id)
  }
  return trail
}

function ordered(declared: readonly GraphNode[], faults: Faults): Pick<Graph, 'nodes' | 'levels'> {
  const [nodes, levels] = [[] as GraphNode[], new Map<string, number>()]
  const isAvailable = ({ id, dependencies }: GraphNode) => !levels.has(id) && dependencies.every((it) => levels.has(it))
  for (let next; (next = declared.find(isAvailable));) {
    levels.set(next.id, Math.max(0, ...next.dependencies.map((id) => (levels.get(id) ?? 0) + 1)))
    nodes.push(next)
  }
  const cycle = cycleIn(declared.filter(({ id }) => !levels.has(id)))
  const first = declared.findIndex(({ id }) => id === cycle[0])
  if (first >= 0) faults.add(`spec.resources[${first}]`, `the resources form a cycle: ${cycle.join(' -> ')}`)
  return { nodes, levels }
}

async function build(spec: GraphSpec, declared: Declared[], faults: Faults): Promise<Graph> {
  const { schema } = spec
  const specSchema = specSchemaOf(schema.spec ?? {}, schema.types ?? {}, faults)
  const instance = { schema: typeOf(structuralSchema({ type: 'object', properties: { spec: specSchema } })) }
  const resources = declared.map((it): [string, Type] => {
    const type = typeOf(schemaFor(it))
    return [it.resource.id, isList(it.resource) ? listOf(type) : type]
  })
  const meter = new Meter()
  const around: Surroundings = {
    faults,
    meter,
    variables: { ...Object.fromEntries(resources), ...instance },
    ids: new Set(resources.map(([id]) => id)),
    isClusterScoped: schema.scope === 'Cluster',
    target: spec.target && (await compileTarget(spec.target, 'spec.target', { faults, meter, variables: instance })),
  }
  const nodes: GraphNode[] = []
  for (const it of declared) nodes.push(await compileResource(it, around, isDirect(spec, it.resource)))
  const status = await compileStatus(schema.status ?? {}, around)
  const synced = declared.flatMap(({ api }) => (api?.kind.sync ? [api.kind] : []))
  return { ...ordered(nodes, faults), synced, spec: specSchema, status }
}

/** `apis` has, for each resource, what the workspace serves under `typeNamedBy` it. */
export async function compileGraph(spec: GraphSpec, apis: readonly (Api | undefined)[]): Promise<Compilation> {
  const [faults, unknown] = [new Faults(), new Faults()]
  const declared = declare(spec, apis, faults, unknown)
  let graph: Graph | undefined
  try {
    if (faults.found.length === 0) graph = await build(spec, declared, faults)
  } catch (error) {
    if (!(error instanceof GraphError)) throw error
    faults.add('spec', error.message)
  }
  return { graph, faults: faults.found, unknown: unknown.found }
}
