import { startControlPlane } from '../support/control-plane.js'
import { controlPlaneTools, type ToolName } from '../support/tools.js'

export const referenceTools: ToolName[] = [...controlPlaneTools('1.34'), 'kube-controller-manager-1.34']

/** Each target runs these for itself, on its own copy of an object. */
const admissionLeftToTargets = [
  'DefaultIngressClass',
  'DefaultStorageClass',
  'DefaultTolerationSeconds',
  'LimitRanger',
  'MutatingAdmissionWebhook',
  'PersistentVolumeClaimResize',
  'PodSecurity',
  'Priority',
  'ResourceQuota',
  'RuntimeClass',
  'ServiceAccount',
  'StorageObjectInUseProtection',
  'ValidatingAdmissionPolicy',
  'ValidatingAdmissionWebhook',
]

/** A real 1.34 that does the work that a hub does, and no more. */
export function startReference() {
  return startControlPlane({
    release: '1.34',
    controllers: ['namespace', 'garbagecollector'],
    apiServerFlags: [`--disable-admission-plugins=${admissionLeftToTargets}`],
  })
}
