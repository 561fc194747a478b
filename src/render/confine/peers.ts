/** Pure: the peers of a tenant's NetworkPolicy that mean something outside its workspace, and so come to match nothing. */
import { isSystemNamespace, labels } from '../../../apis/cellplane/names.js'
import type { KubeObject, LabelSelector } from '../../../apis/meta.js'
import { matchesSelector } from '../../runtime/selectors.js'
import { fieldsAt, objectsAt, type Field } from './fields.js'
import { POLICY_PEERS } from './references.js'

/** The values of a key that a selector asks for by name. */
function valuesFor(key: string, { matchLabels = {}, matchExpressions = [] }: LabelSelector = {}): string[] {
  const listed = matchExpressions.filter((it) => it.key === key && it.operator === 'In')
  return [matchLabels[key] ?? [], ...listed.map(({ values = [] }) => values)].flat()
}

const isOfClusterDns = (pods?: LabelSelector) => valuesFor('k8s-app', pods).includes('kube-dns')

const selectorOf = (peer: Field, name: string) => fieldsAt(peer, name)[0]?.value as LabelSelector | undefined

/** The paths of those peers in a confined policy, given the workspace's id and its Namespaces on the hub. */
export function peersOutOfReach(policy: KubeObject, workspace: string, namespaces: readonly KubeObject[]): string[] {
  const own = namespaces
    .filter(({ metadata }) => !isSystemNamespace(metadata.name))
    .map(({ metadata }) => ({ ...metadata.labels, [labels.workspace]: workspace, [labels.namespace]: metadata.name }))
  const isOutOfReach = (peer: Field) => {
    const selector = selectorOf(peer, 'namespaceSelector')
    if (!selector) return false
    const matched = own.filter((marks) => matchesSelector(selector, marks)).map((marks) => marks[labels.namespace])
    return (
      matched.length === 0 ||
      valuesFor(labels.namespace, selector).some((name) => !matched.includes(name)) ||
      isOfClusterDns(selectorOf(peer, 'podSelector'))
    )
  }
  return objectsAt({ value: policy, path: '' }, ...POLICY_PEERS)
    .filter(isOutOfReach)
    .map(({ path }) => path)
}
