/** Labels and annotations by which an object could pass for another, or gain what its cluster's admin did not give. */
import { GROUP } from '../../../apis/cellplane/names.js'
import { objectsAt, type Breach, type Field } from './fields.js'

/** By these, policies select a namespace by its name. `name` is the custom on clusters that lack the other. */
export const NAME_LABELS = ['kubernetes.io/metadata.name', 'name']

const ENFORCE = 'pod-security.kubernetes.io/enforce'
/** Any other value could be looser than the cluster's default. */
const STRICTEST = new Map([
  [ENFORCE, 'restricted'],
  [`${ENFORCE}-version`, 'latest'],
])
/** Admission plugins take a namespace's nodes, tolerations and security constraints from these. */
const ADMIN_PREFIXES = ['scheduler.alpha.kubernetes.io/', 'openshift.io/', 'security.openshift.io/']

const isOurs = (key: string) => key.startsWith(`${GROUP}/`)
const isAdmins = (key: string) => ADMIN_PREFIXES.some((prefix) => key.startsWith(prefix))

function strip(owner: Field, pattern: string, isUnwanted: (key: string, value: unknown) => boolean): void {
  for (const { value: marks } of objectsAt(owner, pattern)) {
    for (const [key, value] of Object.entries(marks)) if (isUnwanted(key, value)) delete marks[key]
  }
}

/** `owner` is an object or a template of one. */
export const stripOurLabels = (owner: Field): void => strip(owner, 'metadata.labels', isOurs)

export function stripNamespaceMarks(namespace: Field): void {
  const loosens = (key: string, value: unknown) => STRICTEST.has(key) && STRICTEST.get(key) !== value
  strip(namespace, 'metadata.labels', (key, value) => NAME_LABELS.includes(key) || isAdmins(key) || loosens(key, value))
  strip(namespace, 'metadata.annotations', isAdmins)
}

/** With the label stripped from its Pods, such a selector would silently match none. */
export const selectorBreaches = (object: Field): Breach[] =>
  objectsAt(object, 'spec.selector', 'spec.selector.matchLabels', 'spec.podSelector.matchLabels').flatMap(
    ({ value, path }) =>
      Object.keys(value)
        .filter(isOurs)
        .map((key) => ({ reason: 'ReservedLabel', path: `${path}[${key}]`, why: `${GROUP}/ labels are stripped` })),
  )
