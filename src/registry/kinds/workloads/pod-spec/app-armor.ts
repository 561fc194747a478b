import type { V1AppArmorProfile } from '@kubernetes/client-node'
import type { Wire } from '../../../../../apis/meta.js'
import { jsonEqual } from '../../../../runtime/json.js'
import type { Container, Pod } from '../types.js'
import { containersOf } from './walk.js'

/** Followed by a container's name: how AppArmor profiles were chosen before they had a field. */
export const APP_ARMOR_PREFIX = 'container.apparmor.security.beta.kubernetes.io/'

export function profileNamed(text: string | undefined): Wire<V1AppArmorProfile> | undefined {
  if (text === 'runtime/default') return { type: 'RuntimeDefault' }
  if (text === 'unconfined') return { type: 'Unconfined' }
  if (text?.startsWith('localhost/')) return { type: 'Localhost', localhostProfile: text.slice('localhost/'.length) }
  return undefined
}

export const annotatedProfile = (annotations: Record<string, string> | undefined, { name }: Container) =>
  profileNamed(annotations?.[APP_ARMOR_PREFIX + name])

export function copyAnnotatedProfiles({ metadata, spec }: Pod): void {
  if (spec.os?.name === 'windows') return
  for (const container of containersOf(spec)) {
    const profile = annotatedProfile(metadata.annotations, container)
    if (!profile || profile.localhostProfile === '' || jsonEqual(profile, spec.securityContext?.appArmorProfile))
      continue
    container.securityContext ??= {}
    container.securityContext.appArmorProfile ??= profile
  }
}
