import type { V1WindowsSecurityContextOptions } from '@kubernetes/client-node'
import type { Wire } from '../../../../../apis/meta.js'
import { type FieldError, invalid, notSupported, required } from '../../../../runtime/field-errors.js'
import { valueAt } from '../../../../runtime/json.js'
import { dnsSubdomainProblems } from '../../../../runtime/names.js'
import { problemsAt } from '../../../validation/metadata.js'
import type { PodSpec } from '../types.js'
import { forbiddenIf, invalidIf } from './rules.js'
import { locatedContainers } from './walk.js'

interface Unsupported {
  why: string
  pod: string[]
  container: string[]
}

const inContext = (...fields: string[]) => fields.map((field) => `securityContext.${field}`)

/** The fields that a Pod which names its operating system cannot have. */
const UNSUPPORTED = new Map<string, Unsupported>([
  [
    'linux',
    {
      why: 'windows options cannot be set for a linux pod',
      pod: inContext('windowsOptions'),
      container: inContext('windowsOptions'),
    },
  ],
  [
    'windows',
    {
      why: 'cannot be set for a windows pod',
      pod: [
        ...inContext('appArmorProfile', 'seLinuxOptions'),
        ...['hostUsers', 'hostPID', 'hostIPC'],
        ...inContext('seccompProfile', 'fsGroup', 'fsGroupChangePolicy', 'sysctls'),
        'shareProcessNamespace',
        ...inContext(
          'runAsUser',
          'runAsGroup',
          'supplementalGroups',
          'supplementalGroupsPolicy',
          'seLinuxChangePolicy',
        ),
      ],
      container: inContext(
        'appArmorProfile',
        'seLinuxOptions',
        'seccompProfile',
        'capabilities',
        'readOnlyRootFilesystem',
        'privileged',
        'allowPrivilegeEscalation',
        'procMount',
        'runAsUser',
        'runAsGroup',
      ),
    },
  ],
])

export function validateOperatingSystem(spec: PodSpec, path: string): FieldError[] {
  if (!spec.os) return []
  const { name } = spec.os
  const unsupported = UNSUPPORTED.get(name)
  if (!name) return [required(`${path}.os.name`)]
  if (!unsupported) return [notSupported(`${path}.os`, name, [...UNSUPPORTED.keys()])]
  const setAmong = (fields: string[], part: unknown, at: string) =>
    fields.flatMap((field) =>
      forbiddenIf(valueAt(part, field.split('.')) !== undefined, `${at}.${field}`, unsupported.why),
    )
  return [
    ...setAmong(unsupported.pod, spec, path),
    ...locatedContainers(spec, path).flatMap(([container, at]) => setAmong(unsupported.container, container, at)),
  ]
}

function userNameProblems(name: string): string[] {
  const parts = name.split('\\')
  if (name === '') return ['runAsUserName cannot be an empty string']
  if (/\p{Cc}/u.test(name)) return ['runAsUserName cannot contain control characters']
  if (parts.length > 2) return ['runAsUserName cannot contain more than one backslash']
  const user = parts.at(-1) ?? ''
  if (user === '') return ["runAsUserName's User cannot be empty"]
  if (user.length > 104) return ["runAsUserName's User length must not be longer than 104 characters"]
  if (/^[. ]+$/.test(user)) return ["runAsUserName's User cannot contain only periods or spaces"]
  return /["/:;|=,+*?<>@[\]]/.test(user)
    ? [`runAsUserName's User cannot contain the following characters: "/\\:;|=,+*?<>@[]`]
    : []
}

export function validateWindowsOptions(
  options: Wire<V1WindowsSecurityContextOptions> | undefined,
  path: string,
): FieldError[] {
  const { gmsaCredentialSpecName: specName, gmsaCredentialSpec, runAsUserName } = options ?? {}
  return [
    ...(specName === undefined ? [] : problemsAt(`${path}.gmsaCredentialSpecName`, specName, dnsSubdomainProblems)),
    ...invalidIf(
      gmsaCredentialSpec === '',
      `${path}.gmsaCredentialSpec`,
      '',
      'gmsaCredentialSpec cannot be an empty string',
    ),
    ...(runAsUserName === undefined ? [] : problemsAt(`${path}.runAsUserName`, runAsUserName, userNameProblems)),
  ]
}

/** Windows host processes come as whole Pods, on the node's network. */
export function validateHostProcess(spec: PodSpec, path: string): FieldError[] {
  const ofPod = spec.securityContext?.windowsOptions?.hostProcess
  const containers = locatedContainers(spec, path).map(([{ securityContext }, at]) => ({
    own: securityContext?.windowsOptions?.hostProcess,
    at,
  }))
  const found = containers
    .filter(({ own }) => ofPod !== undefined && own !== undefined && own !== ofPod)
    .map(({ own, at }) =>
      invalid(
        `${at}.securityContext.windowsOptions.hostProcess`,
        own,
        `pod hostProcess value must be identical if both are specified, was ${ofPod}`,
      ),
    )
  const count = containers.filter(({ own }) => own ?? ofPod).length
  if (count === 0) return found
  return [
    ...found,
    ...invalidIf(
      count < containers.length,
      path,
      '',
      'If pod contains any hostProcess containers then all containers must be HostProcess containers',
    ),
    ...invalidIf(
      !spec.hostNetwork,
      `${path}.hostNetwork`,
      false,
      'hostNetwork must be true if pod contains any hostProcess containers',
    ),
  ]
}
