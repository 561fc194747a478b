import { qualified, type Condition } from '../../../apis/meta.js'
import { condition } from '../../runtime/conditions.js'

interface Remnant {
  group: string
  resource: string
  finalizers: readonly string[]
}

/** The hub reads its own store, so the steps that can fail for Kubernetes' namespace controller never do. */
const NO_FAILURES = [
  condition('NamespaceDeletionDiscoveryFailure', false, 'ResourcesDiscovered', 'All resources successfully discovered'),
  condition(
    'NamespaceDeletionGroupVersionParsingFailure',
    false,
    'ParsedGroupVersions',
    'All legacy kube types successfully parsed',
  ),
  condition(
    'NamespaceDeletionContentFailure',
    false,
    'ContentDeleted',
    'All content successfully deleted, may be waiting on finalization',
  ),
]

function tally(names: string[], describe: (name: string, count: number) => string): string {
  const counts = new Map<string, number>()
  for (const name of names.sort()) counts.set(name, (counts.get(name) ?? 0) + 1)
  return [...counts].map(([name, count]) => describe(name, count)).join(', ')
}

/** What a terminating namespace says about the objects that finalizers keep in it. */
export function terminationConditions(remnants: readonly Remnant[]): Condition[] {
  const resources = tally(
    remnants.map(({ group, resource }) => qualified(resource, group) + (group ? '' : '.')),
    (name, count) => `${name} has ${count} resource instances`,
  )
  const finalizers = tally(
    remnants.flatMap((remnant) => remnant.finalizers),
    (name, count) => `${name} in ${count} resource instances`,
  )
  return [
    ...NO_FAILURES,
    resources
      ? condition(
          'NamespaceContentRemaining',
          true,
          'SomeResourcesRemain',
          `Some resources are remaining: ${resources}`,
        )
      : condition('NamespaceContentRemaining', false, 'ContentRemoved', 'All content successfully removed'),
    finalizers
      ? condition(
          'NamespaceFinalizersRemaining',
          true,
          'SomeFinalizersRemain',
          `Some content in the namespace has finalizers remaining: ${finalizers}`,
        )
      : condition(
          'NamespaceFinalizersRemaining',
          false,
          'ContentHasNoFinalizers',
          'All content-preserving finalizers finished',
        ),
  ]
}
