import type { AdmissionregistrationV1WebhookClientConfig } from '@kubernetes/client-node'
import { type FieldError, invalid, required } from '../../../runtime/field-errors.js'
import { dnsSubdomainProblems } from '../../../runtime/names.js'
import { betweenMessage, collect, present } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'

const URL_PARTS = /^(?:([a-z][a-z0-9+.-]*):)?(?:\/\/(?:([^/?#@]*)@)?([^/?#]*))?[^?#]*(?:\?([^#]*))?(?:#(.*))?$/is
const DESIRED = 'desired format: https://host[/path]'

function validateUrl(url: string, path: string): FieldError[] {
  const [, scheme = '', user, host, query = '', fragment = ''] = URL_PARTS.exec(url) ?? []
  return collect(
    scheme.toLowerCase() !== 'https' && invalid(path, scheme, `'https' is the only allowed URL scheme; ${DESIRED}`),
    !host && invalid(path, '', `host must be specified; ${DESIRED}`),
    // A password is not repeated.
    user !== undefined && invalid(path, user.split(':')[0], 'user information is not permitted in the URL'),
    fragment !== '' && invalid(path, fragment, 'fragments are not permitted in the URL'),
    query !== '' && invalid(path, query, 'query parameters are not permitted in the URL'),
  )
}

/** Only so many are reported, because each message repeats the whole path. */
const MOST_PROBLEMS = 10

function urlPathProblems(urlPath: string): string[] {
  if (urlPath === '' || urlPath === '/') return []
  const segments = urlPath.slice(1).replace(/\/$/, '').split('/')
  return collect(
    !urlPath.startsWith('/') && "must start with a '/'",
    segments.flatMap((segment, i) =>
      segment ? dnsSubdomainProblems(segment).map((why) => `segment[${i}]: ${why}`) : `segment[${i}] may not be empty`,
    ),
  ).slice(0, MOST_PROBLEMS)
}

export function validateClientConfig(config: AdmissionregistrationV1WebhookClientConfig, path: string): FieldError[] {
  const { url, service } = config
  if (url !== undefined && !service) return validateUrl(url, `${path}.url`)
  if (url !== undefined || !service) return [required(path, 'exactly one of url or service is required')]
  const { port = 443 } = service
  return collect(
    present(service.name, `${path}.service.name`),
    present(service.namespace, `${path}.service.namespace`),
    (port < 1 || port > 65535) &&
      invalid(`${path}.service.port`, port, `port is not valid: ${betweenMessage(1, 65535)}`),
    problemsAt(`${path}.service.path`, service.path ?? '', urlPathProblems),
  )
}
