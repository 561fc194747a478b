/** Connection details: the Secret that an object asks for in `spec.writeConnectionSecretToRef`. */
import { createHash } from 'node:crypto'
import { qualified, type GroupResource, type KubeObject } from '../meta.js'
import { GROUP } from './names.js'

/** The namespace of each workspace that holds its canonical Secrets. Like all `cellplane-*`, it is never synced. */
export const CONNECTIONS_NAMESPACE = 'cellplane-connections'

export const REFERENCE_FIELD = 'writeConnectionSecretToRef'

/** On the owner: the name of the copy, where the reference names the canonical Secret or there is no reference. */
export const COPY_NAME_ANNOTATION = `${GROUP}/connection-secret`

const OPT_OUTS = [`${GROUP}/ignore-connection-details`, 'appcat.vshn.io/ignore-connection-details']

/** An object that has connection details. `namespace` is empty if it is cluster-scoped. */
export interface Owner extends GroupResource {
  namespace: string
  name: string
}

export interface SecretReference {
  name: string
  namespace?: string
}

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
  if (reference.name !== name) {
    object.metadata.annotations = { ...object.metadata.annotations, [COPY_NAME_ANNOTATION]: reference.name }
  }
  Object.assign(reference, { name, namespace: CONNECTIONS_NAMESPACE })
}
