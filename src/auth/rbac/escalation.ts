/** Nobody gives a right that they do not hold, unless they may `escalate` the role or `bind` it. */
import type { KubeObject } from '../../../apis/meta.js'
import { subjectOf } from '../../registry/api.js'
import { partiesOf, seenFrom, type User } from '../../registry/authority.js'
import type { Binding } from '../../registry/kinds/rbac/bindings.js'
import { RBAC_GROUP, type ClusterRole, type Rule } from '../../registry/kinds/rbac/roles.js'
import type { Admission, Attempt, ObjectRequest } from '../../registry/registry.js'
import { errors } from '../../runtime/errors.js'
import { jsonEqual } from '../../runtime/json.js'
import { limits } from '../../runtime/limits.js'
import type { Authorizer } from './authorizer.js'
import { describeMissingRole } from './policy.js'
import { breadthOf, describeGaps, describeUser } from './rules.js'

const EVERYTHING: Rule[] = [
  { verbs: ['*'], apiGroups: ['*'], resources: ['*'] },
  { verbs: ['*'], nonResourceURLs: ['*'] },
]

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0)
const sizeOf = (rule: Rule) => sum(Object.values(rule).map((values: string[] | undefined) => values?.length ?? 0))

const withoutCollectorFields = ({ metadata, ...rest }: KubeObject) => ({
  ...rest,
  metadata: { ...metadata, ownerReferences: undefined, finalizers: undefined, managedFields: undefined },
})

/** Why the caller may not give these rules, if so. */
async function objection(authorizer: Authorizer, request: ObjectRequest, caller: User, wanted: readonly Rule[]) {
  const grants = await authorizer.grantsOf(caller, request.cluster, request.namespace)
  const held = grants.flatMap(({ rules = [] }) => rules)
  const rights = sum(wanted.map(breadthOf))
  if (rights > limits.rightsGranted || rights * sum(held.map(sizeOf)) > limits.rightComparisons) {
    return `the role has too many rights to compare with yours (at most ${limits.rightsGranted}); it needs the verb escalate or bind`
  }
  const gaps = describeGaps(held, wanted).slice(0, limits.faultsReported)
  if (gaps.length === 0) return undefined
  const { name, groups } = seenFrom(caller, request.cluster)
  const missing = grants.filter(({ rules }) => !rules).map(({ binding }) => describeMissingRole(binding))
  const more = missing.length > 0 ? `; resolution errors: [${missing.join(' ')}]` : ''
  return `${describeUser(name, groups)} is attempting to grant RBAC permissions not currently held:\n${gaps.join('\n')}${more}`
}

async function checkRole(authorizer: Authorizer, { request, object, old }: Attempt, caller: User) {
  const { api, cluster, namespace, name } = request
  const right = { verb: 'escalate', group: RBAC_GROUP, resource: api.kind.plural, namespace, name }
  if (await authorizer.allows(caller, cluster, right)) return undefined
  const why = await objection(authorizer, request, caller, (object as ClusterRole).rules ?? [])
  const aggregates = [object, old].some((role) => role && 'aggregationRule' in role)
  if (why || !aggregates || !(await objection(authorizer, request, caller, EVERYTHING))) return why
  return 'must have cluster-admin privileges to use the aggregationRule'
}

async function checkBinding(authorizer: Authorizer, { request, object }: Attempt, caller: User) {
  const { api, cluster, namespace } = request
  const { kind, name } = (object as Binding).roleRef
  const right = { verb: 'bind', group: RBAC_GROUP, resource: `${kind.toLowerCase()}s`, namespace, name }
  if (await authorizer.allows(caller, cluster, right)) return undefined
  const rules = (await authorizer.policies.of(cluster)).rulesOf(object as Binding)
  if (!rules) throw errors.notFound(subjectOf(api, name))
  return objection(authorizer, request, caller, rules)
}

export const preventEscalation = (authorizer: Authorizer): Admission => ({
  async check(attempt) {
    const { request, object, old, caller } = attempt
    if (!caller || request.api.kind.group !== RBAC_GROUP) return
    if (old && jsonEqual(withoutCollectorFields(object), withoutCollectorFields(old))) return
    for (const party of partiesOf(caller)) {
      const why = await ('roleRef' in object ? checkBinding : checkRole)(authorizer, attempt, party)
      if (why) throw errors.forbidden(subjectOf(request.api, request.name), why)
    }
  },
})
