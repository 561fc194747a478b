import type { V1ResourceRequirements } from '@kubernetes/client-node'
import type { Wire } from '../../../../../apis/meta.js'
import { type FieldError, notSupported, required } from '../../../../runtime/field-errors.js'
import { getOwn } from '../../../../runtime/json.js'
import { dnsLabelProblems, dnsSubdomainProblems, qualifiedNameProblems } from '../../../../runtime/names.js'
import { compareQuantities, parseQuantity, sumQuantities } from '../../../../runtime/quantity.js'
import { each } from '../../../validation/checks.js'
import { problemsAt } from '../../../validation/metadata.js'
import { containerResourceProblems, isExtendedResource } from '../../core/resource-list.js'
import type { Container, PodSpec } from '../types.js'
import { forbiddenIf, invalidIf, optionalName, requiredName, unique } from './rules.js'
import { isSidecar } from './walk.js'

type Resources = Wire<V1ResourceRequirements>
type NameCheck = (name: string, path: string) => FieldError[]

const HUGE_PAGES = 'hugepages-'
const MOST_LISTED = 32
const UNIT = 10n ** 9n
export const COMPUTE = ['cpu', 'memory']

export const isHugePages = (name: string): boolean => name.startsWith(HUGE_PAGES)
export const nanosOf = (amount: string | undefined): bigint => parseQuantity(amount ?? '0')?.nanos ?? 0n

const containerResourceName: NameCheck = (name, path) => problemsAt(path, name, containerResourceProblems)

function podResourceName(name: string, path: string): FieldError[] {
  return COMPUTE.includes(name) || isHugePages(name)
    ? problemsAt(path, name, qualifiedNameProblems)
    : [notSupported(path, name, ['cpu', HUGE_PAGES, 'memory'])]
}

function validateAmount(name: string, amount: string, path: string): FieldError[] {
  const nanos = nanosOf(amount)
  return [
    ...invalidIf(nanos < 0n, path, amount, 'must be greater than or equal to 0'),
    ...invalidIf(isExtendedResource(name) && nanos % UNIT !== 0n, path, amount, 'must be an integer'),
  ]
}

function validatePages(name: string, amount: string, path: string): FieldError[] {
  if (!isHugePages(name)) return []
  const size = nanosOf(name.slice(HUGE_PAGES.length))
  const whole = size > 0n && size % UNIT === 0n && nanosOf(amount) % size === 0n
  return invalidIf(!whole, path, amount, `${amount} is not positive integer multiple of ${name}`)
}

function validateAgainstLimit(name: string, request: string, limit: string | undefined, path: string): FieldError[] {
  const exact = isExtendedResource(name) || isHugePages(name)
  if (limit === undefined)
    return exact ? [required(`${path}.limits`, 'Limit must be set for non overcommitable resources')] : []
  const order = compareQuantities(request, limit)
  const why = `must be ${exact ? '' : 'less than or '}equal to ${name} limit of ${limit}`
  return invalidIf(exact ? order !== 0 : order > 0, `${path}.requests`, request, why)
}

function validateAmounts({ limits = {}, requests = {} }: Resources, path: string, checkName: NameCheck): FieldError[] {
  const names = [...Object.keys(limits), ...Object.keys(requests)]
  return [
    ...Object.entries(limits).flatMap(([name, amount]) => {
      const at = `${path}.limits[${name}]`
      return [...checkName(name, at), ...validateAmount(name, amount, at), ...validatePages(name, amount, at)]
    }),
    ...Object.entries(requests).flatMap(([name, amount]) => {
      const at = `${path}.requests[${name}]`
      const againstLimit = validateAgainstLimit(name, amount, getOwn(limits, name), path)
      return [
        ...checkName(name, at),
        ...validateAmount(name, amount, at),
        ...againstLimit,
        ...validatePages(name, amount, at),
      ]
    }),
    ...forbiddenIf(
      names.some(isHugePages) && !names.some((name) => COMPUTE.includes(name)),
      path,
      'HugePages require cpu or memory',
    ),
  ]
}

