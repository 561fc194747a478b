/** The operations on a resource. kubectl reads from them which kind a path serves, and which options and patches. */
import type { JsonObject } from '../../runtime/json.js'
import { pathOf, type GroupVersionKind, type ServedResource, type ServedVersion } from '../served-resources.js'
import type { Definitions, Dialect } from './definitions.js'

type Parameters = Record<string, 'string' | 'integer' | 'boolean'>

interface Verb {
  method: string
  action: string
  /** The first word of the operation's id. */
  word: string
  query: Parameters
  takes?: 'object' | 'patch' | 'options'
  gives: 'object' | 'list' | 'status'
}

/** One path, with the definitions that its operations take and give. */
interface Endpoint {
  path: string
  verbs: readonly string[]
  /** The operations' ids, without their first word. */
  title: string
  gvk: GroupVersionKind
  object: string
  list?: string
  custom?: boolean
}

const SELECT: Parameters = {
  continue: 'string',
  fieldSelector: 'string',
  labelSelector: 'string',
  limit: 'integer',
  resourceVersion: 'string',
  resourceVersionMatch: 'string',
  timeoutSeconds: 'integer',
}
const WATCH: Parameters = { allowWatchBookmarks: 'boolean', sendInitialEvents: 'boolean', watch: 'boolean' }
const WRITE: Parameters = { dryRun: 'string', fieldManager: 'string', fieldValidation: 'string' }
const DELETE: Parameters = {
  dryRun: 'string',
  gracePeriodSeconds: 'integer',
  orphanDependents: 'boolean',
  propagationPolicy: 'string',
}

const COLLECTION_VERBS: Record<string, Verb> = {
  list: { method: 'get', action: 'list', word: 'list', query: { ...SELECT, ...WATCH }, gives: 'list' },
  create: { method: 'post', action: 'post', word: 'create', query: WRITE, takes: 'object', gives: 'object' },
  deletecollection: {
    method: 'delete',
    action: 'deletecollection',
    word: 'deleteCollection',
    query: { ...SELECT, ...DELETE },
    takes: 'options',
    gives: 'status',
  },
}
const OBJECT_VERBS: Record<string, Verb> = {
  get: { method: 'get', action: 'get', word: 'read', query: {}, gives: 'object' },
  update: { method: 'put', action: 'put', word: 'replace', query: WRITE, takes: 'object', gives: 'object' },
  patch: {
    method: 'patch',
    action: 'patch',
    word: 'patch',
    query: { ...WRITE, force: 'boolean' },
    takes: 'patch',
    gives: 'object',
  },
  delete: { method: 'delete', action: 'delete', word: 'delete', query: DELETE, takes: 'options', gives: 'status' },
}
const PATCH_TYPES = ['application/apply-patch+yaml', 'application/json-patch+json', 'application/merge-patch+json']
const STRATEGIC_PATCH = 'application/strategic-merge-patch+json'

const camelCase = (text: string): string => text.replace(/(?:^|[.-]+)(.)/g, (_, letter: string) => letter.toUpperCase())

function endpointsOf(served: ServedVersion, resource: ServedResource, definitions: Definitions): Endpoint[] {
  const { kind, verbs, subresources } = resource
  const gvk = { group: served.group, version: served.version, kind: kind.kind }
  const object = definitions.addKind(gvk, resource.version.schema())
  const list = definitions.addList({ ...gvk, kind: kind.listKind ?? `${kind.kind}List` }, object)
  const prefix = camelCase(`${served.group.replace(/\.k8s\.io$/, '') || 'core'}.${served.version}`)
  const title = `${prefix}${kind.namespaced ? 'Namespaced' : ''}${kind.kind}`
  const path = `/${pathOf(served)}${kind.namespaced ? '/namespaces/{namespace}' : ''}/${kind.plural}`
  const common = { gvk, object, verbs, title, custom: kind.custom }
  const everywhere = { path: `/${pathOf(served)}/${kind.plural}`, title: `${prefix}${kind.kind}ForAllNamespaces` }
  return [
    ...(kind.namespaced ? [{ ...common, ...everywhere, list, verbs: ['list'] }] : []),
    { ...common, path, list },
    { ...common, path: `${path}/{name}` },
    ...subresources.map(({ name, verbs, otherKind }) => ({
      ...common,
      ...(otherKind && { gvk: otherKind, object: definitions.addKind(otherKind) }),
      path: `${path}/{name}/${name}`,
      title: title + camelCase(name),
      verbs,
    })),
  ]
}

/** How each dialect writes a parameter, a request's body and a response's. */
const dialects = {
  v2: {
    typed: (type: string) => ({ type }),
    request: (types: string[], schema: JsonObject, required: boolean, parameters: JsonObject[]) => ({
      consumes: types,
      parameters: [{ name: 'body', in: 'body', required, schema }, ...parameters],
    }),
    response: (schema: JsonObject) => ({ schema }),
  },
  v3: {
    typed: (type: string) => ({ schema: { type } }),
    request: (types: string[], schema: JsonObject, required: boolean) => ({
      requestBody: { content: Object.fromEntries(types.map((type) => [type, { schema }])), required },
    }),
    response: (schema: JsonObject) => ({ content: { 'application/json': { schema } } }),
  },
}

function operation(endpoint: Endpoint, verb: Verb, definitions: Definitions, dialect: Dialect): JsonObject {
  const { typed, request, response } = dialects[dialect]
  const core = (kind: string) => definitions.reference(definitions.addKind({ group: '', version: 'v1', kind }))
  const object = definitions.reference(endpoint.object)
  const takes = { object, patch: { type: 'object' }, options: core('DeleteOptions') }
  const gives = { object, list: definitions.reference(endpoint.list ?? ''), status: core('Status') }
  const types = verb.takes === 'patch' ? [...PATCH_TYPES, ...(endpoint.custom ? [] : [STRATEGIC_PATCH])] : ['*/*']
  const parameters = Object.entries(verb.query).map(([name, type]) => ({ name, in: 'query', ...typed(type) }))
  return {
    operationId: verb.word + endpoint.title,
    parameters,
    ...(verb.takes && request(types, takes[verb.takes], verb.takes !== 'options', parameters)),
    responses: { [verb.method === 'post' ? 201 : 200]: { description: 'OK', ...response(gives[verb.gives]) } },
    'x-kubernetes-action': verb.action,
    'x-kubernetes-group-version-kind': endpoint.gvk,
  }
}

function pathItem(endpoint: Endpoint, definitions: Definitions, dialect: Dialect): JsonObject {
  const parameters = [...endpoint.path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    ...dialects[dialect].typed('string'),
  }))
  const item: JsonObject = { parameters }
  for (const [name, verb] of Object.entries(endpoint.list ? COLLECTION_VERBS : OBJECT_VERBS)) {
    if (endpoint.verbs.includes(name)) item[verb.method] = operation(endpoint, verb, definitions, dialect)
  }
  return item
}

/** The `paths` of a document. Whatever they refer to is added to the definitions. */
export function pathsOf(versions: readonly ServedVersion[], definitions: Definitions, dialect: Dialect): JsonObject {
  const endpoints = versions.flatMap((served) =>
    served.resources.flatMap((one) => endpointsOf(served, one, definitions)),
  )
  return Object.fromEntries(endpoints.map((endpoint) => [endpoint.path, pathItem(endpoint, definitions, dialect)]))
}
