/** One resource of a definition. */
import { target as targetField, type Detail, type Resource, type Target } from '../../../../apis/kro/definition.js'
import { labelSelector } from '../../../../apis/fields.js'
import { isReservedKey } from '../../../../apis/kro/names.js'
import type { KubeObject, LabelSelector } from '../../../../apis/meta.js'
import { objectMetaSchema } from '../../../../schemas/index.js'
import type { Schema } from '../../../../schemas/schema.js'
import type { Api } from '../../../registry/api.js'
import { paramOf, unwrapped, type Type } from '../../../runtime/cel/types.js'
import { isObject, valueAt } from '../../../runtime/json.js'
import { compileStandalone, hasExpression, usesOf, type Expression, type Setting } from './expression.js'
import { identifierProblem } from './names.js'
import { compileTemplate, type Template } from './template.js'
import { ANYTHING, typeOf } from './types.js'

export type ObjectType = Pick<KubeObject, 'apiVersion' | 'kind'>

export interface Query {
  namespace?: string
  name?: string
  selector?: LabelSelector
}

/** What is known of a resource before any expression is compiled. */
export interface Declared {
  resource: Resource
  path: string
  type: ObjectType
  /** Unset for a kind that only the resource's own cluster has. */
  api?: Api
}

export interface GraphNode {
  id: string
  type: ObjectType
  schema: Schema
  /** One of these two is set. */
  template?: Template<KubeObject>
  query?: Template<Query>
  isList: boolean
  iterators: { name: string; list: Expression }[]
  includeWhen: Expression[]
  readyWhen: Expression[]
  target?: Template<Target>
  details?: Template<{ connectionDetails: Detail[]; writeConnectionSecretToRef?: { name: string } }>
  dependencies: string[]
}

export interface Surroundings extends Setting {
  ids: ReadonlySet<string>
  isClusterScoped: boolean
  /** The definition's. */
  target?: Template<Target>
}

const TEXT: Schema = { type: 'string' }
export const QUERY: Schema = { properties: { name: TEXT, namespace: TEXT, selector: labelSelector('').schema } }

export const schemaFor = ({ api }: Declared): Schema =>
  api?.version.schema() ?? { ...ANYTHING, type: 'object', properties: { metadata: objectMetaSchema() } }

export const isList = ({ forEach = [], externalRef }: Resource): boolean =>
  forEach.length > 0 || externalRef?.metadata.selector !== undefined

/** A syncer can be told where to put an object only within a namespace. */
export const canBePinned = (api: Api | undefined): boolean => Boolean(api?.kind.sync && api.kind.namespaced)

export function compileTarget(target: Target, path: string, setting: Setting): Promise<Template<Target>> {
  if (Object.keys(target).length > 1)
    setting.faults.add(path, 'give only one of syncTarget, location, cells and cluster')
  if (isObject(target.cluster) && !target.cluster.kubeconfigSecretName) {
    setting.faults.add(`${path}.cluster.kubeconfigSecretName`, 'the name of a Secret is required')
  }
  return compileTemplate(target, targetField.schema, path, setting)
}

function checkMetadata({ resource, path, api }: Declared, { faults, isClusterScoped }: Surroundings): void {
  const { template, externalRef, forEach = [] } = resource
  const metadata = externalRef?.metadata ?? template?.metadata
  const at = `${path}.${externalRef ? 'externalRef' : 'template'}.metadata`
  if (!isObject(metadata)) return faults.add(at, 'a template needs a metadata map')
  const { name, namespace, selector } = metadata
  if (externalRef && !name === !selector) faults.add(at, 'give either a name or a selector')
  if (template && !name) faults.add(`${at}.name`, 'a template needs a name')
  if (externalRef && forEach.length > 0) faults.add(`${path}.forEach`, 'an externalRef cannot have forEach')
  if (api && !api.kind.namespaced && namespace) faults.add(`${at}.namespace`, `a ${api.kind.kind} is in no namespace`)
  if (api?.kind.namespaced && isClusterScoped && !namespace && !selector) {
    faults.add(`${at}.namespace`, 'it is required, because a cluster-scoped instance has none to give')
  }
  for (const field of ['labels', 'annotations']) {
    const marks = valueAt(metadata, [field])
    const reserved = Object.keys(isObject(marks) ? marks : {}).find(isReservedKey)
    if (reserved) faults.add(`${at}.${field}.${reserved}`, 'the hub sets the keys of kro.run')
  }
}

async function compileIterators({ resource, path }: Declared, around: Surroundings) {
  const iterators: GraphNode['iterators'] = []
  for (const [i, entry] of (resource.forEach ?? []).entries()) {
    const at = `${path}.forEach[${i}]`
    const [name = '', ...others] = Object.keys(entry)
    const isTaken = around.ids.has(name) || iterators.some((it) => it.name === name)
    const problem = others.length > 0 ? 'an entry has exactly one key' : identifierProblem(name, isTaken)
    if (problem) around.faults.add(at, problem)
    iterators.push({ name, list: await compileStandalone(entry[name], `${at}.${name}`, around, 'list') })
  }
  return iterators
}

