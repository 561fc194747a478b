/** DNS names of Services that an object spells out. They hold a namespace's name, which a target may change. */
import type { KubeObject } from '../../apis/meta.js'
import type { Kind } from '../registry/kind.js'
import { secretKind } from '../registry/kinds/core/secret.js'
import { isObject, valueAt } from '../runtime/json.js'

const SERVICE_NAME = /(?<![a-z0-9-])(?<!(?<![a-z0-9-])kubernetes\.(?=default\.))([a-z0-9-]{1,63})\.svc(?![a-z0-9-])/g
const MOST_NAMESPACES = 10

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value]
  return Array.isArray(value) || isObject(value) ? Object.values(value).flatMap(textsIn) : []
}

/** The first few that come before `.svc`. `kubernetes.default.svc` is the cluster's own, wherever it is written. */
export function namespacesSpelledOut(kind: Kind, object: KubeObject): string[] {
  const { metadata, status, ...content } = object
  const decoded =
    kind === secretKind ? textsIn(valueAt(content, ['data'])).map((text) => Buffer.from(text, 'base64').toString()) : []
  const texts = [...textsIn(content), ...textsIn(metadata.annotations), ...decoded].filter((it) => it.includes('.svc'))
  const names = texts.flatMap((text) => Array.from(text.matchAll(SERVICE_NAME), ([, name = '']) => name))
  return [...new Set(names)].slice(0, MOST_NAMESPACES)
}
