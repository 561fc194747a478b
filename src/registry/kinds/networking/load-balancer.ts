import type { V1LoadBalancerIngress } from '@kubernetes/client-node'
import type { Wire } from '../../../../apis/meta.js'
import { type FieldError, invalid } from '../../../runtime/field-errors.js'
import { dnsSubdomainProblems } from '../../../runtime/names.js'
import { collect, ipAddress, ipFamilyOf } from '../../validation/checks.js'
import { problemsAt } from '../../validation/metadata.js'

/** The load balancer addresses in the status of a Service or an Ingress. */

type EntryPoint = Wire<V1LoadBalancerIngress>

interface Balanced {
  status?: { loadBalancer?: { ingress?: EntryPoint[] } }
}

export const entryPointsOf = ({ status }: Balanced): EntryPoint[] => status?.loadBalancer?.ingress ?? []

export function validateEntryPoint({ ip, hostname }: EntryPoint, path: string): FieldError[] {
  return collect(
    ip ? ipAddress(ip, `${path}.ip`) : [],
    hostname ? problemsAt(`${path}.hostname`, hostname, dnsSubdomainProblems) : [],
    ipFamilyOf(hostname ?? '') && invalid(`${path}.hostname`, hostname, 'must be a DNS name, not an IP address'),
  )
}

/** The addresses of all targets, each once. */
export function joinLoadBalancers(copies: readonly Balanced[]): { ingress?: EntryPoint[] } {
  const byAddress = new Map(copies.flatMap(entryPointsOf).map((entry) => [`${entry.ip}/${entry.hostname}`, entry]))
  return byAddress.size > 0 ? { ingress: [...byAddress.values()] } : {}
}

export function addressesOf(object: Balanced): string[] {
  return [...new Set(entryPointsOf(object).flatMap(({ ip, hostname }) => ip || hostname || []))].sort()
}
