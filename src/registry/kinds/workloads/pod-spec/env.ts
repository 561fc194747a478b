import type {
  V1EnvFromSource,
  V1EnvVarSource,
  V1ObjectFieldSelector,
  V1ResourceFieldSelector,
} from '@kubernetes/client-node'
import type { Wire } from '../../../../../apis/meta.js'
import { type FieldError, invalid, notSupported, required } from '../../../../runtime/field-errors.js'
import { dnsSubdomainProblems, qualifiedNameProblems } from '../../../../runtime/names.js'
import { each, oneOf } from '../../../validation/checks.js'
import { problemsAt } from '../../../validation/metadata.js'
import { keyProblems } from '../../core/config-data.js'
import type { Container } from '../types.js'
import { isHugePages } from './resources.js'
import { type Alternatives, checkAlternative, chosen, invalidIf, optionalName, requiredName } from './rules.js'

const IDENTITY_FIELDS = ['metadata.name', 'metadata.namespace', 'metadata.uid']
const ENV_FIELDS = [
  ...IDENTITY_FIELDS,
  'spec.nodeName',
  'spec.serviceAccountName',
  'status.hostIP',
  'status.hostIPs',
  'status.podIP',
  'status.podIPs',
]
export const FILE_FIELDS = ['metadata.annotations', 'metadata.labels', ...IDENTITY_FIELDS]
const POD_FIELDS = [...ENV_FIELDS, ...FILE_FIELDS, 'spec.restartPolicy', 'spec.schedulerName', 'status.phase']

const RESOURCE_FIELDS = ['limits', 'requests'].flatMap((side) =>
  ['cpu', 'ephemeral-storage', 'memory'].map((name) => `${side}.${name}`),
)
const BYTE_DIVISORS = ['1', '1k', '1M', '1G', '1T', '1P', '1E', '1Ki', '1Mi', '1Gi', '1Ti', '1Pi', '1Ei']
const DIVISORS = new Map([
  ['cpu', { allowed: ['1m', '1'], listed: '1m and 1', noun: 'cpu' }],
  ...Object.entries({ memory: 'memory', 'ephemeral-storage': 'local ephemeral storage', hugepages: 'hugepages' }).map(
    ([name, noun]) => [name, { allowed: BYTE_DIVISORS, listed: BYTE_DIVISORS.join(', '), noun }] as const,
  ),
])

export function validateFieldRef(
  { apiVersion, fieldPath }: Wire<V1ObjectFieldSelector>,
  path: string,
  supported = ENV_FIELDS,
): FieldError[] {
  const at = `${path}.fieldPath`
  const unreadable = (why: string) => [invalid(at, fieldPath, `error converting fieldPath: ${why}`)]
  if (!fieldPath) return [required(at)]
  if (apiVersion !== 'v1') return unreadable(`unsupported pod version: ${apiVersion}`)
  const [, map, key] = /^([^[]+)\['(.*)'\]$/s.exec(fieldPath) ?? []
  if (key === undefined) {
    const field = fieldPath === 'spec.host' ? 'spec.nodeName' : fieldPath
    return POD_FIELDS.includes(field)
      ? oneOf(field, at, supported)
      : unreadable(`field label not supported: ${fieldPath}`)
  }
  if (map === 'metadata.labels') return problemsAt(path, key, qualifiedNameProblems)
  if (map === 'metadata.annotations') return problemsAt(path, key, (name) => qualifiedNameProblems(name.toLowerCase()))
  return unreadable(`field label does not support subscript: ${fieldPath}`)
}

export function validateResourceFieldRef(
  { resource, divisor = '0' }: Wire<V1ResourceFieldSelector>,
  path: string,
): FieldError[] {
  if (!resource) return [required(`${path}.resource`)]
  const [, name = ''] = /^(?:limits|requests)\.(.*)/.exec(resource) ?? []
  const rule = DIVISORS.get(isHugePages(name) ? 'hugepages' : name)
  if (!rule || name === 'hugepages') return [notSupported(`${path}.resource`, resource, RESOURCE_FIELDS)]
  const why = `only divisor's values ${rule.listed} are supported with the ${rule.noun} resource`
  return invalidIf(divisor !== '0' && !rule.allowed.includes(divisor), `${path}.divisor`, resource, why)
}

function variableNameProblems(name: string): string[] {
  return /^[ -<>-~]+$/.test(name)
    ? []
    : ["a valid environment variable name must consist only of printable ASCII characters other than '='"]
}

const keyRef = ({ name = '', key }: { name?: string; key: string }, path: string): FieldError[] => [
  ...problemsAt(`${path}.name`, name, dnsSubdomainProblems),
  ...requiredName(key, `${path}.key`, keyProblems),
]

const VALUE_SOURCES: Alternatives<Wire<V1EnvVarSource>> = {
  fieldRef: validateFieldRef,
  resourceFieldRef: validateResourceFieldRef,
  configMapKeyRef: keyRef,
  secretKeyRef: keyRef,
}

/** The name may end in a dash, as a prefix would. */
const wholeRef = ({ name }: { name?: string }, path: string): FieldError[] =>
  requiredName(name, `${path}.name`, (text) => dnsSubdomainProblems(text.replace(/(?<=.)-$/, 'a')))

const BULK_SOURCES: Alternatives<Wire<V1EnvFromSource>> = { configMapRef: wholeRef, secretRef: wholeRef }
const ONLY_ONE = 'may not have more than one field specified at a time'

function validateValueFrom(valueFrom: Wire<V1EnvVarSource>, value: string | undefined, path: string): FieldError[] {
  const sources = chosen(valueFrom, VALUE_SOURCES)
  const found = sources.flatMap((key) => checkAlternative(valueFrom, key, path, VALUE_SOURCES))
  if (sources.length === 0)
    return [
      invalid(path, '', 'must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`'),
    ]
  if (value) return [...found, invalid(path, '', 'may not be specified when `value` is not empty')]
  return [...found, ...invalidIf(sources.length > 1, path, '', ONLY_ONE)]
}

export function validateEnvironment({ env, envFrom }: Container, path: string): FieldError[] {
  return [
    ...each(env, `${path}.env`, ({ name, value, valueFrom }, at) => [
      ...requiredName(name, `${at}.name`, variableNameProblems),
      ...(valueFrom ? validateValueFrom(valueFrom, value, `${at}.valueFrom`) : []),
    ]),
    ...each(envFrom, `${path}.envFrom`, (source, at) => {
      const sources = chosen(source, BULK_SOURCES)
      return [
        ...optionalName(source.prefix, `${at}.prefix`, variableNameProblems),
        ...sources.flatMap((key) => checkAlternative(source, key, at, BULK_SOURCES)),
        ...invalidIf(sources.length === 0, `${path}.envFrom`, '', 'must specify one of: `configMapRef` or `secretRef`'),
        ...invalidIf(sources.length > 1, `${path}.envFrom`, '', ONLY_ONE),
      ]
    }),
  ]
}
