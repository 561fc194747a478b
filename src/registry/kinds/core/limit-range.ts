import type { V1LimitRange, V1LimitRangeItem } from '@kubernetes/client-node'
import type { BuiltIn, Wire } from '../../../../apis/meta.js'
import { duplicate, type FieldError, forbidden, invalid, required } from '../../../runtime/field-errors.js'
import { getOwn } from '../../../runtime/json.js'
import { qualifiedNameProblems } from '../../../runtime/names.js'
import { compareQuantities, parseQuantity } from '../../../runtime/quantity.js'
import { builtInVersion } from '../../built-in-version.js'
import type { Kind } from '../../kind.js'
import { collect, each, repeats } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'
import { createdAtColumn } from '../cells.js'
import { containerResourceProblems, isExtendedResource, resourceNameProblems } from './resource-list.js'

type LimitRange = BuiltIn<V1LimitRange>
type Limit = Wire<V1LimitRangeItem>
type Bound = Exclude<keyof Limit, 'type'>

const STANDARD_TYPES = ['Pod', 'Container', 'PersistentVolumeClaim']

/** Pairs of amounts that must be in order: what each is called, and which is blamed and shown if they are not. */
const ORDER: { low: [Bound, string]; high: [Bound, string]; field: Bound; shown: Bound }[] = [
  { low: ['min', 'min'], high: ['max', 'max'], field: 'min', shown: 'min' },
  {
    low: ['min', 'min'],
    high: ['defaultRequest', 'default request'],
    field: 'defaultRequest',
    shown: 'defaultRequest',
  },
  {
    low: ['defaultRequest', 'default request'],
    high: ['max', 'max'],
    field: 'defaultRequest',
    shown: 'defaultRequest',
  },
  {
    low: ['defaultRequest', 'default request'],
    high: ['default', 'default limit'],
    field: 'defaultRequest',
    shown: 'defaultRequest',
  },
  { low: ['min', 'min'], high: ['default', 'default'], field: 'default', shown: 'min' },
  { low: ['default', 'default'], high: ['max', 'max'], field: 'default', shown: 'max' },
]

function typeProblems(type: string): string[] {
  const problems = qualifiedNameProblems(type)
  if (problems.length > 0 || type.includes('/') || STANDARD_TYPES.includes(type)) return problems
  return ['must be a standard limit type or fully qualified']
}

function validateOrder(limit: Limit, name: string, path: string): FieldError[] {
  return ORDER.flatMap(({ low, high, field, shown }) => {
    const [least, most] = [getOwn(limit[low[0]], name), getOwn(limit[high[0]], name)]
    if (!least || !most || compareQuantities(least, most) <= 0) return []
    const why = `${low[1]} value ${least} is greater than ${high[1]} value ${most}`
    return invalid(`${path}.${field}[${name}]`, getOwn(limit[shown], name), why)
  })
}

function validateRatio(limit: Limit, name: string, path: string): FieldError[] {
  const ratio = getOwn(limit.maxLimitRequestRatio, name)
  if (!ratio) return []
  const amount = (bound: Bound) => Number(parseQuantity(getOwn(limit[bound], name) ?? '')?.nanos) / 1e9
  const widest = amount('max') / amount('min')
  const field = `${path}.maxLimitRequestRatio[${name}]`
  return collect(
    compareQuantities(ratio, 1) < 0 && invalid(field, ratio, `ratio ${ratio} is less than 1`),
    amount('maxLimitRequestRatio') > widest &&
      invalid(field, ratio, `ratio ${ratio} is greater than max/min = ${widest.toFixed(6)}`),
  )
}

function validateNoOvercommit(limit: Limit, name: string, path: string): FieldError[] {
  const [most, request] = [getOwn(limit.default, name), getOwn(limit.defaultRequest, name)]
  const exact = isExtendedResource(name) || name.startsWith('hugepages-')
  if (!exact || !most || !request || compareQuantities(most, request) === 0) return []
  const why = `default value ${most} must equal to defaultRequest value ${request} in ${name}`
  return [invalid(`${path}.defaultRequest[${name}]`, request, why)]
}

function validateAmounts(limit: Limit, path: string): FieldError[] {
  const { type } = limit
  const rule = type === 'Pod' || type === 'Container' ? containerResourceProblems : resourceNameProblems
  const bounds = ['max', 'min', 'default', 'defaultRequest', 'maxLimitRequestRatio'] as const
  const namesIn = (bound: Bound) => Object.keys(limit[bound] ?? {})
  return collect(
    bounds.flatMap((bound) =>
      type === 'Pod' && bound.startsWith('default') && limit[bound]
        ? forbidden(`${path}.${bound}`, "may not be specified when `type` is 'Pod'")
        : namesIn(bound).flatMap((name) => problemsAt(`${path}.${bound}[${name}]`, name, rule)),
    ),
    type === 'PersistentVolumeClaim' &&
      !limit.min?.storage &&
      !limit.max?.storage &&
      required(`${path}.limits`, 'either minimum or maximum storage value is required, but neither was provided'),
    [...new Set(bounds.flatMap(namesIn))].flatMap((name) =>
      [validateOrder, validateRatio, validateNoOvercommit].flatMap((check) => check(limit, name, path)),
    ),
  )
}

function validate({ spec }: LimitRange): FieldError[] {
  const repeated = repeats<string>()
  return each(spec?.limits, 'spec.limits', (limit, path) =>
    collect(
      problemsAt(`${path}.type`, limit.type, typeProblems),
      repeated(limit.type) && duplicate(`${path}.type`, limit.type),
      validateAmounts(limit, path),
    ),
  )
}

export const limitRangeKind: Kind<LimitRange> = {
  group: '',
  kind: 'LimitRange',
  plural: 'limitranges',
  shortNames: ['limits'],
  namespaced: true,
  versions: [builtInVersion('v1', 'LimitRange')],
  createOnUpdate: true,
  defaults({ spec }) {
    for (const limit of spec?.limits?.filter(({ type }) => type === 'Container') ?? []) {
      if (limit.max) limit.default = { ...limit.max, ...limit.default }
      if (limit.min ?? limit.default) limit.defaultRequest = { ...limit.min, ...limit.default, ...limit.defaultRequest }
    }
  },
  validate,
  columns: [createdAtColumn],
}
