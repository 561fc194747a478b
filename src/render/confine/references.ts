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

export function narrowSelectors(owners: Field[], { workspace }: Tenancy): void {
  for (const selector of owners.flatMap((owner) => objectsAt(owner, 'namespaceSelector'))) narrow(selector, workspace)
}

/** Under the mapping Same, a name stays what it is. */
const systemBreaches = (names: Field[]): Breach[] =>
  names
    .filter(({ value }) => isSystemNamespace(String(value)))
    .map(({ path }) => ({ reason: 'ForeignNamespace', path, why: 'the namespace is outside this workspace' }))

export function confineAffinity(podSpec: Field, tenancy: Tenancy): Breach[] {
  const terms = objectsAt(podSpec, ...AFFINITY_TERMS)
  narrowSelectors(terms, tenancy)
  return terms.flatMap((term) => {
    const names = fieldsAt(term, 'namespaces[]')
    if (names.length > 0) term.value.namespaces = names.map(({ value }) => tenancy.mapNamespace(String(value)))
    return systemBreaches(names)
  })
}

export const confineDataSource = (claimSpec: Field, { mapNamespace }: Tenancy): Breach[] =>
  objectsAt(claimSpec, 'dataSourceRef').flatMap((source) => {
    const names = fieldsAt(source, 'namespace').filter(({ value }) => value !== '')
    for (const { value } of names) source.value.namespace = mapNamespace(String(value))
    return systemBreaches(names)
  })
