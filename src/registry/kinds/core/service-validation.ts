import { duplicate, type FieldError, forbidden, invalid, required } from '../../../runtime/field-errors.js'
import { dnsLabelProblems, dnsSubdomainProblems, qualifiedNameProblems } from '../../../runtime/names.js'
import {
  collect,
  each,
  oneOf,
  portNumber,
  portNumberOrName,
  protocols,
  repeats,
  requiredOneOf,
} from '../../validation/checks.js'
import { problemsAt, validateLabels } from '../../validation/metadata.js'
import { validateRange, validateReachableAddress } from '../networking/addresses.js'
import { entryPointsOf, validateEntryPoint } from '../networking/load-balancer.js'
import { validateAddresses, validateAddressesKept, validateNoAddresses } from './service-addresses.js'
import {
  hasClusterIp,
  hasHealthCheck,
  hasNodePorts,
  isExternallyAccessible,
  isHeadless,
  isLoadBalancer,
  type Service,
  type ServiceSpec,
  trafficPolicies,
} from './service-spec.js'

export const TOPOLOGY_HINTS = 'service.kubernetes.io/topology-aware-hints'
export const TOPOLOGY_MODE = 'service.kubernetes.io/topology-mode'
const SOURCE_RANGES = 'service.beta.kubernetes.io/load-balancer-source-ranges'
const LOAD_BALANCER_ONLY = "may only be used when `type` is 'LoadBalancer'"

/** Node ports are left to the targets, but one outside Kubernetes' default range is refused at once. */
function validateNodePortRange(spec: ServiceSpec): FieldError[] {
  const inRange = (port: number | undefined, path: string) =>
    port && (port < 30000 || port > 32767)
      ? [invalid(path, port, 'provided port is not in the valid range. The range of valid ports is 30000-32767')]
      : []
  return collect(
    hasNodePorts(spec) && each(spec.ports, 'spec.ports', ({ nodePort }, path) => inRange(nodePort, `${path}.nodePort`)),
    hasHealthCheck(spec) && inRange(spec.healthCheckNodePort, 'spec.healthCheckNodePort'),
  ).slice(0, 1)
}

function validateTopologyAnnotations({ metadata: { annotations = {} } }: Service): FieldError[] {
  const { [TOPOLOGY_MODE]: mode, [TOPOLOGY_HINTS]: hints } = annotations
  if (mode === undefined || hints === undefined || mode === hints) return []
  const why = `must match annotations[${TOPOLOGY_HINTS}] when both are specified`
  return [invalid(`metadata.annotations[${TOPOLOGY_MODE}]`, mode, why)]
}

function validateForType(spec: ServiceSpec): FieldError[] {
  if (hasClusterIp(spec)) {
    const why = `may not be set to 'None' for ${spec.type} services`
    return collect(hasNodePorts(spec) && isHeadless(spec) && invalid('spec.clusterIPs[0]', 'None', why))
  }
  const name = spec.externalName?.replace(/\.$/, '')
  return collect(
    validateNoAddresses(spec),
    name ? problemsAt('spec.externalName', name, dnsSubdomainProblems) : required('spec.externalName'),
  )
}

/** Checks the names of a list's ports, which only a lone port may go without. */
function portNameCheck(count: number): (name: string | undefined, path: string) => FieldError[] {
  const repeated = repeats<string>()
  return (name, path) =>
    name
      ? collect(problemsAt(path, name, dnsLabelProblems), repeated(name) && duplicate(path, name))
      : collect(count > 1 && required(path))
}

export const validateAppProtocol = (name: string | undefined, portPath: string): FieldError[] =>
  name === undefined ? [] : problemsAt(`${portPath}.appProtocol`, name, qualifiedNameProblems)

function validatePorts({ ports = [] }: ServiceSpec): FieldError[] {
  const validateName = portNameCheck(ports.length)
  return each(ports, 'spec.ports', (port, path) => [
    ...validateName(port.name, `${path}.name`),
    ...portNumber(port.port, `${path}.port`),
    ...requiredOneOf(port.protocol, `${path}.protocol`, protocols),
    ...portNumberOrName(port.targetPort, `${path}.targetPort`),
    ...validateAppProtocol(port.appProtocol, path),
  ])
}

function validatePortClashes({ type, ports }: ServiceSpec): FieldError[] {
  const repeatedNodePort = repeats<string>()
  const repeatedPort = repeats<string>()
  const why = "may not be used when `type` is 'ClusterIP'"
  return [
    ...each(ports, 'spec.ports', ({ nodePort }, path) =>
      nodePort && type === 'ClusterIP' ? [forbidden(`${path}.nodePort`, why)] : [],
    ),
    ...each(ports, 'spec.ports', ({ nodePort, protocol }, path) =>
      nodePort && repeatedNodePort(`${nodePort}/${protocol}`) ? [duplicate(`${path}.nodePort`, nodePort)] : [],
    ),
    ...each(ports, 'spec.ports', ({ port, protocol }, path) =>
      repeatedPort(`${port}/${protocol}`) ? [duplicate(path, { protocol, port })] : [],
    ),
  ]
}

