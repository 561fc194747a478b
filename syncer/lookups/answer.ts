/** Pure: what an order asks, and what the hub is told. */
import {
  LARGEST_ANSWER_BYTES,
  LOOKUP_PREFIX,
  QUESTION_KEY,
  type Answer,
  type Question,
} from '../../apis/cellplane/lookups.js'
import { TOKEN_TYPE, type KubeObject } from '../../apis/meta.js'
import { isObject, valueAt } from '../../src/runtime/json.js'
import type { Endpoint } from '../negotiation/discovery.js'
import type { HeldOrder } from '../orders/book.js'

/** As text. An order that is held or ends has no body, and asks nothing. */
export function questionIn(order: HeldOrder | undefined): string | undefined {
  const asks = order?.spec.resource === 'configmaps' && order.spec.object.name.startsWith(LOOKUP_PREFIX)
  const text = asks ? valueAt(order.body?.object, ['data', QUESTION_KEY]) : undefined
  return typeof text === 'string' ? text : undefined
}

export function parseQuestion(text: string): Question | undefined {
  try {
    const question: unknown = JSON.parse(text)
    const { group, resource, name = '', labelSelector = '' } = isObject(question) ? question : {}
    return [group, resource, name, labelSelector].every((it) => typeof it === 'string')
      ? (question as Question)
      : undefined
  } catch {
    return undefined
  }
}

/** A service-account token would give a tenant a way into the cluster that passes the syncer by. */
export function answerWith(found: Iterable<KubeObject>, endpoint: Endpoint): Pick<Answer, 'items' | 'problem'> {
  const { apiVersion, kind } = endpoint
  const items = [...found]
    .filter((object) => kind !== 'Secret' || valueAt(object, ['type']) !== TOKEN_TYPE)
    .map((object) => ({ ...object, apiVersion, kind }))
    .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1))
  if (Buffer.byteLength(JSON.stringify(items)) <= LARGEST_ANSWER_BYTES) return { items }
  return { problem: `the objects that match exceed the limit of ${LARGEST_ANSWER_BYTES} bytes` }
}
