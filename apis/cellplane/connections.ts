/** Connection details: the Secret that an object asks for in `spec.writeConnectionSecretToRef`. */
import { createHash } from 'node:crypto'
import { define, object, opaque, required } from '../define.js'
import { qualified, type GroupResource, type KubeObject } from '../meta.js'
import { GROUP } from './names.js'

/** The namespace of each workspace that holds its canonical Secrets. Like all `cellplane-*`, it is never synced. */
export const CONNECTIONS_NAMESPACE = 'cellplane-connections'

export const REFERENCE_FIELD = 'writeConnectionSecretToRef'

/** On the owner: the name of the copy, where the reference names the canonical Secret or there is no reference. */
export const COPY_NAME_ANNOTATION = `${GROUP}/connection-secret`

/** On a canonical Secret, a copy and a PulledSecret: the `ownerText` of the object that they are for. */
export const OWNER_ANNOTATION = `${GROUP}/connection-of`

/** On a copy: the UIDs of the only targets that get it, with commas between them. The rest have an operator's. */
export const READERS_ANNOTATION = `${GROUP}/connection-readers`

const OPT_OUTS = [`${GROUP}/ignore-connection-details`, 'appcat.vshn.io/ignore-connection-details']

/** An object that has connection details. `namespace` is empty if it is cluster-scoped. */
export interface Owner extends GroupResource {
  namespace: string
  name: string
}

interface SecretReference {
  name: string
  namespace?: string
}

/** Values are in base64. */
export interface Details {
  type?: string
  data?: Record<string, string>
}

/** What a syncer has found under the name that an object's copy refers to. With a `problem`, it sends no details. */
export interface Pull {
  name: string
  details?: Details
  problem?: string
}

export const pulledSecrets = define(
  GROUP,
  'PulledSecret',
  'Namespaced',
  object('What an operator wrote for the copy that a Delivery ordered. Named like it, and served to no user.', {
    spec: required(opaque<Pull>('The last details that the syncer sent, and any problem since.')),
  }),
)

type Referring = Pick<KubeObject, 'spec' | 'metadata'>

/** Presence counts, whatever the value. */
export const ignoresConnectionDetails = ({ metadata }: Pick<KubeObject, 'metadata'>): boolean =>
  OPT_OUTS.some((key) => metadata.annotations?.[key] !== undefined)

/** The object's own reference, not a copy of it. */
export function referenceOf({ spec }: Pick<KubeObject, 'spec'>): SecretReference | undefined {
  const reference = (spec as Record<string, Partial<SecretReference> | null> | null | undefined)?.[REFERENCE_FIELD]
  return typeof reference?.name === 'string' && reference.name ? (reference as SecretReference) : undefined
}

export const ownerText = ({ group, resource, namespace, name }: Owner): string =>
  `${qualified(resource, group)}/${namespace}/${name}`

/** 32 hex digits, which end the canonical Secret's name. */
export const connectionId = (owner: Owner): string =>
  createHash('sha256').update(ownerText(owner)).digest('hex').slice(0, 32)

export const idInName = (secretName: string): string | undefined => /(?:^|-)([0-9a-f]{32})$/.exec(secretName)?.[1]

/** Needs no UID, so it is known before the owner is created. */
export function canonicalName(owner: Owner): string {
  const words = `${owner.namespace} ${owner.name}`
    .toLowerCase()
    .slice(0, 128)
    .match(/[a-z0-9]+/g)
  return [...(words ?? []), connectionId(owner)].join('-')
}

/** The name that the object asks its Secret to have. Undefined if it asks for none, or opts out. */
export function askedName(object: Referring): string | undefined {
  if (ignoresConnectionDetails(object)) return undefined
  const reference = referenceOf(object)
  if (reference && reference.namespace !== CONNECTIONS_NAMESPACE) return reference.name
  return object.metadata.annotations?.[COPY_NAME_ANNOTATION] || reference?.name
}

/**
 * Alters the object so that a controller which follows its reference writes the canonical Secret. The name that was
 * asked for moves to an annotation. Changes nothing the second time, without a reference, or after an opt-out.
 */
export function pointAtCanonical(object: Referring, owner: Owner): void {
  const reference = referenceOf(object)
  if (!reference || ignoresConnectionDetails(object)) return
  const name = canonicalName(owner)
  // A manifest that was made from another object's names that one's canonical Secret.
  const isCanonical = reference.namespace === CONNECTIONS_NAMESPACE && idInName(reference.name) !== undefined
  if (!isCanonical || !object.metadata.annotations?.[COPY_NAME_ANNOTATION]) {
    object.metadata.annotations = { ...object.metadata.annotations, [COPY_NAME_ANNOTATION]: reference.name }
  }
  Object.assign(reference, { name, namespace: CONNECTIONS_NAMESPACE })
}

/** Undefined for any object but a copy of connection details. */
export const readersOf = ({ kind, metadata }: Pick<KubeObject, 'kind' | 'metadata'>): string[] | undefined =>
  kind === 'Secret' ? metadata.annotations?.[READERS_ANNOTATION]?.split(',') : undefined

/** Whether the object is a copy of connection details that would be in an operator's way on this target. */
export const isLeftToOperator = (object: KubeObject | undefined, targetUID: string): boolean =>
  object !== undefined && readersOf(object)?.includes(targetUID) === false
