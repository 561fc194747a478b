import { type FieldError, required } from '../../../../runtime/field-errors.js'
import { dnsSubdomainProblems, patternMessage } from '../../../../runtime/names.js'
import { each, ipAddress, present } from '../../../validation/checks.js'
import { problemsAt } from '../../../validation/metadata.js'
import type { PodSpec } from '../types.js'
import { invalidIf } from './rules.js'

const MOST_NAMESERVERS = 3
const MOST_SEARCHES = 32
const LONGEST_SEARCH_LIST = 2048
const LONGEST_DOMAIN = 253
const SEARCH_LABEL = '_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?'
const SEARCH_DOMAIN = `${SEARCH_LABEL}(\\.${SEARCH_LABEL})*`
const searchPattern = new RegExp(`^${SEARCH_DOMAIN}$`)
const BAD_SEARCH = patternMessage(
  "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '_', '-' or '.', and must start and end with an alphanumeric character",
  SEARCH_DOMAIN,
  'example.com',
)

function searchProblems(domain: string): string[] {
  if (domain.length > LONGEST_DOMAIN) return [`must be no more than ${LONGEST_DOMAIN} characters`]
  return searchPattern.test(domain) ? [] : [BAD_SEARCH]
}

export function validateDnsConfig({ dnsPolicy, dnsConfig }: PodSpec, path: string): FieldError[] {
  if (!dnsConfig)
    return dnsPolicy === 'None' ? [required(path, 'must provide `dnsConfig` when `dnsPolicy` is None')] : []
  const { nameservers = [], searches = [], options } = dnsConfig
  if (dnsPolicy === 'None' && nameservers.length === 0) {
    return [required(`${path}.nameservers`, 'must provide at least one DNS nameserver when `dnsPolicy` is None')]
  }
  return [
    ...invalidIf(
      nameservers.length > MOST_NAMESERVERS,
      `${path}.nameservers`,
      nameservers,
      `must not have more than ${MOST_NAMESERVERS} nameservers`,
    ),
    ...each(nameservers, `${path}.nameservers`, ipAddress),
    ...invalidIf(
      searches.length > MOST_SEARCHES,
      `${path}.searches`,
      searches,
      `must not have more than ${MOST_SEARCHES} search paths`,
    ),
    ...invalidIf(
      searches.join(' ').length > LONGEST_SEARCH_LIST,
      `${path}.searches`,
      searches,
      `must not have more than ${LONGEST_SEARCH_LIST} characters (including spaces) in the search list`,
    ),
    ...each(searches, `${path}.searches`, (domain, at) =>
      domain === '.' ? [] : problemsAt(at, domain.replace(/\.$/, ''), searchProblems),
    ),
    ...each(options, `${path}.options`, ({ name }, at) => present(name, at, 'must not be empty')),
  ]
}

/** In a template a host port may be left for each Pod's defaults to fill in. */
export function validateHostNetwork({ hostNetwork, containers }: PodSpec, path: string): FieldError[] {
  if (!hostNetwork) return []
  return each(containers, `${path}.containers`, ({ ports }, container) =>
    each(ports, `${container}.ports`, ({ hostPort, containerPort }, at) =>
      invalidIf(
        hostPort && hostPort !== containerPort,
        `${at}.hostPort`,
        hostPort,
        'must match `containerPort` when `hostNetwork` is true',
      ),
    ),
  )
}

export const validateHostAliases = ({ hostAliases }: PodSpec, path: string): FieldError[] =>
  each(hostAliases, path, ({ ip, hostnames }, at) => [
    ...ipAddress(ip, `${at}.ip`),
    ...each(hostnames, `${at}.hostnames`, (name, item) => problemsAt(item, name, dnsSubdomainProblems)),
  ])
