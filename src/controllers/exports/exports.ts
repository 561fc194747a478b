import { randomBytes } from 'node:crypto'
import { IDENTITY_KEY, IDENTITY_NAMESPACE, providerUrl, type ApiExport } from '../../../apis/apis/api-export.js'
import { APIS_GROUP } from '../../../apis/apis/api-resource-schema.js'
import { annotations } from '../../../apis/cellplane/names.js'
import { timestamp } from '../../../apis/meta.js'
import { namespaceKind } from '../../registry/kinds/core/namespace.js'
import { secretKind } from '../../registry/kinds/core/secret.js'
import { apiExportKind } from '../../registry/kinds/exports/api-export.js'
import { identityOfKey } from '../../registry/kinds/exports/identity.js'
import { addressOf, type LocalClient } from '../../registry/local-client.js'
import { withConditions } from '../../runtime/conditions.js'
import { ApiError } from '../../runtime/errors.js'
import { jsonEqual } from '../../runtime/json.js'
import type { Controller } from '../controller.js'
import { conditionOf } from './binding-status.js'
import { problemsOf, readPublished } from './published.js'
import type { Problem } from './references.js'

type SecretRef = NonNullable<NonNullable<ApiExport['spec']['identity']>['secretRef']>

/** An export that is made again finds the Secret of the one before, and so keeps its consumers. */
async function ensureSecret(client: LocalClient, cluster: string, secretRef: SecretRef): Promise<Problem[]> {
  const staysHere = { [annotations.skipSync]: 'true' }
  try {
    await client.ensure(namespaceKind, cluster, { metadata: { name: secretRef.namespace, annotations: staysHere } })
    const data = { [IDENTITY_KEY]: randomBytes(32).toString('base64') }
    await client.ensure(secretKind, cluster, { metadata: { ...secretRef, annotations: staysHere }, data })
    return []
  } catch (error) {
    if (error instanceof ApiError) return [{ reason: 'IdentityGenerationFailed', message: error.message }]
    throw error
  }
}

/** The hash that an export has once had stands, whatever becomes of its Secret. */
async function identify(client: LocalClient, cluster: string, { metadata, spec, status }: ApiExport) {
  const secretRef = spec.identity?.secretRef ?? { namespace: IDENTITY_NAMESPACE, name: metadata.name }
  const problems =
    spec.identity?.secretRef || status?.identityHash ? [] : await ensureSecret(client, cluster, secretRef)
  const key = (await client.get(secretKind, { cluster, ...secretRef }))?.data?.[IDENTITY_KEY]
  const hash = key ? identityOfKey(Buffer.from(key, 'base64')) : undefined
  const identityHash = status?.identityHash ?? hash
  if (!hash || hash !== identityHash) {
    const fault = hash
      ? 'holds another key than the one that made the identity'
      : `with the entry ${IDENTITY_KEY} is missing`
    const message = `the Secret ${secretRef.namespace}/${secretRef.name} ${fault}`
    problems.push({ reason: 'IdentityVerificationFailed', message })
  }
  return { secretRef, identityHash, problems }
}

async function reconcile(client: LocalClient, hubUrl: string, cluster: string, old: ApiExport): Promise<void> {
  const { name, generation } = old.metadata
  const { secretRef, identityHash, problems } = await identify(client, cluster, old)
  const published = await readPublished(client, cluster, name)
  const ofSchemas =
    published && problemsOf(published).map((message) => ({ reason: 'APIResourceSchemaInvalid', message }))
  const conditions = [
    conditionOf('IdentityValid', problems),
    ...(ofSchemas ? [conditionOf('SchemasValid', ofSchemas)] : []),
    conditionOf('VirtualWorkspaceURLsReady', []),
  ].map((planned) => ({ ...planned, observedGeneration: generation }))
  const status = {
    identityHash,
    virtualWorkspaces: [{ url: providerUrl(hubUrl, cluster, name) }],
    conditions: withConditions(old.status?.conditions, conditions, timestamp()),
  }
  if (identityHash && !old.spec.identity?.secretRef)
    await client.change(
      apiExportKind,
      addressOf(cluster, old),
      ({ spec }) => (spec.identity = { secretRef, ...spec.identity }),
    )
  else if (!jsonEqual(status, old.status)) await client.update(apiExportKind, cluster, { ...old, status }, 'status')
}

/** Gives each APIExport its identity and its endpoint, and says what is wrong with its schemas. */
export const exportController = (hubUrl: string): Controller => ({
  name: 'exports',
  async start(context) {
    const { client } = context
    const exporting = new Set<string>()
    const queue = context.queue<string>(async (cluster) => {
      exporting.add(cluster)
      const found = await client.list(apiExportKind, { cluster })
      if (found.length === 0) exporting.delete(cluster)
      for (const apiExport of found) await reconcile(client, hubUrl, cluster, apiExport)
    })
    await context.observeEverything((_change, { cluster, group, resource }) => {
      const bears = group === APIS_GROUP || (group === secretKind.group && resource === secretKind.plural)
      if (bears && exporting.has(cluster)) queue.add(cluster)
    })
    await context.observe(apiExportKind, ({ cluster }) => queue.add(cluster))
  },
})
