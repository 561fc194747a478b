/** Pure: what an object of another workspace may be on a target. Old clusters have no admission that would see to it. */
import type { KubeObject } from '../../../apis/meta.js'
import type { Kind } from '../../registry/kind.js'
import { claimKind } from '../../registry/kinds/core/claim.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { serviceKind } from '../../registry/kinds/core/service.js'
import { ingressKind, type Ingress } from '../../registry/kinds/networking/ingress.js'
import { networkPolicyKind } from '../../registry/kinds/networking/network-policy.js'
import { roleBindingKind } from '../../registry/kinds/rbac/bindings.js'
import { annotationBreaches, specBreaches } from './baseline.js'
import { fieldsAt, objectsWithin, type Breach, type Field } from './fields.js'
import { hostBreaches } from './hosts.js'
import { selectorBreaches, stripNamespaceMarks, stripOurLabels } from './marks.js'
import {
  confineAffinity,
  confineDataSource,
  narrowSelectors,
  POLICY_PEERS,
  subjectBreaches,
  type Tenancy,
} from './references.js'

export { hostsOf } from './hosts.js'

interface Confinement extends Tenancy {
  /** The id of another workspace that holds this host on the target, or a wildcard that overlaps it. */
  hostHolder(this: void, host: string): string | undefined
}

type Rule = (field: Field, context: Confinement) => Breach[]

const BREACHES_NAMED = 10

const forbid = (fields: Field[], reason: string, why: string): Breach[] =>
  fields.map(({ path }) => ({ reason, path, why }))

const confineClaim: Rule = (spec, context) => [
  ...forbid(
    fieldsAt(spec, 'volumeName').filter(({ value }) => value !== ''),
    'VolumeName',
    "only the target's own workspace may choose a volume by name",
  ),
  ...confineDataSource(spec, context),
]

const confinePodSpec: Rule = (spec, context) => [
  ...specBreaches(spec),
  ...forbid(
    fieldsAt(spec, 'priorityClassName').filter(({ value }) => String(value).startsWith('system-')),
    'SystemPriority',
    "only the target's own workspace may use a system priority class",
  ),
  ...confineAffinity(spec, context),
]

/** Templates are known by their shape, so that those in custom resources are confined too. */
const confineTemplates: Rule = (object, context) =>
  objectsWithin(object).flatMap((part) => {
    stripOurLabels(part)
    return [
      ...(fieldsAt(part, 'spec.containers').length > 0 ? annotationBreaches(part) : []),
      ...(Array.isArray(part.value.containers) ? confinePodSpec(part, context) : []),
      ...fieldsAt(part, 'volumeClaimTemplate.spec', 'volumeClaimTemplates[].spec').flatMap((spec) =>
        confineClaim(spec, context),
      ),
    ]
  })

const confineNamespace: Rule = (namespace) => {
  stripNamespaceMarks(namespace)
  return []
}

const confinePolicy: Rule = (policy, context) => {
  narrowSelectors(fieldsAt(policy, ...POLICY_PEERS), context)
  return []
}

const confineService: Rule = (service) =>
  forbid(fieldsAt(service, 'spec.externalIPs[]'), 'ExternalIPs', "only the target's own workspace may take an address")

const refuseClusterScoped: Rule = () => [
  { reason: 'ClusterScoped', path: 'kind', why: "only the target's own workspace may place a cluster-scoped kind" },
]

const RULES = new Map<Kind, Rule>([
  [namespaceKind, confineNamespace],
  [networkPolicyKind, confinePolicy],
  [serviceKind, confineService],
  [roleBindingKind, subjectBreaches],
  [claimKind, (claim, context) => fieldsAt(claim, 'spec').flatMap((spec) => confineClaim(spec, context))],
  [ingressKind, ({ value }, { hostHolder }) => hostBreaches(value as Ingress, hostHolder)],
])

/** Alters the object, which is in the storage version. Once it is blocked, nothing of it may be delivered. */
export function confine(
  kind: Kind,
  object: KubeObject,
  context: Confinement,
): { blocked?: { reason: string; message: string } } {
  const root = { value: object, path: '' }
  const ofKind = RULES.get(kind) ?? (kind.namespaced ? undefined : refuseClusterScoped)
  const breaches = [...(ofKind?.(root, context) ?? []), ...confineTemplates(root, context), ...selectorBreaches(root)]
  if (!breaches[0]) return {}
  const named = breaches.slice(0, BREACHES_NAMED).map(({ path, why }) => `${path}: ${why}`)
  const more = breaches.length > named.length ? [`and ${breaches.length - named.length} more`] : []
  return { blocked: { reason: breaches[0].reason, message: [...named, ...more].join('; ') } }
}
