import type { FieldError } from '../../../../runtime/field-errors.js'
import { dnsLabelProblems, dnsSubdomainProblems } from '../../../../runtime/names.js'
import { between, each, oneOf, requiredOneOf } from '../../../validation/checks.js'
import { problemsAt, validateAnnotations, validateLabels } from '../../../validation/metadata.js'
import type { PodSpec, PodTemplate } from '../types.js'
import { validateAffinity } from './affinity.js'
import { validatePodAnnotations } from './annotations.js'
import { validateContainers } from './containers.js'
import { validateDnsConfig, validateHostAliases, validateHostNetwork } from './network.js'
import { validateHostProcess, validateOperatingSystem } from './operating-system.js'
import { validateProfileAgreement } from './profile-agreement.js'
import { validatePodResources, validateResourceClaims, validateResources } from './resources.js'
import { forbiddenIf, optionalName } from './rules.js'
import { validateGates, validateSpread, validateToleration } from './scheduling.js'
import { validateHostUsers, validatePodSecurity } from './security.js'
import { validateVolumes } from './volumes.js'

const DNS_POLICIES = ['ClusterFirstWithHostNet', 'ClusterFirst', 'Default', 'None']

/** Findings come in kube-apiserver's order. */
export function validatePodSpec(spec: PodSpec, path: string, podName?: string): FieldError[] {
  const volumes = validateVolumes(spec, `${path}.volumes`, podName)
  const { runtimeClassName, preemptionPolicy, overhead } = spec
  return [
    ...volumes.found,
    ...validateResourceClaims(spec, path),
    ...validateContainers(spec, path, volumes.sound),
    ...validatePodResources(spec, path),
    ...validateHostNetwork(spec, path),
    ...oneOf(spec.restartPolicy, `${path}.restartPolicy`, ['Always', 'OnFailure', 'Never']),
    ...oneOf(spec.dnsPolicy, `${path}.dnsPolicy`, DNS_POLICIES),
    ...validateLabels(spec.nodeSelector, `${path}.nodeSelector`),
    ...validatePodSecurity(spec, path),
    ...validateAffinity(spec, `${path}.affinity`),
    ...validateDnsConfig(spec, `${path}.dnsConfig`),
    ...validateGates(spec, path),
    ...validateSpread(spec, `${path}.topologySpreadConstraints`),
    ...validateHostProcess(spec, path),
    ...validateHostUsers(spec, path),
    ...optionalName(spec.serviceAccountName, `${path}.serviceAccountName`, dnsSubdomainProblems),
    ...optionalName(spec.nodeName, `${path}.nodeName`, dnsSubdomainProblems),
    ...between(spec.activeDeadlineSeconds, `${path}.activeDeadlineSeconds`, 1, 2 ** 31 - 1),
    ...optionalName(spec.hostname, `${path}.hostname`, dnsLabelProblems),
    ...optionalName(spec.subdomain, `${path}.subdomain`, dnsLabelProblems),
    ...each(spec.tolerations, `${path}.tolerations`, validateToleration),
    ...validateHostAliases(spec, `${path}.hostAliases`),
    ...optionalName(spec.priorityClassName, `${path}.priorityClassName`, dnsSubdomainProblems),
    ...(runtimeClassName === undefined
      ? []
      : problemsAt(`${path}.runtimeClassName`, runtimeClassName, dnsSubdomainProblems)),
    ...(preemptionPolicy === undefined
      ? []
      : requiredOneOf(preemptionPolicy, `${path}.preemptionPolicy`, ['PreemptLowerPriority', 'Never'])),
    ...(overhead ? validateResources({ limits: overhead }, `${path}.overhead`, new Set()) : []),
    ...validateOperatingSystem(spec, path),
  ]
}

export function validatePodTemplate({ metadata, spec }: PodTemplate, path: string): FieldError[] {
  return [
    ...validateLabels(metadata?.labels, `${path}.labels`),
    ...validateAnnotations(metadata?.annotations, `${path}.annotations`),
    ...validatePodAnnotations(metadata?.annotations, spec, `${path}.annotations`),
    ...validatePodSpec(spec, `${path}.spec`),
    ...validateProfileAgreement(metadata?.annotations, spec, `${path}.spec`),
    ...forbiddenIf(
      spec.ephemeralContainers,
      `${path}.spec.ephemeralContainers`,
      'ephemeral containers not allowed in pod template',
    ),
  ]
}
