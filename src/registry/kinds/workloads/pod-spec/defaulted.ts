import { jsonEqual, valueAt } from '../../../../runtime/json.js'
import type { Container, PodSpec } from '../types.js'
import { annotatedProfile } from './app-armor.js'
import { located, locatedContainers, PROBES } from './walk.js'

/** By dotted path, the value that means the same as leaving the field out. */
type NeutralValues = Record<string, unknown>

/** The paths, below `path`, of the fields that hold their neutral value. */
export function holding(part: unknown, path: string, neutral: NeutralValues): string[] {
  return Object.entries(neutral)
    .filter(([field, value]) => value !== undefined && jsonEqual(valueAt(part, field.split('.')), value))
    .map(([field]) => `${path}.${field}`)
}

const POD: NeutralValues = {
  hostUsers: true,
  resources: {},
  'securityContext.supplementalGroupsPolicy': 'Merge',
  'securityContext.seLinuxChangePolicy': 'Recursive',
  'securityContext.windowsOptions.hostProcess': false,
}
const SPREAD: NeutralValues = { minDomains: 1, nodeAffinityPolicy: 'Honor', nodeTaintsPolicy: 'Ignore' }

export const defaultedInClaimSpec = (spec: { dataSource?: unknown } | undefined, path: string): string[] =>
  holding(spec, path, { volumeAttributesClassName: '', dataSourceRef: spec?.dataSource })

function defaultedInContainer(container: Container, path: string, spec: PodSpec, annotations?: Record<string, string>) {
  const resizesInPlace = container.resizePolicy?.every(({ restartPolicy }) => restartPolicy === 'NotRequired')
  const gracePeriod = { terminationGracePeriodSeconds: spec.terminationGracePeriodSeconds }
  return [
    ...(resizesInPlace ? [`${path}.resizePolicy`] : []),
    ...holding(container.securityContext, `${path}.securityContext`, {
      procMount: 'Default',
      'windowsOptions.hostProcess': false,
      // Older clusters read the same profile from the annotation.
      appArmorProfile: annotatedProfile(annotations, container),
    }),
    ...PROBES.flatMap((probe) => holding(container[probe], `${path}.${probe}`, gracePeriod)),
    ...located(container.volumeMounts, `${path}.volumeMounts`).flatMap(([mount, at]) =>
      holding(mount, at, { recursiveReadOnly: 'Disabled' }),
    ),
  ]
}

/** The fields of a Pod or a template that an older cluster may go without. `path` is that of its spec. */
export function defaultedInPod(
  pod: { metadata?: { annotations?: Record<string, string> }; spec: PodSpec },
  path: string,
): string[] {
  const { spec, metadata } = pod
  return [
    ...holding(spec, path, POD),
    ...locatedContainers(spec, path).flatMap(([container, at]) =>
      defaultedInContainer(container, at, spec, metadata?.annotations),
    ),
    ...located(spec.topologySpreadConstraints, `${path}.topologySpreadConstraints`).flatMap(([constraint, at]) =>
      holding(constraint, at, SPREAD),
    ),
    ...located(spec.volumes, `${path}.volumes`).flatMap(([{ ephemeral }, at]) =>
      defaultedInClaimSpec(ephemeral?.volumeClaimTemplate?.spec, `${at}.ephemeral.volumeClaimTemplate.spec`),
    ),
  ]
}
