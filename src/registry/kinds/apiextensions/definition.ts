import type {
  V1CustomResourceDefinitionNames,
  V1CustomResourceDefinitionSpec,
  V1CustomResourceDefinitionVersion,
} from '@kubernetes/client-node'
import type { Condition, KubeObject, Wire } from '../../../../apis/meta.js'
import type { Schema } from '../../../../schemas/schema.js'

export type CrdNames = Wire<V1CustomResourceDefinitionNames>

export interface CrdVersion extends Omit<Wire<V1CustomResourceDefinitionVersion>, 'schema'> {
  schema?: { openAPIV3Schema?: Schema }
}

export interface CrdStatus {
  acceptedNames: CrdNames
  conditions?: Condition[]
  storedVersions?: string[]
}

export interface Crd extends KubeObject {
  spec: Omit<Wire<V1CustomResourceDefinitionSpec>, 'versions'> & { versions?: CrdVersion[] }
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
