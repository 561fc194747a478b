/** What `serviceaccounts/token` answers. */
import type { AuthenticationV1TokenRequest, V1BoundObjectReference, V1Pod } from '@kubernetes/client-node'
import { splitApiVersion, timestamp, type BuiltIn, type KubeObject } from '../../../apis/meta.js'
import { builtInSchema } from '../../../schemas/index.js'
import { subjectOf } from '../../registry/api.js'
import { coerceBuiltIn } from '../../registry/coerce.js'
import type { Kind } from '../../registry/kind.js'
import { readStored, type ObjectRequest } from '../../registry/registry.js'
import { collect } from '../../registry/validation/checks.js'
import { errors } from '../../runtime/errors.js'
import { invalid } from '../../runtime/field-errors.js'
import { isObject } from '../../runtime/json.js'
import type { Store } from '../../storage/store.js'
import { HUB_AUDIENCE } from '../authenticate.js'
import { bondKinds, type AccountTokens, type Bonds } from './service-accounts.js'

type TokenRequest = BuiltIn<AuthenticationV1TokenRequest>

const GROUP = 'authentication.k8s.io'
const TYPE = { kind: 'TokenRequest', apiVersion: `${GROUP}/v1` }
const DEFAULT_SECONDS = 3600
const FEWEST_SECONDS = 600
const MOST_SECONDS = 2 ** 32

function decode(body: unknown, { namespace, name }: ObjectRequest): TokenRequest {
  if (!isObject(body) || (body.kind ?? TYPE.kind) !== TYPE.kind)
    throw errors.badRequest('the body must be a TokenRequest')
  coerceBuiltIn(body, builtInSchema(TYPE.apiVersion, TYPE.kind))
  const sent = body as unknown as TokenRequest
  const { metadata, spec } = sent
  if (metadata.namespace && metadata.namespace !== namespace) {
    throw errors.badRequest('the namespace of the provided object does not match the namespace sent on the request')
  }
  const seconds = (spec.expirationSeconds ??= DEFAULT_SECONDS)
  const field = 'spec.expirationSeconds'
  const isOther = Boolean(metadata.name) && metadata.name !== name
  const problems = collect(
    isOther && invalid('metadata.name', metadata.name, 'must match the service account name if specified'),
    seconds < FEWEST_SECONDS && invalid(field, seconds, 'may not specify a duration less than 10 minutes'),
    seconds > MOST_SECONDS && invalid(field, seconds, 'may not specify a duration larger than 2^32 seconds'),
  )
  if (problems.length > 0) throw errors.invalid({ group: GROUP, kind: TYPE.kind, name: isOther ? name : '' }, problems)
  return sent
}

async function find(store: Store, kind: Kind, request: ObjectRequest, name: string): Promise<KubeObject> {
  const stored = await readStored(store, kind, { ...request, name })
  if (!stored) throw errors.notFound({ group: '', resource: kind.plural, name })
  return stored.object
}

async function bondTo(store: Store, request: ObjectRequest, wanted: V1BoundObjectReference): Promise<Partial<Bonds>> {
  const { apiVersion = '', kind = '', name = '' } = wanted
  const { group, version } = splitApiVersion(apiVersion)
  const field = (['pod', 'secret'] as const).find((field) => !group && bondKinds[field].kind === kind)
  if (!field) throw errors.badRequest(`cannot bind token to object of type ${group}/${version}, Kind=${kind}`)
  const object = await find(store, bondKinds[field], request, name)
  const { uid = '' } = object.metadata
  if (field === 'pod' && ((object as BuiltIn<V1Pod>).spec?.serviceAccountName || 'default') !== request.name) {
    const account = JSON.stringify(request.name)
    throw errors.badRequest(
      `cannot bind token for serviceaccount ${account} to pod running with different serviceaccount name.`,
    )
  }
  if (wanted.uid && wanted.uid !== uid) {
    const why = `the UID in the bound object reference (${wanted.uid}) does not match the UID in record. The object might have been deleted and then recreated`
    throw errors.conflict({ group: '', resource: kind, name }, why)
  }
  return { [field]: { name, uid } }
}

export async function requestToken(store: Store, tokens: AccountTokens, request: ObjectRequest, body: unknown) {
  const { api, cluster, namespace, name } = request
  const { metadata, spec } = decode(body, request)
  const { uid = '' } = (await find(store, bondKinds.serviceaccount, request, name)).metadata
  if (metadata.uid && metadata.uid !== uid) {
    const why = `the UID in the token request (${metadata.uid}) does not match the UID of the service account (${uid})`
    throw errors.conflict(subjectOf(api, name), why)
  }
  const bound = spec.boundObjectRef && (await bondTo(store, request, spec.boundObjectRef))
  const bonds = { clusterName: cluster, namespace, serviceaccount: { name, uid }, ...bound }
  const audiences = spec.audiences?.length ? spec.audiences : [HUB_AUDIENCE]
  const { token, expiresAt } = await tokens.issue(bonds, audiences, spec.expirationSeconds ?? DEFAULT_SECONDS)
  return {
    ...TYPE,
    metadata: { ...metadata, name, namespace, uid, creationTimestamp: timestamp() },
    spec: { ...spec, audiences },
    status: { token, expirationTimestamp: timestamp(expiresAt) },
  }
}
