/** What hub and syncer have in common in reading the objects that a classifier selects. */
import type { ResourceSelector } from '../../apis/lib/classifier.js'
import type { KubeObject, LabelSelector } from '../../apis/meta.js'
import { limits } from './limits.js'

export const TOO_MANY_BYTES = `the selected objects exceed the limit of ${limits.classifiedBytes / 2 ** 20} MiB; select fewer`

const OPERATORS = { Equal: 'In', Different: 'NotIn', Has: 'Exists', DoesNotHave: 'DoesNotExist' } as const

/** Its `selector` and its `labelFilters` as one. */
export function labelSelectorOf({ selector, labelFilters = [] }: ResourceSelector): LabelSelector {
  const filters = labelFilters.map(({ key, operation, value = '' }) => {
    const operator = OPERATORS[operation]
    return { key, operator, values: operator.endsWith('In') ? [value] : undefined }
  })
  return { ...selector, matchExpressions: [...(selector?.matchExpressions ?? []), ...filters] }
}

export const testsContent = ({ evaluate, evaluateCEL }: Pick<ResourceSelector, 'evaluate' | 'evaluateCEL'>): boolean =>
  Boolean(evaluate || evaluateCEL?.length)

export const selectsSecrets = ({ group, kind }: ResourceSelector): boolean => group === '' && kind === 'Secret'

/** The JSON that scripts get. It stays the same across writes that change nothing else. */
export const scriptInput = ({ metadata, ...rest }: KubeObject): string =>
  JSON.stringify({ ...rest, metadata: { ...metadata, managedFields: undefined, resourceVersion: undefined } })
