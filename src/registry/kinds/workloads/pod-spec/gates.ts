import type { Container, PodSpec } from '../types.js'
import { containersOf, isSidecar } from './walk.js'

function dropFromContainer(container: Container): void {
  delete container.restartPolicyRules
  for (const { valueFrom } of container.env ?? []) delete valueFrom?.fileKeyRef
  if (container.lifecycle?.stopSignal === undefined) return
  delete container.lifecycle.stopSignal
  if (Object.keys(container.lifecycle).length === 0) delete container.lifecycle
}

function dropImageVolumes(spec: PodSpec): void {
  const images = new Set(spec.volumes?.filter(({ image }) => image).map(({ name }) => name))
  if (images.size === 0) return
  const without = <T extends { name: string }>(items: T[] | undefined) => {
    const kept = items?.filter(({ name }) => !images.has(name))
    return kept?.length ? kept : undefined
  }
  spec.volumes = without(spec.volumes)
  for (const container of containersOf(spec)) container.volumeMounts = without(container.volumeMounts)
}

/** Removes the fields that Kubernetes 1.34 keeps behind a feature gate that is off. */
export function dropGatedFields(spec: PodSpec): void {
  delete spec.hostnameOverride
  containersOf(spec).forEach(dropFromContainer)
  for (const container of spec.containers ?? []) delete container.restartPolicy
  for (const container of spec.initContainers ?? []) if (!isSidecar(container)) delete container.restartPolicy
  dropImageVolumes(spec)
  for (const source of spec.volumes?.flatMap(({ projected }) => projected?.sources ?? []) ?? []) {
    delete source.clusterTrustBundle
    delete source.podCertificate
  }
}
