/** One evaluation of a ManagementClusterClassifier. */
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { ManagementClusterClassifier, ResourceSelector } from '../../../apis/lib/classifier.js'
import { apiVersionOf, type KubeObject } from '../../../apis/meta.js'
import type { Api } from '../../registry/api.js'
import type { AuthorClient } from '../../registry/author-client.js'
import { ApiError } from '../../runtime/errors.js'
import { isObject } from '../../runtime/json.js'
import { limits } from '../../runtime/limits.js'
import type { Group, Job } from '../../runtime/lua/job.js'
import { labelSelectorOf, scriptInput, selectsSecrets, TOO_MANY_BYTES } from '../../runtime/resource-selectors.js'
import { matchesSelector } from '../../runtime/selectors.js'

const TARGET_KINDS = ['synctarget', 'sveltoscluster', 'cluster']
const OBJECTS_PER_TURN = 200
const MOST_SKIPS_NAMED = 5

/** Without `names` the evaluation has failed. With them, `failure` tells of entries that were skipped. */
export interface Verdict {
  names?: ReadonlySet<string>
  failure?: string
}

/** A change to one of these objects calls for another evaluation. What is unset may be anything. */
export interface Interest {
  group: string
  resource?: string
  namespace?: string
  name?: string
}

async function select(author: AuthorClient, api: Api, selector: ResourceSelector): Promise<KubeObject[]> {
  const { namespace, name } = selector
  const labels = labelSelectorOf(selector)
  if (name && (namespace || !api.kind.namespaced)) {
    const object = await author.get(api, { namespace, name })
    return object && matchesSelector(labels, object.metadata.labels) ? [object] : []
  }
  const objects = await author.list(api, { namespace, selector: labels })
  return name ? objects.filter(({ metadata }) => metadata.name === name) : objects
}

/** The job for the sandbox, or why there is none. `follow` hears of each selection before it is read. */
export async function gather(
  author: AuthorClient,
  { spec }: ManagementClusterClassifier,
  follow: (interest: Interest) => void,
): Promise<Job | string> {
  const groups: Group[] = []
  let room = limits.classifiedBytes
  for (const [i, selector] of spec.matchResources.entries()) {
    const { group, version, kind, namespace, name, evaluate, evaluateCEL } = selector
    const [field, apiVersion] = [`spec.matchResources[${i}]`, apiVersionOf(group, version)]
    const api = await author.find({ apiVersion, kind })
    if (!api) {
      follow({ group })
      return `${field}: the workspace has no kind ${kind} in ${apiVersion}`
    }
    follow({ group: api.kind.group, resource: api.kind.plural, namespace: api.kind.namespaced ? namespace : '', name })
    const objects: string[] = []
    try {
      for (const object of await select(author, api, selector)) {
        if (object.metadata.deletionTimestamp) continue
        const json = scriptInput(object)
        if ((room -= json.length) < 0) return TOO_MANY_BYTES
        if (objects.push(json) % OBJECTS_PER_TURN === 0) await nextTurn()
      }
    } catch (error) {
      if (error instanceof ApiError && error.code < 500) return `${field}: ${error.message}`
      throw error
    }
    groups.push({ field, objects, evaluate, evaluateCEL })
  }
  const script = { source: spec.classificationLua, field: 'spec.classificationLua', gives: 'value' } as const
  return { groups, script, isSecret: spec.matchResources.some(selectsSecrets) }
}

/** What the script's result says. It is not quoted, as it may be made of Secrets. */
export function verdictOf(result: unknown): Verdict {
  if (!Array.isArray(result)) {
    return { failure: 'spec.classificationLua: evaluate must return a list of {kind, name}, or {} for no target' }
  }
  const names = new Set<string>()
  const skips: string[] = []
  for (const [i, entry] of result.entries()) {
    const { kind, name } = isObject(entry) ? entry : {}
    if (typeof name !== 'string' || !name) skips.push(`entry ${i + 1} has no name`)
    else if (typeof kind === 'string' && TARGET_KINDS.includes(kind.toLowerCase())) names.add(name)
    else skips.push(`the kind of entry ${i + 1} is not SyncTarget, SveltosCluster or Cluster`)
  }
  const failure = `skipped ${skips.length} of the script's entries: ${skips.slice(0, MOST_SKIPS_NAMED).join('; ')}`
  return { names, failure: skips.length > 0 ? failure : undefined }
}
