/** Keeps what an object says of namespaces inside its workspace. */
import { isSystemNamespace, labels } from '../../../apis/cellplane/names.js'
import { PREFERRED, REQUIRED } from '../../registry/kinds/workloads/pod-spec/walk.js'
import { isObject, setOwn, type JsonObject } from '../../runtime/json.js'
import { fieldsAt, objectsAt, type Breach, type Field } from './fields.js'
import { NAME_LABELS } from './marks.js'

export interface Tenancy {
  /** The id of the object's workspace. */
  workspace: string
  /** The name on the target of one of that workspace's namespaces. */
  mapNamespace(this: void, name: string): string
  /** Whether another workspace could have what that name comes to, as under the mapping Same. */
  isContested(this: void, name: string): boolean
}

const AFFINITY_TERMS = ['podAffinity', 'podAntiAffinity'].flatMap((side) => [
  `affinity.${side}.${REQUIRED}[]`,
  `affinity.${side}.${PREFERRED}[].podAffinityTerm`,
])

/** The syncer's label holds the name on the hub, and unlike Kubernetes' own it is there on 1.20 too. */
const keyOnTarget = (key: unknown) => (NAME_LABELS.includes(key as string) ? labels.namespace : key)

/** Only ever adds requirements, so a selector that names another workspace comes to match nothing. */
function narrow(field: Field<JsonObject>, workspace: string): void {
  const selector = field.value
  const matchLabels: JsonObject = { [labels.workspace]: workspace }
  const expressions = objectsAt(field, 'matchExpressions[]').map(({ value }): JsonObject => ({
    ...value,
    key: keyOnTarget(value.key),
  }))
  for (const [asked, value] of Object.entries(isObject(selector.matchLabels) ? selector.matchLabels : {})) {
    const key = keyOnTarget(asked) as string
    if (!Object.hasOwn(matchLabels, key)) setOwn(matchLabels, key, value)
    else if (matchLabels[key] !== value) expressions.push({ key, operator: 'In', values: [value] })
  }
  selector.matchLabels = matchLabels
  if (expressions.length > 0) selector.matchExpressions = expressions
}

export const POLICY_PEERS = ['spec.ingress[].from[]', 'spec.egress[].to[]']

export function narrowSelectors(owners: Field[], { workspace }: Tenancy): void {
  for (const selector of owners.flatMap((owner) => objectsAt(owner, 'namespaceSelector'))) narrow(selector, workspace)
}

function foreignNames(names: Field[], { isContested }: Tenancy): Breach[] {
  return names.flatMap(({ value, path }) => {
    const [name, reason] = [String(value), 'ForeignNamespace']
    if (isSystemNamespace(name)) return { reason, path, why: 'the namespace is outside this workspace' }
    const why = "another workspace could have this name there, unless the target's spec.namespaceGrants lists it"
    return isContested(name) ? { reason, path, why } : []
  })
}

/** A subject in a system namespace is mapped to a name that nobody can have. */
export function subjectBreaches(binding: Field, tenancy: Tenancy): Breach[] {
  const accounts = objectsAt(binding, 'subjects[]').filter(({ value }) => value.kind === 'ServiceAccount')
  const names = accounts.flatMap((account) => fieldsAt(account, 'namespace'))
  return foreignNames(
    names.filter(({ value }) => value !== '' && !isSystemNamespace(String(value))),
    tenancy,
  )
}

export function confineAffinity(podSpec: Field, tenancy: Tenancy): Breach[] {
  const terms = objectsAt(podSpec, ...AFFINITY_TERMS)
  narrowSelectors(terms, tenancy)
  return terms.flatMap((term) => {
    const names = fieldsAt(term, 'namespaces[]')
    if (names.length > 0) term.value.namespaces = names.map(({ value }) => tenancy.mapNamespace(String(value)))
    return foreignNames(names, tenancy)
  })
}

export const confineDataSource = (claimSpec: Field, tenancy: Tenancy): Breach[] =>
  objectsAt(claimSpec, 'dataSourceRef').flatMap((source) => {
    const names = fieldsAt(source, 'namespace').filter(({ value }) => value !== '')
    for (const { value } of names) source.value.namespace = tenancy.mapNamespace(String(value))
    return foreignNames(names, tenancy)
  })
