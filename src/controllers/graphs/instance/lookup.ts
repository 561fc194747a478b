/** Reads objects on a target through its syncer. */
import { digestOf, LOOKUP_PREFIX, QUESTION_KEY, type Question } from '../../../../apis/cellplane/lookups.js'
import { annotations } from '../../../../apis/cellplane/names.js'
import type { KubeObject } from '../../../../apis/meta.js'
import { findApi, fromStorage, toStorage, type Api } from '../../../registry/api.js'
import { coerceBuiltIn } from '../../../registry/coerce.js'
import { pulledSecretKind } from '../../../registry/kinds/own/pulled-secret.js'
import { addressOf } from '../../../registry/local-client.js'
import { pruneUnknown } from '../../../registry/structural/index.js'
import { formatSelector } from '../../../runtime/selectors.js'
import { canBePinned, type ObjectType, type Query } from '../compile/resource.js'
import { GraphError, Pending } from '../faults.js'
import { answerTo } from '../sites/answers.js'
import { copyOn } from '../sites/copies.js'
import type { Pass } from './pass.js'

function inVersion(api: Api, item: KubeObject, namespace: string): KubeObject {
  const { kind } = api
  const sent = findApi(kind, item.apiVersion)
  if (!sent) throw new GraphError(`the hub cannot read a ${kind.kind} in ${item.apiVersion}`)
  if (kind.custom) pruneUnknown(item, sent.version.schema())
  else coerceBuiltIn(item, sent.version.schema())
  return fromStorage(api, toStorage(kind, { ...item, metadata: { ...item.metadata, namespace } }))
}

/** The author needs the right to read the same on the hub. `namespace` is the hub's name for it. */
export async function lookUp(pass: Pass, id: string, target: string, type: ObjectType, query: Query) {
  const { reach, hub, instance } = pass
  const { namespace = '', name, selector } = query
  const api = await hub.apiOf(type)
  if (!canBePinned(api)) throw new GraphError(`a syncer reads only namespaced kinds of exports, and no ${type.kind}`)
  await reach.author.require(selector ? 'list' : 'get', api, { namespace, name })

  const { group, plural: resource } = api.kind
  const question: Question = { group, resource, name, labelSelector: selector && formatSelector(selector) }
  const text = JSON.stringify(question)
  const carrier = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: {
      name: LOOKUP_PREFIX + digestOf([instance.metadata.uid, id, target, text].join('/')),
      namespace,
      annotations: { [annotations.targets]: target },
    },
    data: { [QUESTION_KEY]: text },
  }
  const asked = await pass.once(`${namespace}/${carrier.metadata.name}`, () => pass.put(id, hub, carrier))
  const { delivery, lack } = await copyOn(reach, target, await hub.apiOf(carrier), asked)
  if (lack) throw new (lack.isFailure ? GraphError : Pending)(`to read a ${type.kind}, ${lack.message}`)

  if (delivery) reach.attention.watch(pulledSecretKind, addressOf(reach.cluster, delivery))
  const answer = delivery && (await answerTo(reach.client, reach.cluster, delivery))
  if (!answer) throw new Pending(`${target} has not said yet which ${resource} it has`)
  if (answer.question !== digestOf(text))
    throw new GraphError(`an Override changes the ConfigMap ${asked.metadata.name}`)
  if (answer.problem) throw new GraphError(`${target}: ${answer.problem}`)
  return answer.items.map((item) => inVersion(api, item, namespace))
}
