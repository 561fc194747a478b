/** The answers to questions about who a user is and what they may do. */
import type { V1SelfSubjectRulesReview, V1SubjectAccessReview, V1TokenReview } from '@kubernetes/client-node'
import { timestamp, type BuiltIn, type KubeObject } from '../../apis/meta.js'
import { isHubAdmin, seenFrom, type User } from '../registry/authority.js'
import { collect } from '../registry/validation/checks.js'
import { errors } from '../runtime/errors.js'
import { invalid, type FieldError } from '../runtime/field-errors.js'
import { HUB_AUDIENCE } from './authenticate.js'
import { missingRoles } from './rbac/authorizer.js'
import { describeGrant } from './rbac/policy.js'
import type { Session } from './session.js'

/** Who asks, and where. */
export interface Asking {
  session: Session
  cluster: string
  namespace: string
}

type AccessReview = BuiltIn<V1SubjectAccessReview>

const userInfo = ({ name, uid, groups, extra }: User) => ({ username: name, uid, groups, extra })

function validateAccess({ spec }: AccessReview, more: FieldError[]): void {
  const { resourceAttributes: onResource, nonResourceAttributes: onPath } = spec
  const exactlyOne = 'exactly one of nonResourceAttributes or resourceAttributes must be specified'
  const faults = collect(
    onResource &&
      onPath &&
      invalid('spec.nonResourceAttributes', onPath, 'cannot be specified in combination with resourceAttributes'),
    !onResource && !onPath && invalid('spec.resourceAttributes', onPath, exactlyOne),
    more,
  )
  if (faults.length > 0) throw errors.invalid({ group: 'authorization.k8s.io', kind: '', name: '' }, faults)
}

async function decide({ spec }: AccessReview, user: User, { session, cluster }: Asking) {
  const { verb = '', group = '', resource = '', subresource, namespace, name } = spec.resourceAttributes ?? {}
  const right = spec.nonResourceAttributes
    ? { verb: '', path: '', ...spec.nonResourceAttributes }
    : { verb, group, resource, subresource, namespace, name }
  const { allowed, grant, problem } = await session.authorizer.decide(user, cluster, right)
  const reason = grant ? `allowed by ${describeGrant(grant)}` : problem
  return { status: { allowed, reason: reason && `RBAC: ${reason}` } }
}

export function answerOwnAccess(review: AccessReview, asking: Asking) {
  validateAccess(review, [])
  return decide(review, asking.session.user, asking)
}

export function answerAccess(review: AccessReview, asking: Asking) {
  const { user: name = '', groups = [], resourceAttributes: onResource, nonResourceAttributes: onPath } = review.spec
  const { namespace, cluster } = asking
  const isElsewhere = Boolean(namespace) && onResource !== undefined && (onResource.namespace ?? '') !== namespace
  validateAccess(
    review,
    collect(
      !name && groups.length === 0 && invalid('spec.user', name, 'at least one of user or group must be specified'),
      isElsewhere &&
        invalid('spec.resourceAttributes.namespace', onResource.namespace ?? '', 'must match metadata.namespace'),
      Boolean(namespace) &&
        onPath &&
        invalid('spec.nonResourceAttributes', onPath, 'disallowed on this kind of request'),
    ),
  )
  return decide(review, { name, groups, home: cluster }, asking)
}

export async function answerOwnRules({ spec }: BuiltIn<V1SelfSubjectRulesReview>, { session, cluster }: Asking) {
  if (!spec.namespace) throw errors.badRequest('no namespace on request')
  const user = isHubAdmin(session.user) ? { ...session.user, home: cluster } : session.user
  const grants = await session.authorizer.grantsOf(user, cluster, spec.namespace)
  const rules = grants.flatMap((grant) => grant.rules ?? [])
  const status = {
    resourceRules: rules.filter(({ resources }) => resources),
    nonResourceRules: rules.filter(({ nonResourceURLs }) => nonResourceURLs),
    incomplete: false,
    evaluationError: missingRoles(grants),
  }
  return { spec: {}, status }
}

export const answerIdentity = (_review: KubeObject, { session, cluster }: Asking) => ({
  metadata: { creationTimestamp: timestamp() },
  status: { userInfo: userInfo(seenFrom(session.user, cluster)) },
})

/** Another workspace's account would pass for the one of its name in this, so its token counts as no token. */
export async function answerToken({ spec }: BuiltIn<V1TokenReview>, { session, cluster }: Asking) {
  if (!spec.token) throw errors.badRequest('token is required for TokenReview in authentication')
  const { user, audiences } = (await session.authenticator.review(spec.token, spec.audiences ?? [HUB_AUDIENCE])) ?? {}
  if (!user || (user.home ?? user.target?.cluster ?? cluster) !== cluster) {
    return { status: { user: {}, error: 'invalid bearer token' } }
  }
  return { status: { authenticated: true, user: userInfo(user), audiences } }
}
