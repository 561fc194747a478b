import { type FieldError, invalid } from '../../../../runtime/field-errors.js'
import { getOwn, jsonEqual, canonicalJson } from '../../../../runtime/json.js'
import { dnsSubdomainProblems, qualifiedNameProblems } from '../../../../runtime/names.js'
import { each, ipAddress, nonNegative, present, unchanged } from '../../../validation/checks.js'
import { problemsAt } from '../../../validation/metadata.js'
import { validatePodAnnotationChange, validatePodAnnotations } from '../pod-spec/annotations.js'
import { validateProfileAgreement } from '../pod-spec/profile-agreement.js'
import { forbiddenIf, invalidIf, optionalName } from '../pod-spec/rules.js'
import { validatePodSpec } from '../pod-spec/validate.js'
import type { Container, Pod, PodSpec } from '../types.js'

const LISTS = ['containers', 'initContainers'] as const
const ONLY_THESE =
  'pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,' +
  '`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),' +
  '`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)'

const paddedImages = (spec: PodSpec): FieldError[] =>
  LISTS.flatMap((list) =>
    each(spec[list], `spec.${list}`, ({ image = '' }, at) =>
      invalidIf(image !== image.trim(), `${at}.image`, image, 'must not have leading or trailing whitespace'),
    ),
  )

function validateDeadlineChange(next: number | undefined, old: number | undefined): FieldError[] {
  const path = 'spec.activeDeadlineSeconds'
  if (old === undefined) return []
  if (next === undefined) return [invalid(path, next, 'must not update from a positive integer to nil value')]
  return invalidIf(next > old, path, next, 'must be less than or equal to previous value')
}

function validateSchedulingChange(next: PodSpec, old: PodSpec): FieldError[] {
  const identities = ({ tolerations = [] }: PodSpec) =>
    tolerations.map((toleration) => canonicalJson({ ...toleration, tolerationSeconds: undefined }))
  const tolerated = new Set(identities(next))
  const gates = new Set(old.schedulingGates?.map(({ name }) => name))
  const reselected = Object.entries(old.nodeSelector ?? {}).some(
    ([key, value]) => getOwn(next.nodeSelector, key) !== value,
  )
  return [
    ...forbiddenIf(
      !identities(old).every((known) => tolerated.has(known)),
      'spec.tolerations',
      'existing toleration can not be modified except its tolerationSeconds',
    ),
    ...each(next.schedulingGates, 'spec.schedulingGates', ({ name }, at) =>
      forbiddenIf(!gates.has(name), `${at}.name`, `only deletion is allowed, but found new scheduling gate '${name}'`),
    ),
    ...invalidIf(
      old.schedulingGates && reselected,
      'spec.nodeSelector',
      next.nodeSelector,
      'only additions to spec.nodeSelector are allowed (no mutations or deletions)',
    ),
  ]
}

/** The spec without what an update may change. A Pod that is still gated may also narrow its choice of nodes. */
function fixedPart(spec: PodSpec, gated: boolean): unknown {
  const { activeDeadlineSeconds, tolerations, schedulingGates, containers, initContainers, ...rest } = spec
  const imageless = (list: Container[] | undefined) => list?.map(({ image, ...container }) => container)
  const placement = gated && { nodeSelector: undefined, affinity: { ...spec.affinity, nodeAffinity: undefined } }
  return { ...rest, containers: imageless(containers), initContainers: imageless(initContainers), ...placement }
}

function validateChange(next: PodSpec, old: PodSpec): FieldError[] {
  const resized = LISTS.find((list) => next[list]?.length !== old[list]?.length)
  if (resized) return forbiddenIf(true, `spec.${resized}`, 'pod updates may not add or remove containers')
  const gated = old.schedulingGates !== undefined
  return [
    ...LISTS.flatMap((list) => each(next[list], `spec.${list}`, ({ image }, at) => present(image, `${at}.image`))),
    ...validateDeadlineChange(next.activeDeadlineSeconds, old.activeDeadlineSeconds),
    ...validateSchedulingChange(next, old),
    ...forbiddenIf(!jsonEqual(fixedPart(next, gated), fixedPart(old, gated)), 'spec', ONLY_THESE),
  ]
}

const validateNew = ({ ephemeralContainers, nodeName, schedulingGates }: PodSpec): FieldError[] => [
  ...forbiddenIf(ephemeralContainers, 'spec.ephemeralContainers', 'cannot be set on create'),
  ...forbiddenIf(
    nodeName && schedulingGates,
    'spec.nodeName',
    'cannot be set until all schedulingGates have been cleared',
  ),
]

export const validatePod = ({ metadata, spec }: Pod, old?: Pod): FieldError[] => [
  ...validatePodAnnotations(metadata.annotations, spec, 'metadata.annotations'),
  ...validatePodSpec(spec, 'spec', metadata.name),
  ...paddedImages(spec),
  ...(old
    ? [
        ...validatePodAnnotationChange(metadata.annotations, old.metadata.annotations),
        ...validateChange(spec, old.spec),
      ]
    : [...validateNew(spec), ...validateProfileAgreement(metadata.annotations, spec, 'spec')]),
]

/** What is wrong with a new container is for the Pod's cluster to say. */
export const validateDebugging = ({ spec }: Pod, old: Pod): FieldError[] => [
  ...each(spec.ephemeralContainers, 'spec.ephemeralContainers', ({ name }, at) => present(name, `${at}.name`)),
  ...(old.spec.ephemeralContainers ?? []).flatMap((known) => {
    const next = spec.ephemeralContainers?.find(({ name }) => name === known.name)
    const why = `existing ephemeral containers "${known.name}" may not be ${next ? 'changed' : 'removed'}`
    return forbiddenIf(!jsonEqual(next, known), 'spec.ephemeralContainers', why)
  }),
]

/** Containers may come back to life here, unlike on a cluster: the status stands for copies that come and go. */
export const validatePodStatus = ({ status = {} }: Pod, old: Pod): FieldError[] => [
  ...each(status.conditions, 'status.conditions', ({ type }, at) =>
    problemsAt(`${at}.Type`, type, qualifiedNameProblems),
  ),
  ...optionalName(status.nominatedNodeName, 'status.nominatedNodeName', dnsSubdomainProblems),
  ...nonNegative(status.observedGeneration, 'status.observedGeneration'),
  ...(status.qosClass ? unchanged(status.qosClass, old.status?.qosClass, 'status.qosClass') : []),
  ...each(status.podIPs, 'status.podIPs', ({ ip }, at) => ipAddress(ip, at)),
  ...each(status.hostIPs, 'status.hostIPs', ({ ip }, at) => ipAddress(ip, at)),
]
