/** Permission claims in both versions. What one cannot say rides in an annotation, so that nothing is lost. */
import { APIS_GROUP } from '../../../../apis/apis/api-resource-schema.js'
import { isSameClaim, type Claim, type ResourceSelector } from '../../../../apis/apis/claims.js'
import type { KubeObject, ObjectMeta } from '../../../../apis/meta.js'
import { errors } from '../../../runtime/errors.js'
import { invalid, required, type FieldError } from '../../../runtime/field-errors.js'
import { isObject, jsonEqual } from '../../../runtime/json.js'
import { collect, each, oneOf } from '../../validation/checks.js'
import { validateLabelSelector } from '../../validation/metadata.js'
import { builtInKinds } from '../index.js'
import { parsedAnnotation, setAnnotation } from './riders.js'

const NEW_PARTS = 'apis.v1alpha2.kcp.io/permission-claims'
const OLD_PARTS = 'apis.v1alpha2.kcp.io/v1alpha1-permission-claims'

const VERBS = ['*', 'create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'update', 'watch']

type Selector = NonNullable<Claim['defaultSelector']>

/** A claim of either version, or the part of one that an apply configuration has. */
interface AnyClaim extends Partial<Claim> {
  selector?: Selector
  state?: string
  all?: boolean
  resourceSelector?: ResourceSelector
}

/** Objects are converted before they are validated. */
export function objectsIn<T>(list: T[] | undefined): T[] | undefined {
  if (list === undefined || (Array.isArray(list) && list.every(isObject))) return list
  throw errors.badRequest('resources and permission claims must be lists of objects')
}

function ridersIn(metadata: ObjectMeta | undefined, annotation: string): AnyClaim[] {
  const riders = parsedAnnotation(metadata, annotation)
  return Array.isArray(riders) ? riders.filter(isObject) : []
}

const nameOf = ({ group, resource, identityHash }: AnyClaim) => ({
  group,
  resource,
  identityHash: identityHash || undefined,
})

/** The names and namespaces to which a claim was limited in v1alpha1, if it was. */
export function resourceSelectorOf({ metadata }: KubeObject, claim: AnyClaim): ResourceSelector | undefined {
  const selectors = ridersIn(metadata, OLD_PARTS).find((rider) => isSameClaim(rider, claim))?.resourceSelector
  return Array.isArray(selectors) ? selectors.filter(isObject) : undefined
}

/** What a claim from v1alpha1 has when nothing rides along. */
const plainParts = (hasSelector: boolean) => ({ verbs: ['*'], selector: hasSelector ? { matchAll: true } : undefined })

export function claimsToV1alpha2(
  claims: AnyClaim[] | undefined,
  metadata: ObjectMeta | undefined,
  hasSelector: boolean,
) {
  const riders = ridersIn(metadata, NEW_PARTS)
  return objectsIn(claims)?.map(({ all, resourceSelector, identityHash = '', ...claim }): AnyClaim => {
    const rider = riders.find((candidate) => isSameClaim(candidate, { ...claim, identityHash }))
    const { verbs, selector, defaultSelector }: AnyClaim = rider ?? plainParts(hasSelector)
    return { ...claim, identityHash, verbs, selector, defaultSelector }
  })
}

export function claimsToV1alpha1(claims: AnyClaim[] | undefined, metadata: ObjectMeta | undefined) {
  const riders = ridersIn(metadata, OLD_PARTS)
  return objectsIn(claims)?.map((claim): AnyClaim => {
    const { all, resourceSelector }: AnyClaim = riders.find((rider) => isSameClaim(rider, claim)) ?? { all: true }
    return { ...nameOf(claim), state: claim.state, all, resourceSelector }
  })
}

interface Claiming extends KubeObject {
  spec?: { permissionClaims?: AnyClaim[] }
}

function swapRiders({ metadata }: Claiming, spent: string, annotation: string, riders: AnyClaim[] = []): void {
  setAnnotation(metadata, spent, undefined)
  setAnnotation(metadata, annotation, riders.length > 0 ? riders : undefined)
}

export function specClaimsToV1alpha2(object: Claiming, hasSelector: boolean): void {
  const claims = objectsIn(object.spec?.permissionClaims)
  if (claims && object.spec) object.spec.permissionClaims = claimsToV1alpha2(claims, object.metadata, hasSelector)
  const riders = claims
    ?.filter(({ all, resourceSelector }) => all !== true || resourceSelector)
    .map((claim) => ({ ...nameOf(claim), all: claim.all, resourceSelector: claim.resourceSelector }))
  swapRiders(object, NEW_PARTS, OLD_PARTS, riders)
}

export function specClaimsToV1alpha1(object: Claiming, hasSelector: boolean): void {
  const claims = objectsIn(object.spec?.permissionClaims)
  if (claims && object.spec) object.spec.permissionClaims = claimsToV1alpha1(claims, object.metadata)
  const riders = claims?.flatMap((claim) => {
    const parts = { verbs: claim.verbs, selector: claim.selector, defaultSelector: claim.defaultSelector }
    return jsonEqual(parts, plainParts(hasSelector)) ? [] : [{ ...nameOf(claim), ...parts }]
  })
  swapRiders(object, OLD_PARTS, NEW_PARTS, riders)
}

const PATH = 'spec.permissionClaims'

function selectorErrors(selector: Selector | undefined, path: string): FieldError[] {
  if (!selector) return []
  const { matchAll = false, matchLabels = {}, matchExpressions = [] } = selector
  const hasTerms = Object.keys(matchLabels).length + matchExpressions.length > 0
  return collect(
    matchAll === hasTerms && invalid(path, selector, 'must have either matchAll, or matchLabels or matchExpressions'),
    validateLabelSelector(selector, path),
  )
}

const needsNoIdentity = ({ group, resource }: AnyClaim) =>
  group === APIS_GROUP || builtInKinds.some((kind) => kind.group === group && kind.plural === resource)

export const validateClaims = ({ spec }: Claiming): FieldError[] =>
  each(spec?.permissionClaims, PATH, (claim, path) =>
    collect(
      !claim.identityHash &&
        !needsNoIdentity(claim) &&
        required(`${path}.identityHash`, 'the resource is not built in, so name the identity of its export'),
      each(claim.verbs, `${path}.verbs`, (verb, at) => oneOf(verb, at, VERBS)),
      selectorErrors(claim.selector, `${path}.selector`),
      selectorErrors(claim.defaultSelector, `${path}.defaultSelector`),
    ),
  )

export const validateV1alpha1Claims = (object: Claiming): FieldError[] =>
  each(claimsToV1alpha1(object.spec?.permissionClaims, object.metadata), PATH, (claim, path) => {
    const selectors = resourceSelectorOf(object, claim) ?? []
    return collect(
      (claim.all === true) === selectors.length > 0 &&
        required(path, 'exactly one of all and resourceSelector must be set'),
      selectors.some(({ name, namespace }) => !name && !namespace) &&
        required(`${path}.resourceSelector`, 'each entry needs a name or a namespace'),
    )
  })