function validateClaimUses({ claims }: Resources, path: string, declared: ReadonlySet<string>): FieldError[] {
  const seen = new Set<string>()
  return each(claims, path, ({ name, request }, at) => {
    if (!name) return [required(at)]
    const found = [
      ...optionalName(request, `${at}.request`, dnsLabelProblems),
      ...unique(seen, request ? `${name}/${request}` : name, at),
    ]
    if (declared.has(name)) return found
    const listed = declared.size <= MOST_LISTED ? `: ${[...declared].sort().join(', ')}` : ''
    const choices = declared.size > 0 ? listed : ' which is empty'
    const message = `Not found: ${JSON.stringify(name)}: must be one of the names in pod.spec.resourceClaims${choices}`
    return [...found, { reason: 'FieldValueNotFound', message, field: at }]
  })
}

export const validateResources = (
  resources: Resources | undefined,
  path: string,
  claims: ReadonlySet<string>,
): FieldError[] =>
  resources
    ? [
        ...validateAmounts(resources, path, containerResourceName),
        ...validateClaimUses(resources, `${path}.claims`, claims),
      ]
    : []

export function validateResourceClaims({ resourceClaims }: PodSpec, path: string): FieldError[] {
  const seen = new Set<string>()
  return each(resourceClaims, `${path}.resourceClaims`, (claim, at) => {
    const sources = (['resourceClaimName', 'resourceClaimTemplateName'] as const).filter(
      (key) => claim[key] !== undefined,
    )
    return [
      ...requiredName(claim.name, `${at}.name`, dnsLabelProblems),
      ...(claim.name ? unique(seen, claim.name, `${at}.name`) : []),
      ...invalidIf(
        sources.length > 1,
        at,
        claim,
        'at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified',
      ),
      ...invalidIf(
        sources.length === 0,
        at,
        claim,
        'must specify one of: `resourceClaimName`, `resourceClaimTemplateName`',
      ),
      ...sources.flatMap((key) => problemsAt(`${at}.${key}`, claim[key] ?? '', dnsSubdomainProblems)),
    ]
  })
}

/** The most of a resource that the containers need at one time, or undefined if none names it. */
export function containersNeed(spec: PodSpec, side: 'requests' | 'limits', name: string): string | undefined {
  const amountOf = (container: Container) => getOwn(container.resources?.[side], name)
  const peaks: string[] = []
  let running = '0'
  for (const container of spec.initContainers ?? []) {
    const amount = amountOf(container)
    if (amount === undefined) continue
    const peak = sumQuantities([amount, running])
    peaks.push(peak)
    if (isSidecar(container)) running = peak
  }
  const main = (spec.containers ?? []).map(amountOf).filter((amount) => amount !== undefined)
  if (main.length > 0) peaks.push(sumQuantities([...main, running]))
  return peaks.sort(compareQuantities).at(-1)
}

/** The budget that all of a Pod's containers share. */
export function validatePodResources(spec: PodSpec, specPath: string): FieldError[] {
  const { resources } = spec
  const path = `${specPath}.resources`
  if (!resources) return []
  if (spec.os?.name === 'windows') return forbiddenIf(true, path, 'may not be set for a windows pod')
  const supported = ([name]: [string, string]) => COMPUTE.includes(name)
  const limits = Object.entries(resources.limits ?? {}).filter(supported)
  return [
    ...forbiddenIf(resources.claims, `${path}.claims`, 'claims may not be set for Resources at pod-level'),
    ...validateAmounts(resources, path, podResourceName),
    ...validateClaimUses(resources, `${path}.claims`, new Set(spec.resourceClaims?.map(({ name }) => name))),
    ...Object.entries(resources.requests ?? {})
      .filter(supported)
      .flatMap(([name, amount]) => {
        const need = containersNeed(spec, 'requests', name)
        return invalidIf(
          need && compareQuantities(need, amount) > 0,
          `${path}.requests[${name}]`,
          amount,
          `must be greater than or equal to aggregate container requests of ${need}`,
        )
      }),
    ...each(spec.containers, `${path}.containers`, (container, at) =>
      limits.flatMap(([name, most]) => {
        const limit = container.resources?.limits?.[name]
        return invalidIf(
          limit && compareQuantities(limit, most) > 0,
          `${at}[${name}].limits`,
          limit,
          `must be less than or equal to pod limits of ${most}`,
        )
      }),
    ),
  ]
}
