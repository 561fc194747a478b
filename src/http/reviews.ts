/** The resources through which clients ask who they are and what they may do. They take a POST and store nothing. */
import type { V1SelfSubjectAccessReview, V1SelfSubjectRulesReview } from '@kubernetes/client-node'
import { apiVersionOf, type BuiltIn, type KubeObject, timestamp } from '../../apis/meta.js'
import { type Attributes, authorize } from '../auth/authorize.js'
import type { User } from '../registry/authority.js'
import { storageApi } from '../registry/api.js'
import { builtInVersion } from '../registry/built-in-version.js'
import { readFields } from '../registry/decoding.js'
import type { Kind } from '../registry/kind.js'
import { errors, hasReason } from '../runtime/errors.js'
import { invalid } from '../runtime/field-errors.js'
import { readObject } from './body.js'
import type { Exchange } from './exchange.js'
import { writeOptions } from './options.js'
import { sendJson } from './responses.js'
import type { ResourcePath } from './url.js'

export interface Review<T extends KubeObject = KubeObject> extends Kind<T> {
  /** What the answer has besides, or instead of, what was sent. */
  answer(review: T, user: User): object
}

function isAllowed(user: User, attributes: Attributes): boolean {
  try {
    authorize(user, attributes)
    return true
  } catch (error) {
    if (hasReason(error, 'Forbidden')) return false
    throw error
  }
}

function answerAccess({ spec }: BuiltIn<V1SelfSubjectAccessReview>, user: User) {
  const { resourceAttributes: onResource, nonResourceAttributes: onPath } = spec
  if (!onResource === !onPath) {
    const fault = onPath
      ? invalid('spec.nonResourceAttributes', onPath, 'cannot be specified in combination with resourceAttributes')
      : invalid(
          'spec.resourceAttributes',
          onPath,
          'exactly one of nonResourceAttributes or resourceAttributes must be specified',
        )
    throw errors.invalid({ group: 'authorization.k8s.io', kind: '', name: '' }, [fault])
  }
  const { verb = '' } = onResource ?? onPath ?? {}
  const resource = onResource && { group: '', resource: '', namespace: '', name: '', ...onResource }
  return { status: { allowed: isAllowed(user, { verb, path: onPath?.path ?? '', resource }) } }
}

/** A user may do everything in a workspace, or nothing. */
function answerRules({ spec: { namespace } }: BuiltIn<V1SelfSubjectRulesReview>, user: User) {
  if (!namespace) throw errors.badRequest('no namespace on request')
  const allowed = isAllowed(user, {
    verb: '*',
    path: '*',
    resource: { group: '*', resource: '*', namespace, name: '' },
  })
  const resourceRules = allowed ? [{ verbs: ['*'], apiGroups: ['*'], resources: ['*'] }] : []
  const nonResourceRules = allowed ? [{ verbs: ['*'], nonResourceURLs: ['*'] }] : []
  return { spec: {}, status: { resourceRules, nonResourceRules, incomplete: false } }
}

const answerIdentity = (_review: KubeObject, { name, groups }: User) => ({
  metadata: { creationTimestamp: timestamp() },
  status: { userInfo: { username: name, groups } },
})

function review<T extends KubeObject>(group: string, kind: string, answer: Review<T>['answer']): Review<T> {
  const version = builtInVersion<T>(apiVersionOf(group, 'v1'), kind)
  return {
    group,
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced: false,
    createOnly: true,
    versions: [version],
    answer,
  }
}

export const reviews: readonly Review[] = [
  review('authentication.k8s.io', 'SelfSubjectReview', answerIdentity),
  review('authorization.k8s.io', 'SelfSubjectAccessReview', answerAccess),
  review('authorization.k8s.io', 'SelfSubjectRulesReview', answerRules),
]

export function findReview({ group, version, resource, namespace, name }: ResourcePath): Review | undefined {
  if (namespace || name) return undefined
  return reviews.find((kind) => kind.group === group && kind.plural === resource && kind.versions[0].name === version)
}

export async function serveReview(exchange: Exchange, kind: Review, cluster: string, verb: string): Promise<void> {
  if (verb !== 'create') throw errors.methodNotAllowed()
  const body = await readObject(exchange, kind)
  const request = { api: storageApi(kind), cluster, namespace: '', name: '' }
  const sent = readFields(request, body.value, writeOptions(exchange, 'CreateOptions', body))
  sendJson(exchange, 201, { ...sent, ...kind.answer(sent, exchange.user) })
}
