import type { GraphDefinition } from '../../../apis/kro/definition.js'
import { AuthorClient } from '../../registry/author-client.js'
import { authorOf } from '../../registry/authorship.js'
import { graphDefinitionKind } from '../../registry/kinds/graphs/index.js'
import type { Admission, Attempt } from '../../registry/registry.js'
import { errors } from '../../runtime/errors.js'
import { jsonEqual } from '../../runtime/json.js'
import { limits } from '../../runtime/limits.js'

async function judge({ registry, request, object, old }: Attempt) {
  if (request.api.kind !== graphDefinitionKind || jsonEqual(object.spec, old?.spec)) return undefined
  const { checkDefinition } = await import('./load.js')
  return checkDefinition(new AuthorClient(registry, request.cluster, authorOf(object), ''), object as GraphDefinition)
}

/** A kind that is unknown is only warned of, because the next document of the same file may bring it. */
export const refuseBrokenGraphs: Admission = {
  async check(attempt) {
    const { faults = [] } = (await judge(attempt)) ?? {}
    if (faults.length === 0) return
    const { group, kind } = graphDefinitionKind
    throw errors.invalid({ group, kind, name: attempt.object.metadata.name }, faults.slice(0, limits.faultsReported))
  },

  async warnings(attempt) {
    const { unknown = [] } = (await judge(attempt)) ?? {}
    return unknown.map(
      ({ field, message }) => `${field}: ${message.replace(/^.*?: /, '')}; the definition waits for it`,
    )
  },
}
