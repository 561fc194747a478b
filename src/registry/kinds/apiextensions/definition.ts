import type {
  V1CustomResourceDefinitionNames,
  V1CustomResourceDefinitionSpec,
  V1CustomResourceDefinitionVersion,
} from '@kubernetes/client-node'
import type { Condition, KubeObject, Wire } from '../../../../apis/meta.js'
import type { Schema } from '../../../../schemas/schema.js'
import type { Address } from '../../keys.js'
import type { Kind } from '../../kind.js'

export type CrdNames = Wire<V1CustomResourceDefinitionNames>

/** What a definition and a Kind alike are called. */
export type Names = Pick<Kind, 'plural' | 'singular' | 'shortNames' | 'kind' | 'listKind'>

export interface CrdVersion extends Omit<Wire<V1CustomResourceDefinitionVersion>, 'schema'> {
  schema?: { openAPIV3Schema?: Schema }
}

export interface CrdStatus {
  acceptedNames: CrdNames
  conditions?: Condition[]
  storedVersions?: string[]
}

export type CrdSpec = Omit<Wire<V1CustomResourceDefinitionSpec>, 'versions'> & { versions?: CrdVersion[] }

export interface Crd extends KubeObject {
  spec: CrdSpec
  status: CrdStatus
}

/** Holds a CustomResourceDefinition until its objects are gone. */
export const CLEANUP_FINALIZER = 'customresourcecleanup.apiextensions.k8s.io'

export const APPROVAL_ANNOTATION = 'api-approved.kubernetes.io'

/** Whether a group belongs to the Kubernetes project, whose approval a definition in it must cite. */
export const isProtectedGroup = (group: string): boolean => /(^|\.)(k8s|kubernetes)\.io$/.test(group)

export function approvalOf({ metadata }: Crd): 'approved' | 'bypassed' | 'missing' | 'invalid' {
  const text = metadata.annotations?.[APPROVAL_ANNOTATION]
  if (!text) return 'missing'
  return text.startsWith('unapproved')
    ? 'bypassed'
    : /^[a-z][a-z\d+.-]*:\/\/[^/\s]/i.test(text)
      ? 'approved'
      : 'invalid'
}

export function defaultNames(names: CrdNames): void {
  if (!names.kind) return
  names.singular ||= names.kind.toLowerCase()
  names.listKind ||= `${names.kind}List`
}

/** Within a group, no two resources may share one of these names. */
export const resourceNames = ({ plural, singular, shortNames = [] }: Names) => [plural, singular, ...shortNames]
export const kindNames = ({ kind, listKind }: Names) => [kind, listKind]

type Resource = Pick<Kind, 'group' | 'plural'>

/** A definition is named `<plural>.<group>`, and so is whatever else stands for a resource in a workspace. */
export const addressFor = (cluster: string, { group, plural }: Resource): Address => ({
  cluster,
  namespace: '',
  name: `${plural}.${group}`,
})

export function resourceNamed(name: string): Resource {
  const [plural = '', ...domain] = name.split('.')
  return { plural, group: domain.join('.') }
}
