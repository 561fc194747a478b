/** Takes a manifest through the write pipeline as a dry run, with the caller's rights. */
import type { ObjectPlan } from '../../../apis/cellplane/plan.js'
import type { KubeObject } from '../../../apis/meta.js'
import { findApi, subjectOf, type Api } from '../../registry/api.js'
import type { User } from '../../registry/authority.js'
import { create } from '../../registry/creating.js'
import type { Kind } from '../../registry/kind.js'
import { patch } from '../../registry/patching.js'
import { readStored, type ObjectRequest, type Registry } from '../../registry/registry.js'
import { errors } from '../../runtime/errors.js'
import { valueAt } from '../../runtime/json.js'
import { pathSegmentProblems } from '../../runtime/names.js'
import { kindNamedBy } from './selected.js'

export interface Manifest {
  body: unknown
  identity: Pick<ObjectPlan, 'apiVersion' | 'kind' | 'namespace' | 'name'>
  /** Unset if the workspace does not serve it. */
  api?: Api
}

export function identify(kinds: readonly Kind[], body: unknown, defaultNamespace: string): Manifest {
  const text = (...keys: string[]) => {
    const value = valueAt(body, keys)
    return typeof value === 'string' ? value : ''
  }
  const type = { apiVersion: text('apiVersion'), kind: text('kind') }
  const kind = kindNamedBy(kinds, type)
  const api = kind && findApi(kind, type.apiVersion)
  const namespace = kind?.namespaced ? text('metadata', 'namespace') || defaultNamespace : undefined
  const identity = { ...type, namespace, name: text('metadata', 'name') }
  return { body, identity, api: api?.version.unserved ? undefined : api }
}

async function requireRight({ authority }: Registry, request: ObjectRequest, caller: User, verb: string) {
  const { api, cluster, namespace, name } = request
  // As on a POST, where the name is not known when the right is checked.
  const named = verb === 'create' ? undefined : name
  const right = { verb, group: api.group, resource: api.kind.plural, namespace: namespace || undefined, name: named }
  if (await authority.allows(caller, cluster, right)) return
  const where = namespace ? `in the namespace ${JSON.stringify(namespace)}` : 'at the cluster scope'
  throw errors.forbidden(subjectOf(api, name), `User ${JSON.stringify(caller.name)} cannot ${verb} it ${where}`)
}

/** What `kubectl apply` would store, in the storage version. Throws the ApiError that it would meet. */
export async function tryToApply(
  registry: Registry,
  { cluster, caller }: { cluster: string; caller: User },
  { body, identity, api }: Manifest,
  warn: (warning: string) => void,
): Promise<KubeObject> {
  const { apiVersion, kind, name, namespace = '' } = identity
  if (!api) {
    throw errors.badRequest(`no matches for kind ${JSON.stringify(kind)} in version ${JSON.stringify(apiVersion)}`)
  }
  if (api.kind.access) throw errors.forbidden(subjectOf(api, name), `only the hub writes ${api.kind.plural}`)
  const [problem] = [name, namespace].flatMap(pathSegmentProblems)
  if (problem) throw errors.badRequest(`the name or the namespace is invalid: ${problem}`)
  if (api.version.deprecation) warn(api.version.deprecation)

  const request = { api, cluster, namespace, name, caller }
  // Under kubectl's own name, fields that its last apply set and this manifest leaves out are removed.
  const options = { manager: 'kubectl', dryRun: true, fieldValidation: 'Strict', warn } as const
  if (name) await requireRight(registry, request, caller, 'get')
  const exists = name !== '' && (await readStored(registry.store, api.kind, request)) !== undefined
  await requireRight(registry, request, caller, exists ? 'patch' : 'create')
  if (!exists) return (await create(registry, { ...request, name: '' }, body, options)).object
  return (await patch(registry, request, { type: 'apply', body, force: true }, options)).stored.object
}
