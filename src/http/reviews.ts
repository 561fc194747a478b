/** The resources through which clients ask about identities and rights. They take a POST and store nothing. */
import { apiVersionOf, type KubeObject } from '../../apis/meta.js'
import {
  answerAccess,
  answerIdentity,
  answerOwnAccess,
  answerOwnRules,
  answerToken,
  type Asking,
} from '../auth/reviews.js'
import { storageApi } from '../registry/api.js'
import { builtInVersion } from '../registry/built-in-version.js'
import { checkAddress, readFields } from '../registry/decoding.js'
import type { Kind } from '../registry/kind.js'
import { errors } from '../runtime/errors.js'
import { readObject } from './body.js'
import type { Exchange } from './exchange.js'
import { writeOptions } from './options.js'
import type { ResourceCall } from './resource-routes.js'
import { sendJson } from './responses.js'
import type { ResourcePath } from './url.js'

interface Review<T extends KubeObject = KubeObject> extends Kind<T> {
  /** What the answer has besides, or instead of, what was sent. */
  answer(review: T, asking: Asking): object | Promise<object>
}

function review<T extends KubeObject>(group: string, kind: string, answer: Review<T>['answer']): Review<T> {
  return {
    group,
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced: kind.startsWith('Local'),
    createOnly: true,
    versions: [builtInVersion<T>(apiVersionOf(group, 'v1'), kind)],
    answer,
  }
}

export const reviews: readonly Review[] = [
  review('authentication.k8s.io', 'SelfSubjectReview', answerIdentity),
  review('authentication.k8s.io', 'TokenReview', answerToken),
  review('authorization.k8s.io', 'LocalSubjectAccessReview', answerAccess),
  review('authorization.k8s.io', 'SelfSubjectAccessReview', answerOwnAccess),
  review('authorization.k8s.io', 'SelfSubjectRulesReview', answerOwnRules),
  review('authorization.k8s.io', 'SubjectAccessReview', answerAccess),
]

export function findReview({ group, version, resource, namespace, name }: ResourcePath): Review | undefined {
  const found = reviews.find((kind) => kind.plural === resource && kind.group === group)
  return found?.versions[0].name === version && found.namespaced === Boolean(namespace) && !name ? found : undefined
}

export async function serveReview(
  exchange: Exchange,
  kind: Review,
  { cluster, path, verb }: ResourceCall,
): Promise<void> {
  if (verb !== 'create') throw errors.methodNotAllowed()
  const { namespace } = path
  const body = await readObject(exchange, kind)
  const request = { api: storageApi(kind), cluster, namespace, name: '' }
  const sent = readFields(request, body.value, writeOptions(exchange, 'CreateOptions', body))
  checkAddress(request, sent)
  sendJson(exchange, 201, { ...sent, ...(await kind.answer(sent, { session: exchange.session, cluster, namespace })) })
}
