import type { LabelSelector } from '../../../../../apis/meta.js'
import { collect, repeats } from '../../../validation/checks.js'
import { addressWarnings } from '../../networking/addresses.js'
import type { Container, PodSpec, Volume } from '../types.js'
import { POD_SECCOMP, SECCOMP_PREFIX } from './annotations.js'
import { APP_ARMOR_PREFIX } from './app-armor.js'
import { hiddenVariableWarnings, portWarnings, resourceWarnings } from './container-warnings.js'
import { located, type Located, locatedContainers, podAffinityTerms, PREFERRED, REQUIRED } from './walk.js'

const NODE_LABELS = new Map([
  ['beta.kubernetes.io/arch', 'deprecated since v1.14; use "kubernetes.io/arch" instead'],
  ['beta.kubernetes.io/os', 'deprecated since v1.14; use "kubernetes.io/os" instead'],
  ['failure-domain.beta.kubernetes.io/region', 'deprecated since v1.17; use "topology.kubernetes.io/region" instead'],
  ['failure-domain.beta.kubernetes.io/zone', 'deprecated since v1.17; use "topology.kubernetes.io/zone" instead'],
  ['beta.kubernetes.io/instance-type', 'deprecated since v1.17; use "node.kubernetes.io/instance-type" instead'],
  ['node-role.kubernetes.io/master', 'use "node-role.kubernetes.io/control-plane" instead'],
])

const ANNOTATIONS = new Map([
  ['scheduler.alpha.kubernetes.io/critical-pod', 'non-functional in v1.16+; use the "priorityClassName" field instead'],
  ['security.alpha.kubernetes.io/sysctls', 'non-functional in v1.11+; use the "sysctls" field instead'],
  ['security.alpha.kubernetes.io/unsafe-sysctls', 'non-functional in v1.11+; use the "sysctls" field instead'],
])

const VOLUME_SOURCES: [keyof Volume, string][] = [
  ['photonPersistentDisk', 'deprecated in v1.11, non-functional in v1.16+'],
  ['gitRepo', 'deprecated in v1.11, and disabled by default in v1.33+'],
  ['scaleIO', 'deprecated in v1.16, non-functional in v1.22+'],
  ['flocker', 'deprecated in v1.22, non-functional in v1.25+'],
  ['storageos', 'deprecated in v1.22, non-functional in v1.25+'],
  ['quobyte', 'deprecated in v1.22, non-functional in v1.25+'],
  ['glusterfs', 'deprecated in v1.25, non-functional in v1.26+'],
  ['cephfs', 'deprecated in v1.28, non-functional in v1.31+'],
  ['rbd', 'deprecated in v1.28, non-functional in v1.31+'],
]

const OLD_SECCOMP = 'non-functional in v1.27+; use the "seccompProfile" field instead'
const OLD_APP_ARMOR = 'deprecated since v1.30; use the "appArmorProfile" field instead'
const NO_SELECTOR = 'a null labelSelector results in matching no pod'

function nodeLabelWarnings(spec: PodSpec, path: string): string[] {
  if (!spec.affinity && !spec.topologySpreadConstraints && !spec.nodeSelector) return []
  const at = `${path}.affinity.nodeAffinity`
  const { [REQUIRED]: binding, [PREFERRED]: preferred } = spec.affinity?.nodeAffinity ?? {}
  const uses: Located<string>[] = [
    ...located(binding?.nodeSelectorTerms, `${at}.${REQUIRED}.nodeSelectorTerms`),
    ...located(preferred, `${at}.${PREFERRED}`).map(
      ([{ preference }, term]) => [preference, `${term}.preference`] as const,
    ),
  ].flatMap(([term, termPath]) =>
    located(term.matchExpressions, `${termPath}.matchExpressions`).map(([{ key }, item]): Located<string> => [
      key,
      `${item}.key`,
    ]),
  )
  for (const [{ topologyKey }, item] of located(spec.topologySpreadConstraints, `${path}.topologySpreadConstraints`))
    uses.push([topologyKey, `${item}.topologyKey`])
  return [
    ...Object.keys(spec.nodeSelector ?? {})
      .filter((key) => NODE_LABELS.has(key))
      .map((key) => `${path}.nodeSelector[${key}]: ${NODE_LABELS.get(key)}`),
    ...uses.filter(([key]) => NODE_LABELS.has(key)).map(([key, use]) => `${use}: ${key} is ${NODE_LABELS.get(key)}`),
  ]
}

