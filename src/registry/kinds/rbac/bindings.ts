import type { RbacV1Subject, V1RoleBinding } from '@kubernetes/client-node'
import type { BuiltIn } from '../../../../apis/meta.js'
import { type FieldError, invalid, required } from '../../../runtime/field-errors.js'
import { jsonEqual } from '../../../runtime/json.js'
import { dnsSubdomainProblems, pathSegmentProblems } from '../../../runtime/names.js'
import { ageColumn, column } from '../../columns.js'
import type { Column, Kind } from '../../kind.js'
import { collect, each, oneOf, present } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'
import { RBAC_GROUP, rbacKind } from './roles.js'

/** A RoleBinding or a ClusterRoleBinding: they have the same fields. */
export type Binding = BuiltIn<V1RoleBinding>

const groupOfSubject = new Map([
  ['ServiceAccount', ''],
  ['User', RBAC_GROUP],
  ['Group', RBAC_GROUP],
])

function defaults({ roleRef, subjects = [] }: Binding): void {
  roleRef.apiGroup ||= RBAC_GROUP
  for (const subject of subjects) if (groupOfSubject.get(subject.kind)) subject.apiGroup ||= RBAC_GROUP
}

function validateSubject(subject: RbacV1Subject, path: string, namespaced: boolean): FieldError[] {
  const { kind, name, apiGroup = '', namespace } = subject
  const group = groupOfSubject.get(kind)
  const isAccount = kind === 'ServiceAccount'
  return collect(
    name ? isAccount && problemsAt(`${path}.name`, name, dnsSubdomainProblems) : required(`${path}.name`),
    group === undefined
      ? oneOf(kind, `${path}.kind`, [...groupOfSubject.keys()])
      : oneOf(apiGroup, `${path}.apiGroup`, [group]),
    isAccount && !namespaced && present(namespace, `${path}.namespace`),
  )
}

function validate({ roleRef, subjects }: Binding, old: Binding | undefined, namespaced: boolean): FieldError[] {
  return collect(
    oneOf(roleRef.apiGroup, 'roleRef.apiGroup', [RBAC_GROUP]),
    oneOf(roleRef.kind, 'roleRef.kind', namespaced ? ['Role', 'ClusterRole'] : ['ClusterRole']),
    roleRef.name ? problemsAt('roleRef.name', roleRef.name, pathSegmentProblems) : required('roleRef.name'),
    each(subjects, 'subjects', (subject, path) => validateSubject(subject, path, namespaced)),
    old && !jsonEqual(roleRef, old.roleRef) && invalid('roleRef', roleRef, 'cannot change roleRef'),
  )
}

function subjectsColumn(kind: string): Column<Binding> {
  const label = ({ namespace = '', name }: RbacV1Subject) => (kind === 'ServiceAccount' ? `${namespace}/${name}` : name)
  const cell = ({ subjects = [] }: Binding) =>
    subjects
      .filter((subject) => subject.kind === kind)
      .map(label)
      .join(', ')
  return column(`${kind}s`, cell, { priority: 1 })
}

function bindingKind(kind: string): Kind<Binding> {
  const common = rbacKind<Binding>(kind)
  return {
    ...common,
    defaults,
    validate: (binding, old) => validate(binding, old, common.namespaced),
    columns: [
      column('Role', ({ roleRef }) => `${roleRef.kind}/${roleRef.name}`),
      ageColumn,
      ...['User', 'Group', 'ServiceAccount'].map(subjectsColumn),
    ],
  }
}

export const roleBindingKind = bindingKind('RoleBinding')
export const clusterRoleBindingKind = bindingKind('ClusterRoleBinding')