async function compileTests(texts: string[] = [], path: string, setting: Setting): Promise<Expression[]> {
  const tests: Expression[] = []
  for (const [i, text] of texts.entries()) tests.push(await compileStandalone(text, `${path}[${i}]`, setting, 'bool'))
  return tests
}

function checkTemplate({ type, template, target, iterators }: GraphNode, path: string, { faults }: Setting): void {
  const under = (...fields: string[]) =>
    template?.expressions.filter((it) => fields.some((field) => it.path.startsWith(`${path}.template.${field}`))) ?? []
  const identifying = usesOf([...under('metadata.name'), ...(target?.expressions ?? [])])
  for (const [i, { name }] of iterators.entries()) {
    if (identifying.has(name) || faults.found.length > 0) continue
    faults.add(`${path}.forEach[${i}]`, `"${name}" must appear in metadata.name, metadata.namespace or the target`)
  }
  const [stray] = type.kind === 'CustomResourceDefinition' ? under('spec') : []
  if (stray) faults.add(stray.path, 'a CustomResourceDefinition may have expressions only under metadata')
}

async function compileDetails({ resource, path }: Declared, setting: Setting): Promise<GraphNode['details']> {
  const { connectionDetails = [], writeConnectionSecretToRef } = resource
  for (const [i, { apiVersion, kind, name }] of connectionDetails.entries()) {
    const isWhole = apiVersion && kind && name && !hasExpression(apiVersion + kind)
    if (isWhole || !(apiVersion || kind || name)) continue
    setting.faults.add(
      `${path}.connectionDetails[${i}]`,
      'another object needs a literal apiVersion and kind, and a name',
    )
  }
  if (connectionDetails.length > 0) {
    return compileTemplate({ connectionDetails, writeConnectionSecretToRef }, ANYTHING, path, setting)
  }
  return (
    writeConnectionSecretToRef && setting.faults.add(`${path}.writeConnectionSecretToRef`, 'it needs connectionDetails')
  )
}

async function targetOf(
  { resource, path, api }: Declared,
  setting: Setting,
  inherited: Surroundings['target'],
  isDirect: boolean,
) {
  const { target } = resource
  if (!target) return isDirect || canBePinned(api) ? inherited : undefined
  if (Object.keys(target).length > 0 && !isDirect && api && !canBePinned(api)) {
    const why = api.kind.sync ? 'is in no namespace' : 'is in no export'
    setting.faults.add(`${path}.target`, `a ${api.kind.kind} ${why}, so no syncer can be chosen for it`)
  }
  return compileTarget(target, `${path}.target`, setting)
}

/** `isDirect`: the hub itself talks to the resource's cluster. */
export async function compileResource(declared: Declared, around: Surroundings, isDirect: boolean): Promise<GraphNode> {
  const { resource, path, type } = declared
  const { id, template, externalRef } = resource
  const schema = schemaFor(declared)
  checkMetadata(declared, around)
  const iterators = await compileIterators(declared, around)
  const items = iterators.map(({ name, list }): [string, Type] => [name, paramOf(unwrapped(list.type))])
  const inLoop = { ...around, variables: { ...around.variables, ...Object.fromEntries(items) } }
  const itself = iterators.length > 0 ? { each: typeOf(schema) } : { [id]: around.variables[id] as Type }

  const node: GraphNode = {
    id,
    type,
    schema,
    iterators,
    isList: isList(resource),
    template:
      template && (await compileTemplate(template, schema, `${path}.template`, { ...inLoop, dialect: 'template' })),
    query: externalRef && (await compileTemplate(externalRef.metadata, QUERY, `${path}.externalRef.metadata`, around)),
    includeWhen: await compileTests(resource.includeWhen, `${path}.includeWhen`, around),
    readyWhen: await compileTests(resource.readyWhen, `${path}.readyWhen`, { ...around, variables: itself }),
    target: await targetOf(declared, inLoop, around.target, isDirect),
    details: await compileDetails(declared, inLoop),
    dependencies: [],
  }
  checkTemplate(node, path, around)
  const early = [node.template, node.query, node.target].flatMap((part) => part?.expressions ?? [])
  const used = usesOf([...early, ...node.includeWhen, ...iterators.map(({ list }) => list)])
  // Details are gathered once the resource exists, so they may name it.
  for (const name of usesOf(node.details?.expressions ?? [])) if (name !== id) used.add(name)
  return { ...node, dependencies: [...around.ids].filter((other) => used.has(other)) }
}
