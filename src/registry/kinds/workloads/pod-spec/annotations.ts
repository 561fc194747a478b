import type { FieldError } from '../../../../runtime/field-errors.js'
import type { PodSpec } from '../types.js'
import { APP_ARMOR_PREFIX, profileNamed } from './app-armor.js'
import { descendingPath, forbiddenIf, invalidIf } from './rules.js'
import { containersOf } from './walk.js'

const MIRROR = 'kubernetes.io/config.mirror'
const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost'
export const POD_SECCOMP = 'seccomp.security.alpha.kubernetes.io/pod'
export const SECCOMP_PREFIX = 'container.seccomp.security.alpha.kubernetes.io/'

function validateSeccompName(name: string, path: string): FieldError[] {
  if (name.startsWith('localhost/')) return descendingPath(name.slice('localhost/'.length), path)
  return invalidIf(
    !['runtime/default', 'docker/default', 'unconfined'].includes(name),
    path,
    name,
    'must be a valid seccomp profile',
  )
}

const isInt32 = (text: string): boolean => /^(0|-\d+|[1-9]\d*)$/.test(text) && Number(text) === (Number(text) | 0)

/** The annotations that have a meaning on a Pod. */
export function validatePodAnnotations(
  annotations: Record<string, string> | undefined,
  spec: PodSpec,
  path: string,
): FieldError[] {
  if (!annotations) return []
  const containers = new Set(containersOf(spec).map(({ name }) => name))
  return Object.entries(annotations).flatMap(([key, value]) => {
    const at = `${path}[${key}]`
    if (key === MIRROR)
      return invalidIf(!spec.nodeName, at, value, 'must set spec.nodeName if mirror pod annotation is set')
    if (key === DELETION_COST) return invalidIf(!isInt32(value), at, value, 'must be a 32bit integer')
    if (key === POD_SECCOMP || key.startsWith(SECCOMP_PREFIX)) return validateSeccompName(value, `${path}.${key}`)
    if (!key.startsWith(APP_ARMOR_PREFIX)) return []
    const container = key.slice(APP_ARMOR_PREFIX.length)
    return [
      ...invalidIf(!containers.has(container), at, container, 'container not found'),
      ...invalidIf(value && !profileNamed(value), at, value, `invalid AppArmor profile name: ${JSON.stringify(value)}`),
    ]
  })
}

/** The annotations that a Pod keeps for life. */
export function validatePodAnnotationChange(
  next: Record<string, string> = {},
  old: Record<string, string> = {},
): FieldError[] {
  const refuse = (verb: string, keys: string[]) =>
    keys.flatMap((key) => {
      const what = key === MIRROR ? 'mirror pod annotation' : 'AppArmor annotations'
      const isFixed = key === MIRROR || key.startsWith(APP_ARMOR_PREFIX)
      return forbiddenIf(isFixed, `metadata.annotations[${key}]`, `may not ${verb} ${what}`)
    })
  const changed = Object.keys(old).filter((key) => next[key] !== old[key])
  const added = Object.keys(next).filter((key) => !Object.hasOwn(old, key))
  return [...refuse('remove or update', changed), ...refuse('add', added)]
}