const selectorWarnings = (terms: Located<{ labelSelector?: LabelSelector }>[]): string[] =>
  terms.filter(([{ labelSelector }]) => !labelSelector).map(([, at]) => `${at}.labelSelector: ${NO_SELECTOR}`)

function listWarnings({ hostAliases, imagePullSecrets }: PodSpec, path: string): string[] {
  const seenIp = repeats<string>()
  const seenSecret = repeats<string>()
  return [
    ...located(hostAliases, `${path}.hostAliases`).flatMap(([{ ip }, at]) =>
      collect(seenIp(ip) && `${at}.ip: duplicate ip "${ip}"`),
    ),
    ...located(imagePullSecrets, `${path}.imagePullSecrets`).flatMap(([{ name = '' }, at]) =>
      collect(
        !name && `${at}.name: invalid empty name ""`,
        seenSecret(name) && `${at}.name: duplicate name ${JSON.stringify(name)}`,
      ),
    ),
  ]
}

function volumeWarnings({ volumes }: PodSpec, path: string): string[] {
  const isEmpty = (source: object) => Object.keys(source).length === 0
  return [
    ...located(volumes, `${path}.volumes`).flatMap(([volume, at]) =>
      VOLUME_SOURCES.filter(([source]) => volume[source]).map(([source, why]) => `${at}.${source}: ${why}`),
    ),
    ...(volumes ?? [])
      .filter(({ projected }) => projected?.sources?.some(isEmpty))
      .map(({ name }) => `volume "${name}" (Projected) has no sources provided`),
  ]
}

/** Profiles that are chosen by annotation alone. A Pod's AppArmor annotation has been copied to its field by now. */
function profileWarnings(
  container: Container,
  spec: PodSpec,
  annotated: (key: string, why: string) => string[],
  isPod: boolean,
): string[] {
  const { seccompProfile, appArmorProfile } = container.securityContext ?? {}
  const hasField = appArmorProfile ? !isPod : spec.securityContext?.appArmorProfile
  return [
    ...(seccompProfile ? [] : annotated(SECCOMP_PREFIX + container.name, OLD_SECCOMP)),
    ...(hasField ? [] : annotated(APP_ARMOR_PREFIX + container.name, OLD_APP_ARMOR)),
  ]
}

const addressesOf = ({ dnsConfig, hostAliases }: PodSpec, path: string): Located<string>[] => [
  ...located(dnsConfig?.nameservers, `${path}.dnsConfig.nameservers`),
  ...located(hostAliases, `${path}.hostAliases`).map(([{ ip }, at]): Located<string> => [ip, `${at}.ip`]),
]

/** What is allowed in a Pod or template, but probably not meant. `prefix` is empty, or a template's path and a dot. */
export function podWarnings(
  pod: { metadata?: { annotations?: Record<string, string> }; spec: PodSpec },
  prefix: string,
): string[] {
  const { spec, metadata: { annotations = {} } = {} } = pod
  const path = `${prefix}spec`
  const containers = locatedContainers(spec, path)
  const annotated = (key: string, why: string) =>
    collect(Object.hasOwn(annotations, key) && `${prefix}metadata.annotations[${key}]: ${why}`)
  return [
    ...nodeLabelWarnings(spec, path),
    ...selectorWarnings(located(spec.topologySpreadConstraints, `${path}.topologySpreadConstraints`)),
    ...(pod.metadata?.annotations ? [...ANNOTATIONS].flatMap(([key, why]) => annotated(key, why)) : []),
    ...volumeWarnings(spec, path),
    ...listWarnings(spec, path),
    ...(spec.securityContext?.seccompProfile ? [] : annotated(POD_SECCOMP, OLD_SECCOMP)),
    ...containers.flatMap(([container, at]) => [
      ...profileWarnings(container, spec, annotated, prefix === ''),
      ...resourceWarnings(container, at),
      ...hiddenVariableWarnings(container, at),
    ]),
    ...portWarnings(containers),
    ...collect(
      (spec.terminationGracePeriodSeconds ?? 0) < 0 &&
        `${path}.terminationGracePeriodSeconds: must be >= 0; negative values are invalid and will be treated as 1`,
    ),
    ...selectorWarnings(podAffinityTerms(spec, path)),
    ...addressesOf(spec, path).flatMap(([address, at]) => addressWarnings(address, at)),
  ]
}
