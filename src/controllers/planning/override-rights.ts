/** An Override changes objects on their way to a target, and its outcome tells of their content. */
import type { Override, OverrideResource } from '../../../apis/cellplane/override.js'
import { qualified } from '../../../apis/meta.js'
import { subjectOf } from '../../registry/api.js'
import type { Kind } from '../../registry/kind.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { overrideKind } from '../../registry/kinds/own/override.js'
import type { Admission, Attempt } from '../../registry/registry.js'
import { errors } from '../../runtime/errors.js'
import { invalid } from '../../runtime/field-errors.js'
import { jsonEqual } from '../../runtime/json.js'
import { kindNamedBy } from './selected.js'

const NEEDED = ['get', 'patch']

const isOverridable = (kind: Kind | undefined) => kind === namespaceKind || (kind?.sync && kind.namespaced)

async function checkRights({ registry, request, caller }: Attempt, kind: Kind, resource: OverrideResource) {
  const { cluster, namespace } = request
  const name = kind === namespaceKind ? namespace : resource.name || undefined
  for (const verb of NEEDED) {
    const right = { verb, group: kind.group, resource: kind.plural, namespace, name }
    if (!caller || (await registry.authority.allows(caller, cluster, right))) continue
    const what = `${qualified(kind.plural, kind.group)}${name ? ` ${JSON.stringify(name)}` : ''}`
    const why = `User ${JSON.stringify(caller.name)} cannot ${verb} ${what}, which the Override selects`
    throw errors.forbidden(subjectOf(request.api, request.name), why)
  }
}

/** Whoever writes an Override must be able to read and change all that it selects, and all that it did select. */
export const requireRightsOverSelected: Admission = {
  async check(attempt) {
    const { registry, request, object, old } = attempt
    if (request.api.kind !== overrideKind || jsonEqual(object.spec, old?.spec)) return
    const kinds = await registry.catalog.kindsIn(request.cluster)
    const { resources } = (object as Override).spec
    const problems = resources.flatMap((resource, i) =>
      isOverridable(kindNamedBy(kinds, resource))
        ? []
        : invalid(
            `spec.resources[${i}]`,
            `${resource.apiVersion} ${resource.kind}`,
            'is no namespaced kind that this workspace syncs',
          ),
    )
    if (problems.length > 0) {
      throw errors.invalid({ group: overrideKind.group, kind: overrideKind.kind, name: request.name }, problems)
    }
    for (const resource of [...resources, ...((old as Override | undefined)?.spec.resources ?? [])]) {
      const kind = kindNamedBy(kinds, resource)
      if (kind) await checkRights(attempt, kind, resource)
    }
  },
}
