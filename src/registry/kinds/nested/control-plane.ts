import { components, nestedControlPlanes, PARTS, replicasOf } from '../../../../apis/cluster/control-plane.js'
import type { Component, NestedControlPlane, Part } from '../../../../apis/cluster/control-plane.js'
import { invalid, notSupported, required, type FieldError } from '../../../runtime/field-errors.js'
import { labelValueProblems, dnsSubdomainProblems } from '../../../runtime/names.js'
import { quantityProblem } from '../../../runtime/quantity.js'
import { ageColumn, column } from '../../columns.js'
import { collect, each, unchanged } from '../../validation/checks.js'
import { ownKind } from '../own/own-kind.js'
import { validateReference } from './references.js'

const COMMON = { categories: ['capi', 'capn'], hasStatus: true, recordsAuthor: true }

function validate(plane: NestedControlPlane, old?: NestedControlPlane): FieldError[] {
  const { spec } = plane
  const isDedicated = PARTS.some((part) => spec[part])
  return PARTS.flatMap((part) =>
    collect(
      validateReference(spec[part], `spec.${part}`, components[part], plane),
      isDedicated && !spec[part] && required(`spec.${part}`, 'name all three components, or none'),
      old && unchanged(spec[part]?.name, old.spec[part]?.name, `spec.${part}.name`),
    ),
  )
}

export const controlPlaneKind = ownKind(nestedControlPlanes, {
  ...COMMON,
  shortNames: ['ncp'],
  prepareCreate: (plane) => (plane.status = { ready: false }),
  validate,
  columns: [
    column('Ready', ({ status }) => status?.ready ?? false, { type: 'boolean' }),
    column('Runs-In', ({ status }) => status?.workspace ?? status?.target),
    ageColumn,
  ],
})

const PATCHABLE: Record<Part, string[]> = {
  etcd: ['StatefulSet', 'Service', 'PersistentVolumeClaim'],
  apiserver: ['StatefulSet', 'Service'],
  controllerManager: ['StatefulSet'],
}

function validateComponent(part: Part, component: Component, old?: Component): FieldError[] {
  const { patches, resources = {}, replicas } = component.spec
  const amounts = Object.entries(resources).flatMap(([side, byName]) =>
    Object.entries(byName).map(([name, amount]) => ({ path: `spec.resources.${side}[${name}]`, amount })),
  )
  const isResized = part === 'etcd' && old && replicasOf(old) !== replicasOf(component)
  return collect(
    isResized && invalid('spec.replicas', replicas, 'the members of an etcd cannot be changed'),
    amounts.flatMap(({ path, amount }) => {
      const problem = quantityProblem(String(amount))
      return problem ? invalid(path, amount, problem) : []
    }),
    each(patches, 'spec.patches', ({ kind = 'StatefulSet' }, path) =>
      PATCHABLE[part].includes(kind as string) ? [] : [notSupported(`${path}.kind`, kind, PATCHABLE[part])],
    ),
  )
}

const componentKind = (part: Part, shortName: string) =>
  ownKind(components[part], {
    ...COMMON,
    shortNames: [shortName],
    // The name is also a label of its Pods.
    nameProblems: (name) => [...dnsSubdomainProblems(name), ...labelValueProblems(name)],
    prepareCreate: (component) => (component.status = { healthy: false }),
    validate: (component, old) => validateComponent(part, component, old),
    warnings: ({ spec }) => (spec.channel ? ['spec.channel has no effect; set spec.version'] : []),
    columns: [column('Phase', ({ status }) => status?.phase), ageColumn],
  })

export const componentKinds = {
  etcd: componentKind('etcd', 'netcd'),
  apiserver: componentKind('apiserver', 'nkas'),
  controllerManager: componentKind('controllerManager', 'nkcm'),
}
