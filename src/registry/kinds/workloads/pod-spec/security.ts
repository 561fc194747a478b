import type { V1PodSecurityContext, V1SeccompProfile, V1Sysctl } from '@kubernetes/client-node'
import type { Wire } from '../../../../../apis/meta.js'
import { type FieldError, invalid, required, tooLong } from '../../../../runtime/field-errors.js'
import { between, each, oneOf } from '../../../validation/checks.js'
import type { Container, PodSpec } from '../types.js'
import { validateWindowsOptions } from './operating-system.js'
import { descendingPath, forbiddenIf, invalidIf, unique } from './rules.js'
import { locatedContainers } from './walk.js'

type Profile = Wire<V1SeccompProfile>

const PROFILE_TYPES = ['Localhost', 'RuntimeDefault', 'Unconfined']
const LONGEST_PROFILE = 4095
const LONGEST_SYSCTL = 253
const SYSCTL = '([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?'
const sysctlPattern = new RegExp(`^${SYSCTL}$`)

const unixId = (id: number | undefined, path: string): FieldError[] => between(id, path, 0, 2 ** 31 - 1)

function validateSeccomp(profile: Profile | undefined, path: string): FieldError[] {
  if (!profile) return []
  const { type, localhostProfile } = profile
  const at = `${path}.localhostProfile`
  if (type === 'Localhost') {
    return localhostProfile === undefined
      ? [required(at, 'must be set when seccomp type is Localhost')]
      : descendingPath(localhostProfile, at)
  }
  return [
    ...(type
      ? oneOf(type, `${path}.type`, PROFILE_TYPES)
      : [required(`${path}.type`, 'type is required when seccompProfile is set')]),
    ...invalidIf(localhostProfile !== undefined, at, profile, 'can only be set when seccomp type is Localhost'),
  ]
}

function validateAppArmor(profile: Profile | undefined, path: string): FieldError[] {
  if (!profile) return []
  const { type, localhostProfile: name } = profile
  const at = `${path}.localhostProfile`
  if (!type) return [required(`${path}.type`, 'type is required when appArmorProfile is set')]
  if (!PROFILE_TYPES.includes(type)) return oneOf(type, `${path}.type`, PROFILE_TYPES)
  if (type !== 'Localhost')
    return invalidIf(name !== undefined, at, name, 'can only be set when AppArmor type is Localhost')
  if (!name) return [required(at, 'must be set when AppArmor type is Localhost')]
  return [
    ...invalidIf(name !== name.trim(), at, name, 'must not be padded with whitespace'),
    ...(name.length > LONGEST_PROFILE ? [tooLong(at, LONGEST_PROFILE)] : []),
  ]
}

export function validateContainerSecurity(
  { securityContext: context }: Container,
  path: string,
  spec: PodSpec,
): FieldError[] {
  if (!context) return []
  const { procMount, allowPrivilegeEscalation, privileged, capabilities } = context
  const contradiction = (broken: unknown, what: string) =>
    invalidIf(
      allowPrivilegeEscalation === false && broken,
      path,
      context,
      `cannot set \`allowPrivilegeEscalation\` to false and ${what}`,
    )
  return [
    ...unixId(context.runAsUser, `${path}.runAsUser`),
    ...unixId(context.runAsGroup, `${path}.runAsGroup`),
    ...oneOf(procMount, `${path}.procMount`, ['Default', 'Unmasked']),
    ...invalidIf(
      procMount === 'Unmasked' && spec.hostUsers !== false,
      `${path}.procMount`,
      procMount,
      '`hostUsers` must be false to use `Unmasked`',
    ),
    ...validateSeccomp(context.seccompProfile, `${path}.seccompProfile`),
    ...contradiction(privileged, '`privileged` to true'),
    ...contradiction(capabilities?.add?.includes('CAP_SYS_ADMIN'), '`capabilities.Add` CAP_SYS_ADMIN'),
    ...validateWindowsOptions(context.windowsOptions, `${path}.windowsOptions`),
    ...validateAppArmor(context.appArmorProfile, `${path}.appArmorProfile`),
  ]
}

function validateSysctls(
  sysctls: Wire<V1Sysctl>[] | undefined,
  path: string,
  { hostNetwork, hostIPC }: PodSpec,
): FieldError[] {
  const seen = new Set<string>()
  return each(sysctls, path, ({ name }, item) => {
    const at = `${item}.name`
    if (!name) return [required(at)]
    if (name.length > LONGEST_SYSCTL || !sysctlPattern.test(name)) {
      return [invalid(at, name, `must have at most ${LONGEST_SYSCTL} characters and match regex ^${SYSCTL}$`)]
    }
    const isIpc = /^(kernel[./](sem|shm(all|max|mni|_rmid_forced)?|msg(max|mnb|mni)?)$|fs[./]mqueue[./])/.test(name)
    return [
      ...unique(seen, name, at),
      ...invalidIf(hostNetwork && /^net[./]/.test(name), at, name, "may not be specified when 'hostNetwork' is true"),
      ...invalidIf(hostIPC && isIpc, at, name, "may not be specified when 'hostIPC' is true"),
    ]
  })
}

export function validatePodSecurity(spec: PodSpec, specPath: string): FieldError[] {
  const context: Wire<V1PodSecurityContext> = spec.securityContext ?? {}
  const path = `${specPath}.securityContext`
  return [
    ...(['fsGroup', 'runAsUser', 'runAsGroup'] as const).flatMap((field) => unixId(context[field], `${path}.${field}`)),
    ...each(context.supplementalGroups, `${path}.supplementalGroups`, unixId),
    ...invalidIf(
      spec.shareProcessNamespace && spec.hostPID,
      `${path}.shareProcessNamespace`,
      true,
      'ShareProcessNamespace and HostPID cannot both be enabled',
    ),
    ...validateSysctls(context.sysctls, `${path}.sysctls`, spec),
    ...oneOf(context.fsGroupChangePolicy, `${path}.fsGroupChangePolicy`, ['Always', 'OnRootMismatch']),
    ...validateSeccomp(context.seccompProfile, `${path}.seccompProfile`),
    ...validateWindowsOptions(context.windowsOptions, `${path}.windowsOptions`),
    ...validateAppArmor(context.appArmorProfile, `${path}.appArmorProfile`),
    ...oneOf(context.supplementalGroupsPolicy, `${path}.supplementalGroupsPolicy`, ['Merge', 'Strict']),
    ...oneOf(context.seLinuxChangePolicy, `${path}.seLinuxChangePolicy`, ['Recursive']),
  ]
}

/** A Pod with a user namespace of its own can share no other namespace with its node. */
export function validateHostUsers(spec: PodSpec, path: string): FieldError[] {
  if (spec.hostUsers !== false) return []
  const why = 'when `hostUsers` is false'
  return [
    ...forbiddenIf(spec.hostNetwork, `${path}.hostNetwork`, why),
    ...forbiddenIf(spec.hostPID, `${path}.HostPID`, why),
    ...forbiddenIf(spec.hostIPC, `${path}.HostIPC`, why),
    ...locatedContainers(spec, path).flatMap(([{ volumeDevices }, at]) =>
      forbiddenIf(volumeDevices, `${at}.volumeDevices`, why),
    ),
  ]
}
