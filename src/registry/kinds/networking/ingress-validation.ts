import type {
  V1HTTPIngressPath,
  V1Ingress,
  V1IngressBackend,
  V1IngressRule,
  V1IngressServiceBackend,
  V1IngressTLS,
  V1TypedLocalObjectReference,
} from '@kubernetes/client-node'
import type { BuiltIn, Wire } from '../../../../apis/meta.js'
import { type FieldError, invalid, notSupported, required } from '../../../runtime/field-errors.js'
import {
  dns1035LabelProblems,
  dnsSubdomainProblems,
  pathSegmentProblems,
  patternMessage,
} from '../../../runtime/names.js'
import { collect, each, ipFamilyOf, portName, portNumber, present } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'

export type Ingress = BuiltIn<V1Ingress>

export const CLASS_ANNOTATION = 'kubernetes.io/ingress.class'

const wildcardMessage = patternMessage(
  "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, which must consist of lower case alphanumeric characters, '-' or '.' and end with an alphanumeric character",
  '\\*\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*',
  '*.example.com',
)

function hostProblems(host: string): string[] {
  if (!host.includes('*')) return dnsSubdomainProblems(host)
  if (host.length > 253) return ['must be no more than 253 characters']
  return host.startsWith('*.') && dnsSubdomainProblems(host.slice(2)).length === 0 ? [] : [wildcardMessage]
}

/** A reference to an object of any kind. */
export function validateTypedReference(reference: Wire<V1TypedLocalObjectReference>, path: string): FieldError[] {
  const { apiGroup } = reference
  return collect(
    apiGroup !== undefined && problemsAt(`${path}.apiGroup`, apiGroup, dnsSubdomainProblems),
    ...(['kind', 'name'] as const).map((key) =>
      reference[key] ? problemsAt(`${path}.${key}`, reference[key], pathSegmentProblems) : required(`${path}.${key}`),
    ),
  )
}

function validateBackendPort({ port: { name, number } = {} }: V1IngressServiceBackend, path: string): FieldError[] {
  if (name && number) return [invalid(path, '', 'cannot set both port name & port number')]
  if (name) return portName(name, `${path}.service.port.name`)
  return number
    ? portNumber(number, `${path}.service.port.number`)
    : [required(path, 'port name or number is required')]
}

function validateBackend({ service, resource }: V1IngressBackend, path: string): FieldError[] {
  if (service && resource) return [invalid(path, '', 'cannot set both resource and service backends')]
  if (resource) return validateTypedReference(resource, `${path}.resource`)
  if (!service) return [invalid(path, '', 'resource or service backend is required')]
  const namePath = `${path}.service.name`
  return collect(
    service.name ? problemsAt(namePath, service.name, dns1035LabelProblems) : required(namePath),
    validateBackendPort(service, path),
  )
}

const absolutePathProblems = (path: string): string[] => (path.startsWith('/') ? [] : ['must be an absolute path'])

const literalPathProblems = (path: string): string[] => [
  ...absolutePathProblems(path),
  ...['//', '/./', '/../', '%2f', '%2F']
    .filter((part) => path.includes(part))
    .map((part) => `must not contain '${part}'`),
  ...['/..', '/.'].filter((end) => path.endsWith(end)).map((end) => `cannot end with '${end}'`),
]

const pathRules = new Map([
  ['Exact', literalPathProblems],
  ['ImplementationSpecific', (path: string) => (path ? absolutePathProblems(path) : [])],
  ['Prefix', literalPathProblems],
])

function validateRoute({ path = '', pathType, backend }: V1HTTPIngressPath, at: string): FieldError[] {
  if (pathType === undefined) return [required(`${at}.pathType`, 'pathType must be specified')]
  const rule = pathRules.get(pathType)
  return collect(
    rule ? problemsAt(`${at}.path`, path, rule) : notSupported(`${at}.pathType`, pathType, [...pathRules.keys()]),
    validateBackend(backend, `${at}.backend`),
  )
}

function validateRule({ host, http }: V1IngressRule, path: string): FieldError[] {
  return collect(
    ipFamilyOf(host ?? '') && invalid(`${path}.host`, host, 'must be a DNS name, not an IP address'),
    host ? problemsAt(`${path}.host`, host, hostProblems) : [],
    http && present(http.paths, `${path}.http.paths`),
    each(http?.paths, `${path}.http.paths`, validateRoute),
  )
}

function validateTls({ hosts, secretName }: V1IngressTLS, path: string): FieldError[] {
  return [
    ...each(hosts, `${path}.hosts`, (host, at) => problemsAt(at, host, hostProblems)),
    ...(secretName ? problemsAt(`${path}.secretName`, secretName, dnsSubdomainProblems) : []),
  ]
}

export function validateIngress({ metadata, spec = {} }: Ingress, old?: Ingress): FieldError[] {
  const { defaultBackend, rules, ingressClassName: className } = spec
  const annotated = metadata.annotations?.[CLASS_ANNOTATION]
  return collect(
    !defaultBackend && !rules && invalid('spec', null, 'either `defaultBackend` or `rules` must be specified'),
    defaultBackend && validateBackend(defaultBackend, 'spec.defaultBackend'),
    each(rules, 'spec.rules', validateRule),
    each(spec.tls, 'spec.tls', validateTls),
    className !== undefined && problemsAt('spec.ingressClassName', className, dnsSubdomainProblems),
    !old &&
      className !== undefined &&
      className !== (annotated ?? className) &&
      invalid(`annotations.${CLASS_ANNOTATION}`, annotated, 'must match `ingressClassName` when both are specified'),
  )
}
