import { type FieldError, forbidden, required } from '../../../../runtime/field-errors.js'
import { dnsLabelProblems } from '../../../../runtime/names.js'
import { each, oneOf, portName, portNumber, present, protocols, requiredOneOf } from '../../../validation/checks.js'
import type { Container, PodSpec } from '../types.js'
import { validateEnvironment } from './env.js'
import { validateDevices, validateMounts, type Volumes } from './mounts.js'
import { validateHooksAndProbes } from './probes.js'
import { validateResources } from './resources.js'
import { invalidIf, requiredName, unique } from './rules.js'
import { validateContainerSecurity } from './security.js'
import { isSidecar, PROBES } from './walk.js'

/** What a container is checked against. */
interface Surroundings {
  spec: PodSpec
  volumes: Volumes
  claims: ReadonlySet<string>
  /** The names of the containers checked so far. */
  names: Set<string>
}

function validatePorts({ ports }: Container, path: string): FieldError[] {
  const names = new Set<string>()
  return each(ports, `${path}.ports`, ({ name, containerPort, hostPort, protocol }, at) => {
    const badName = name ? portName(name, `${at}.name`) : []
    return [
      ...(name && badName.length === 0 ? unique(names, name, `${at}.name`) : badName),
      ...(containerPort ? portNumber(containerPort, `${at}.containerPort`) : [required(`${at}.containerPort`)]),
      ...(hostPort ? portNumber(hostPort, `${at}.hostPort`) : []),
      ...oneOf(protocol, `${at}.protocol`, protocols),
    ]
  })
}

function hostPortClashes({ ports }: Container, path: string, taken: Set<string>): FieldError[] {
  return each(ports, `${path}.ports`, ({ hostPort, hostIP = '', protocol }, at) =>
    hostPort ? unique(taken, `${protocol}/${hostIP}/${hostPort}`, `${at}.hostPort`) : [],
  )
}

function validateResizePolicy({ resizePolicy }: Container, path: string, spec: PodSpec): FieldError[] {
  const seen = new Set<string>()
  return each(resizePolicy, path, ({ resourceName, restartPolicy }, at) => [
    ...unique(seen, resourceName, at),
    ...requiredOneOf(resourceName, path, ['cpu', 'memory']),
    ...requiredOneOf(restartPolicy, path, ['NotRequired', 'RestartContainer']),
    ...invalidIf(
      spec.restartPolicy === 'Never' && restartPolicy !== 'NotRequired',
      path,
      restartPolicy,
      "must be 'NotRequired' when `restartPolicy` is 'Never'",
    ),
  ])
}

function validateCommon(container: Container, path: string, { spec, volumes, claims }: Surroundings): FieldError[] {
  return [
    ...requiredName(container.name, `${path}.name`, dnsLabelProblems),
    ...present(container.image, `${path}.image`),
    ...oneOf(container.terminationMessagePolicy, `${path}.terminationMessagePolicy`, ['File', 'FallbackToLogsOnError']),
    ...validatePorts(container, path),
    ...validateEnvironment(container, path),
    ...validateMounts(container, path, volumes),
    ...validateDevices(container, path, volumes),
    ...oneOf(container.imagePullPolicy, `${path}.imagePullPolicy`, ['Always', 'IfNotPresent', 'Never']),
    ...validateResources(container.resources, `${path}.resources`, claims),
    ...validateResizePolicy(container, `${path}.resizePolicy`, spec),
    ...validateContainerSecurity(container, `${path}.securityContext`, spec),
  ]
}

const gracePeriodOf = ({ spec }: Surroundings): number => spec.terminationGracePeriodSeconds ?? 0

function validateMain(container: Container, path: string, around: Surroundings): FieldError[] {
  return [
    ...validateCommon(container, path, around),
    ...unique(around.names, container.name, `${path}.name`),
    ...validateHooksAndProbes(container, path, gracePeriodOf(around)),
  ]
}

function validateInit(container: Container, path: string, around: Surroundings): FieldError[] {
  const found = [
    ...validateCommon(container, path, around),
    ...(container.name ? unique(around.names, container.name, `${path}.name`) : []),
    ...hostPortClashes(container, path, new Set()),
  ]
  if (isSidecar(container)) return [...found, ...validateHooksAndProbes(container, path, gracePeriodOf(around))]
  const sidecarOnly = (['lifecycle', ...PROBES] as const).filter((field) => container[field])
  const why = 'may not be set for init containers without restartPolicy=Always'
  return [...found, ...sidecarOnly.map((field) => forbidden(`${path}.${field}`, why))]
}

export function validateContainers(spec: PodSpec, path: string, volumes: Volumes): FieldError[] {
  const claims = new Set(spec.resourceClaims?.map(({ name }) => name))
  const around = { spec, volumes, claims, names: new Set<string>() }
  const hostPorts = new Set<string>()
  return [
    ...present(spec.containers, `${path}.containers`),
    ...each(spec.containers, `${path}.containers`, (container, at) => validateMain(container, at, around)),
    ...each(spec.containers, `${path}.containers`, (container, at) => hostPortClashes(container, at, hostPorts)),
    ...each(spec.initContainers, `${path}.initContainers`, (container, at) => validateInit(container, at, around)),
  ]
}
