/** Permission claims: a provider's wish to reach resources other than its own in the workspaces that bind its export. */
import { boolean, defaulted, keyedBy, list, object, required, string, type Field, type ValueOf } from '../define.js'
import { labelSelector } from '../fields.js'
import type { LabelSelector } from '../meta.js'

export function claimSelector(description: string): Field<LabelSelector & { matchAll?: boolean }> {
  const { schema } = labelSelector(description)
  const matchAll = boolean('Every object. Excludes matchLabels and matchExpressions.').schema
  return { schema: { ...schema, properties: { ...schema.properties, matchAll } } }
}

const claimed = {
  group: defaulted(string('The API group. Empty for the core group.'), ''),
  resource: required(string('The plural name.', { pattern: '^[a-z][-a-z0-9]*[a-z0-9]$' })),
}
const IDENTITY = 'The identity of the export that the resource comes from. Empty for a built-in one.'

export const claimFields = {
  ...claimed,
  identityHash: defaulted(string(IDENTITY), ''),
  verbs: required(list('What may be done. * stands for everything.', string(), { minItems: 1 })),
  defaultSelector: claimSelector('The objects that the provider suggests.'),
}

const resourceSelector = list(
  'Only the objects that match one of these.',
  object('Whatever is given must match.', { name: string('A name.'), namespace: string('A namespace.') }),
)
export type ResourceSelector = ValueOf<typeof resourceSelector>

export const v1alpha1ClaimFields = {
  ...claimed,
  identityHash: string(IDENTITY),
  all: boolean('Every object. Excludes resourceSelector.'),
  resourceSelector,
}

export const claimList = <T>(description: string, claim: Field<T>) =>
  list(description, claim, { maxItems: 256, ...keyedBy('group', 'resource') })

export const claim = object('A claim on one resource.', claimFields)
export type Claim = ValueOf<typeof claim>

export const v1alpha1Claim = object('A claim on one resource.', v1alpha1ClaimFields)

type Claimed = Partial<Pick<Claim, 'group' | 'resource' | 'identityHash'>>

export const isSameClaim = (a: Claimed, b: Claimed): boolean =>
  (a.group ?? '') === (b.group ?? '') && a.resource === b.resource && (a.identityHash ?? '') === (b.identityHash ?? '')
