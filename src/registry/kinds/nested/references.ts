import type { Endpoint, Reference } from '../../../../apis/cluster/common.js'
import type { Definition } from '../../../../apis/define.js'
import { splitApiVersion, type KubeObject } from '../../../../apis/meta.js'
import { isIP } from 'node:net'
import { invalid, required, type FieldError } from '../../../runtime/field-errors.js'
import { dnsSubdomainProblems } from '../../../runtime/names.js'
import { collect, oneOf, portNumber } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'

/** It must name an object of this kind, in the namespace of the object that holds it. */
export function validateReference(
  reference: Reference | undefined,
  path: string,
  { group, kind }: Definition,
  { metadata }: KubeObject,
): FieldError[] {
  if (!reference) return []
  const { apiVersion, name, namespace } = reference
  const isOfGroup = !apiVersion || splitApiVersion(apiVersion).group === group
  const isNear = !namespace || namespace === metadata.namespace
  return collect(
    name ? problemsAt(`${path}.name`, name, dnsSubdomainProblems) : required(`${path}.name`),
    oneOf(reference.kind, `${path}.kind`, [kind]),
    !isOfGroup && invalid(`${path}.apiVersion`, apiVersion, `must be in the group ${group}`),
    !isNear && invalid(`${path}.namespace`, namespace, 'must match metadata.namespace'),
  )
}

export function validateEndpoint(endpoint: Endpoint | undefined, path: string): FieldError[] {
  if (!endpoint?.host) return []
  const { host, port } = endpoint
  const isAddress = isIP(host) !== 0 && !host.includes('%')
  return collect(!isAddress && problemsAt(`${path}.host`, host, dnsSubdomainProblems), portNumber(port, `${path}.port`))
}
