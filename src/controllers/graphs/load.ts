/** Compiles definitions against a workspace's kinds. */
import type { GraphDefinition, GraphSpec } from '../../../apis/kro/definition.js'
import type { Api } from '../../registry/api.js'
import type { AuthorClient } from '../../registry/author-client.js'
import { isReservedGroup, validateApi } from '../../registry/kinds/apiextensions/validation.js'
import { invalid, type FieldError } from '../../runtime/field-errors.js'
import { dnsSubdomainProblems } from '../../runtime/names.js'
import { compileGraph, typeNamedBy, type Compilation } from './compile/graph.js'
import { crdOf } from './crd.js'

type Finder = Pick<AuthorClient, 'find'>

/** Lasts for as long as the store keeps the definition decoded. */
const compiled = new WeakMap<GraphSpec, { apis: (Api | undefined)[]; result: Promise<Compilation> }>()

/** Compiles again only if one of the kinds has changed. */
export async function loadGraph(finder: Finder, spec: GraphSpec): Promise<Compilation> {
  const apis: (Api | undefined)[] = []
  for (const type of (spec.resources ?? []).map(typeNamedBy)) apis.push(type && (await finder.find(type)))
  const known = compiled.get(spec)
  if (known?.apis.every((api, i) => api === apis[i])) return known.result
  const result = compileGraph(spec, apis)
  compiled.set(spec, { apis, result })
  return result
}

/** From a place in the CustomResourceDefinition to the one in the definition that it was made from. */
function inDefinition({ field, ...fault }: FieldError): FieldError {
  const within = field.replace(/^spec\.(validation\.|versions\[0\]\.(schema\.)?|names\.)?(openAPIV3Schema\.?)?/, '')
  return { ...fault, field: `spec.schema.${within.replace(/properties\[([^\]]*)\]/g, '$1')}` }
}

/** Also checks the kind that the definition would make. */
export async function checkDefinition(finder: Finder, definition: GraphDefinition): Promise<Compilation> {
  const result = await loadGraph(finder, definition.spec)
  if (!result.graph || result.faults.length > 0) return result
  const { group } = definition.spec.schema
  const problem = isReservedGroup(group)
    ? 'it must be a domain that the hub does not use'
    : dnsSubdomainProblems(group)[0]
  const ofKind = (await validateApi(crdOf(definition, result.graph).spec)).map(inDefinition)
  return { ...result, faults: [...(problem ? [invalid('spec.schema.group', group, problem)] : []), ...ofKind] }
}
