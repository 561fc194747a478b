/** A seccomp or AppArmor profile that is chosen both by its old annotation and by its field must be the same in both. */
import type { FieldError } from '../../../../runtime/field-errors.js'
import type { PodSpec } from '../types.js'
import { POD_SECCOMP, SECCOMP_PREFIX } from './annotations.js'
import { APP_ARMOR_PREFIX, profileNamed } from './app-armor.js'
import { forbiddenIf } from './rules.js'
import { locatedContainers } from './walk.js'

interface Profile {
  type: string
  localhostProfile?: string
}

function agreement(what: string, annotation: string | undefined, field: Profile | undefined, path: string) {
  if (annotation === undefined || !field) return []
  const named = profileNamed(annotation)
  const why = (part: string) => `${what} ${part} in annotation and field must match`
  if (named?.type !== field.type) return forbiddenIf(true, `${path}.type`, why('type'))
  const differs = named.type === 'Localhost' && named.localhostProfile !== field.localhostProfile
  return forbiddenIf(differs, `${path}.localhostProfile`, why('profile'))
}

export function validateProfileAgreement(
  annotations: Record<string, string> | undefined,
  spec: PodSpec,
  path: string,
): FieldError[] {
  if (!annotations) return []
  const containers = locatedContainers(spec, path)
  const seccomp = (key: string, field: Profile | undefined, at: string) => {
    const annotation = annotations[key] === 'docker/default' ? 'runtime/default' : annotations[key]
    return agreement('seccomp', annotation, field, `${at}.securityContext.seccompProfile`)
  }
  return [
    ...seccomp(POD_SECCOMP, spec.securityContext?.seccompProfile, path),
    ...containers.flatMap(([{ name, securityContext }, at]) =>
      seccomp(SECCOMP_PREFIX + name, securityContext?.seccompProfile, at),
    ),
    ...(spec.os?.name === 'windows' ? [] : containers).flatMap(([{ name, securityContext }, at]) => {
      const field = securityContext?.appArmorProfile ?? spec.securityContext?.appArmorProfile
      return agreement('apparmor', annotations[APP_ARMOR_PREFIX + name], field, `${at}.securityContext.appArmorProfile`)
    }),
  ]
}
