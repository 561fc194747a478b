import type { V1HTTPGetAction, V1LifecycleHandler, V1Probe } from '@kubernetes/client-node'
import type { Wire } from '../../../../../apis/meta.js'
import type { FieldError } from '../../../../runtime/field-errors.js'
import { patternMessage } from '../../../../runtime/names.js'
import { nonNegative, oneOf, portNumber, portNumberOrName, present } from '../../../validation/checks.js'
import type { Container } from '../types.js'
import { type Alternatives, exactlyOne, invalidIf } from './rules.js'
import { PROBES } from './walk.js'

type Probe = Wire<V1Probe>

const TIMINGS = [
  'initialDelaySeconds',
  'timeoutSeconds',
  'periodSeconds',
  'successThreshold',
  'failureThreshold',
] as const
const BAD_HEADER = patternMessage(
  "a valid HTTP header must consist of alphanumeric characters or '-'",
  '[-A-Za-z0-9]+',
  'X-Header-Name',
)

const validateHttpGet = ({ port, scheme, httpHeaders = [] }: Wire<V1HTTPGetAction>, path: string): FieldError[] => [
  ...portNumberOrName(port, `${path}.port`),
  ...oneOf(scheme, `${path}.scheme`, ['HTTP', 'HTTPS']),
  ...httpHeaders.flatMap(({ name }) =>
    invalidIf(!/^[-A-Za-z0-9]+$/.test(name), `${path}.httpHeaders`, name, BAD_HEADER),
  ),
]

const ACTIONS: Alternatives<Pick<Probe, 'exec' | 'httpGet' | 'tcpSocket'>> = {
  exec: ({ command }, path) => present(command, `${path}.command`),
  httpGet: validateHttpGet,
  tcpSocket: ({ port }, path) => portNumberOrName(port, `${path}.port`),
}
const PROBE_ACTIONS: Alternatives<Probe> = { ...ACTIONS, grpc: ({ port }, path) => portNumber(port, `${path}.port`) }

function validateProbe(probe: Probe, path: string, isReadiness: boolean): FieldError[] {
  const { terminationGracePeriodSeconds: grace, successThreshold } = probe
  const gracePath = `${path}.terminationGracePeriodSeconds`
  return [
    ...exactlyOne(probe, path, 'handler', PROBE_ACTIONS),
    ...TIMINGS.flatMap((field) => nonNegative(probe[field], `${path}.${field}`)),
    ...invalidIf(grace !== undefined && grace <= 0, gracePath, grace, 'must be greater than 0'),
    ...invalidIf(isReadiness && grace !== undefined, gracePath, grace, 'must not be set for readinessProbes'),
    ...invalidIf(!isReadiness && successThreshold !== 1, `${path}.successThreshold`, successThreshold, 'must be 1'),
  ]
}

function validateHook(hook: Wire<V1LifecycleHandler> | undefined, path: string, gracePeriod: number): FieldError[] {
  if (!hook) return []
  const why = `must be non-negative and less than terminationGracePeriodSeconds (${gracePeriod})`
  return exactlyOne(hook, path, 'handler', {
    ...ACTIONS,
    sleep: ({ seconds }, at) => invalidIf(seconds < 0 || seconds > gracePeriod, at, seconds, why),
  })
}

export function validateHooksAndProbes(container: Container, path: string, gracePeriod: number): FieldError[] {
  return [
    ...validateHook(container.lifecycle?.postStart, `${path}.lifecycle.postStart`, gracePeriod),
    ...validateHook(container.lifecycle?.preStop, `${path}.lifecycle.preStop`, gracePeriod),
    ...PROBES.flatMap((name) => {
      const probe = container[name]
      return probe ? validateProbe(probe, `${path}.${name}`, name === 'readinessProbe') : []
    }),
  ]
}
