import type { AnyClassifier } from '../../../apis/lib/classifier.js'
import { storageApi } from '../../registry/api.js'
import { AuthorClient } from '../../registry/author-client.js'
import { authorOf } from '../../registry/authorship.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import type { Registry } from '../../registry/registry.js'
import { hasReason } from '../../runtime/errors.js'
import { CONTROLLER_NAME } from './claims.js'

export const clientOfAuthor = (registry: Registry, cluster: string, classifier: AnyClassifier): AuthorClient =>
  new AuthorClient(registry, cluster, authorOf(classifier), `cellplane-${CONTROLLER_NAME}`)

async function refusalOf(
  author: AuthorClient,
  verb: string,
  name: string,
  subresource?: string,
): Promise<string | undefined> {
  try {
    await author.require(verb, storageApi(syncTargetKind), { name }, subresource)
    return undefined
  } catch (error) {
    if (hasReason(error, 'Forbidden')) return error.message
    throw error
  }
}

export interface Needs {
  /** It sets labels, or looks inside the cluster. Both are for those who may change the target. */
  wholeTarget: boolean
  cellTypes: string[]
  /** It selects the cluster's Secrets, which is for those who may have all that is delivered there. */
  secrets: boolean
}

/** Why the author may not do that to the target, if so. For cells alone, a cell provider's rights suffice. */
export async function refusalOn(author: AuthorClient, target: string, needs: Needs): Promise<string | undefined> {
  const refusal = await refusalOf(author, 'patch', target)
  if (!refusal && needs.secrets) return refusalOf(author, 'sync', target)
  if (!refusal || needs.wholeTarget) return refusal
  for (const type of needs.cellTypes) {
    const ofCell = await refusalOf(author, 'patch', type, 'cells')
    if (ofCell) return ofCell
  }
  return undefined
}