function validateAffinity({ sessionAffinity, sessionAffinityConfig }: ServiceSpec): FieldError[] {
  const seconds = sessionAffinityConfig?.clientIP?.timeoutSeconds ?? 0
  const path = 'spec.sessionAffinityConfig.clientIP.timeoutSeconds'
  return collect(
    oneOf(sessionAffinity, 'spec.sessionAffinity', ['ClientIP', 'None']),
    sessionAffinity === 'ClientIP' &&
      (seconds <= 0 || seconds > 86400) &&
      invalid(path, seconds, 'must be greater than 0 and less than 86400'),
  )
}

function validateSourceRanges({ metadata, spec = {} }: Service): FieldError[] {
  const misplaced = (path: string) => !isLoadBalancer(spec) && forbidden(path, LOAD_BALANCER_ONLY)
  if (spec.loadBalancerSourceRanges?.length) {
    const field = 'spec.LoadBalancerSourceRanges'
    const malformed = each(spec.loadBalancerSourceRanges, field, (range, path) => validateRange(range.trim(), path))
    return collect(misplaced(field), malformed)
  }
  const annotated = metadata.annotations?.[SOURCE_RANGES]?.trim()
  if (annotated === undefined) return []
  const path = `metadata.annotations[${SOURCE_RANGES}]`
  const ranges = annotated ? annotated.split(',') : []
  return collect(
    misplaced(path),
    ranges.flatMap((range) => validateRange(range.trim(), path)),
  )
}

function validateLoadBalancerFields(spec: ServiceSpec, old?: ServiceSpec): FieldError[] {
  const { allocateLoadBalancerNodePorts, loadBalancerClass } = spec
  if (!isLoadBalancer(spec)) {
    return Object.entries({ allocateLoadBalancerNodePorts, loadBalancerClass })
      .filter(([, value]) => value !== undefined)
      .map(([field]) => forbidden(`spec.${field}`, LOAD_BALANCER_ONLY))
  }
  const path = 'spec.loadBalancerClass'
  return collect(
    old &&
      isLoadBalancer(old) &&
      loadBalancerClass !== old.loadBalancerClass &&
      invalid(path, loadBalancerClass, 'may not change once set'),
    loadBalancerClass !== undefined && problemsAt(path, loadBalancerClass, qualifiedNameProblems),
  )
}

function validateTraffic(spec: ServiceSpec, old?: ServiceSpec): FieldError[] {
  const { externalTrafficPolicy: policy, healthCheckNodePort: port } = spec
  const policyPath = 'spec.externalTrafficPolicy'
  const portPath = 'spec.healthCheckNodePort'
  const portMisplaced = "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'"
  const portMoved = Boolean(port && old?.healthCheckNodePort) && port !== old?.healthCheckNodePort
  return collect(
    isExternallyAccessible(spec)
      ? oneOf(policy, policyPath, trafficPolicies)
      : Boolean(policy) && invalid(policyPath, policy, 'may only be set for externally-accessible services'),
    hasHealthCheck(spec)
      ? portMoved && forbidden(portPath, 'field is immutable')
      : Boolean(port) && invalid(portPath, port, portMisplaced),
    oneOf(spec.internalTrafficPolicy, 'spec.internalTrafficPolicy', trafficPolicies),
    oneOf(spec.trafficDistribution, 'spec.trafficDistribution', ['PreferClose', 'PreferSameZone', 'PreferSameNode']),
  )
}

export function validateService(service: Service, old?: Service): FieldError[] {
  const { spec = {} } = service
  const unallocatable = collect(validateAddresses(spec), validateNodePortRange(spec))
  if (unallocatable.length > 0) return unallocatable
  return collect(
    old?.spec && validateAddressesKept(spec, old.spec),
    validateTopologyAnnotations(service),
    !spec.ports?.length && !isHeadless(spec) && hasClusterIp(spec) && required('spec.ports'),
    validateForType(spec),
    validatePorts(spec),
    validateLabels(spec.selector, 'spec.selector'),
    validateAffinity(spec),
    each(spec.externalIPs, 'spec.externalIPs', validateReachableAddress),
    oneOf(spec.type, 'spec.type', ['ClusterIP', 'ExternalName', 'LoadBalancer', 'NodePort']),
    validatePortClashes(spec),
    validateSourceRanges(service),
    validateLoadBalancerFields(spec, old?.spec),
    validateTraffic(spec, old?.spec),
  )
}

export function validateServiceStatus(service: Service): FieldError[] {
  const field = 'status.loadBalancer.ingress'
  const entryPoints = entryPointsOf(service)
  if (entryPoints.length > 0 && !isLoadBalancer(service.spec ?? {})) {
    return [forbidden(field, "may only be used when `spec.type` is 'LoadBalancer'")]
  }
  return each(entryPoints, field, (entry, path) =>
    collect(
      validateEntryPoint(entry, path),
      entry.ip
        ? oneOf(entry.ipMode, `${path}.ipMode`, ['Proxy', 'VIP'])
        : entry.ipMode !== undefined && forbidden(`${path}.ipMode`, 'may not be specified when `ip` is not set'),
    ),
  )
}
