/** The answers to lookups. They may hold Secrets, so they are kept as pulled Secrets are: beside their Delivery. */
import { deliveries, type Delivery } from '../../../../apis/cellplane/delivery.js'
import { LARGEST_ANSWER_BYTES, LOOKUP_PREFIX, type Answer } from '../../../../apis/cellplane/lookups.js'
import { pulledSecretKind } from '../../../registry/kinds/own/pulled-secret.js'
import { addressOf, type LocalClient } from '../../../registry/local-client.js'
import { errors } from '../../../runtime/errors.js'
import { isObject, valueAt } from '../../../runtime/json.js'

/** A syncer's word is not trusted to be well formed. */
export function asAnswer(body: unknown): Answer {
  const { order, question, items = [], problem = '' } = isObject(body) ? body : {}
  const texts = [question, problem, ...['workspace', 'namespace', 'name', 'uid'].map((key) => valueAt(order, [key]))]
  const hasItems = Array.isArray(items) && items.every((it) => typeof valueAt(it, ['metadata', 'name']) === 'string')
  if (hasItems && texts.every((text) => typeof text === 'string' && text.length <= 4096)) return body as Answer
  throw errors.badRequest('not a valid Answer')
}

/** `delivery` is the syncer's own. */
export async function recordAnswer(client: LocalClient, delivery: Delivery, answer: Answer): Promise<void> {
  const { resource, object } = delivery.spec
  if (resource !== 'configmaps' || !object.name.startsWith(LOOKUP_PREFIX)) {
    throw errors.badRequest('the order asks no question')
  }
  const items = Buffer.from(JSON.stringify(answer.items ?? []))
  if (items.length > LARGEST_ANSWER_BYTES) throw errors.tooLarge(`an answer has at most ${LARGEST_ANSWER_BYTES} bytes`)
  const { workspace, namespace, name, uid } = answer.order
  const spec = {
    name: answer.question,
    problem: answer.problem,
    details: { data: { items: items.toString('base64') } },
  }
  const ownerReferences = [{ apiVersion: deliveries.apiVersion, kind: deliveries.kind, name, uid }]
  const record = { metadata: { name, namespace, ownerReferences }, spec }
  const changed = await client.change(pulledSecretKind, addressOf(workspace, record), (old) => {
    old.metadata.ownerReferences = ownerReferences
    old.spec = spec
  })
  if (!changed) await client.create(pulledSecretKind, workspace, record)
}

export async function answerTo(client: LocalClient, cluster: string, delivery: Delivery) {
  const { spec } = (await client.get(pulledSecretKind, addressOf(cluster, delivery))) ?? {}
  if (!spec) return undefined
  const items = JSON.parse(Buffer.from(spec.details?.data?.items ?? '', 'base64').toString()) as Answer['items']
  return { question: spec.name, problem: spec.problem, items: items ?? [] }
}
