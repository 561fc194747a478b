/** Pure: the labels that tie kinds, instances and their objects together. */
import { createHash } from 'node:crypto'
import { digestOf } from '../../../apis/cellplane/lookups.js'
import type { GraphDefinition } from '../../../apis/kro/definition.js'
import { isReservedKey, KRO, labels } from '../../../apis/kro/names.js'
import { splitApiVersion, type KubeObject, type Labels } from '../../../apis/meta.js'
import { AUTHOR_ANNOTATION } from '../../registry/authorship.js'

/** A name can be longer than a label's value. */
export const asLabel = (name: string): string =>
  name.length <= 63 ? name : `${name.slice(0, 46)}-${digestOf(name).slice(0, 16)}`

const OURS = { [labels.owned]: 'true', [labels.version]: 'cellplane' }

export const definitionLabels = ({ metadata: { name, uid = '' } }: GraphDefinition): Labels => ({
  ...OURS,
  [labels.definitionName]: asLabel(name),
  [labels.definitionUID]: uid,
})

/** A template may copy all of its instance's marks. An inner instance would fight its outer one over these for ever. */
export const withoutOurMarks = (marks: Labels): Labels =>
  Object.fromEntries(
    Object.entries(marks).filter(([key]) => !isReservedKey(key) && key !== labels.setId && key !== AUTHOR_ANNOTATION),
  )

export function setIdOf({ apiVersion, kind, metadata: { name, namespace = '' } }: KubeObject): string {
  const text = [name, namespace, kind, splitApiVersion(apiVersion).group].join('.')
  return `applyset-${createHash('sha256').update(text).digest('base64url')}-v1`
}

export function memberLabels(instance: KubeObject, id: string): Labels {
  const { name, namespace, uid = '' } = instance.metadata
  const about = { name, ...(namespace && { namespace }), ...splitApiVersion(instance.apiVersion), kind: instance.kind }
  return {
    ...OURS,
    ...Object.fromEntries(Object.entries(about).map(([key, value]) => [`${KRO}/instance-${key}`, asLabel(value)])),
    [labels.instanceUID]: uid,
    [labels.node]: id,
    [labels.partOf]: setIdOf(instance),
  }
}
