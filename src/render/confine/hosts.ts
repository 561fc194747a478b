import type { KubeObject } from '../../../apis/meta.js'
import type { Kind } from '../../registry/kind.js'
import { ingressKind, type Ingress } from '../../registry/kinds/networking/ingress.js'
import type { Breach, Field } from './fields.js'

/** Stands for the requests that match no host. It is held like a host, and overlaps only itself. */
const ANY_HOST = '*'

/** With this, ingress-nginx serves further hosts. */
const ALIASES = 'nginx.ingress.kubernetes.io/server-alias'

function hostFields({ metadata, spec = {} }: Ingress): Field<string>[] {
  const { rules = [], tls = [], defaultBackend } = spec
  const aliases = metadata.annotations?.[ALIASES]?.match(/[^\s,]+/g) ?? []
  return [
    ...(defaultBackend ? [{ value: ANY_HOST, path: 'spec.defaultBackend' }] : []),
    ...rules.map(({ host }, i) => ({ value: host || ANY_HOST, path: `spec.rules[${i}].host` })),
    ...tls.flatMap(({ hosts = [] }, i) => hosts.map((value, j) => ({ value, path: `spec.tls[${i}].hosts[${j}]` }))),
    ...aliases.map((alias) => ({ value: alias.toLowerCase(), path: `metadata.annotations[${ALIASES}]` })),
  ]
}

/** The hosts that the object would hold on a target, sorted. */
export function hostsOf(kind: Kind, object: KubeObject): string[] {
  return kind === ingressKind ? [...new Set(hostFields(object as Ingress).map(({ value }) => value))].sort() : []
}

/** The holder is never named: that is no business of another tenant. */
export function hostBreaches(ingress: Ingress, hostHolder: (host: string) => string | undefined): Breach[] {
  return hostFields(ingress)
    .filter(({ value }) => hostHolder(value) !== undefined)
    .map(({ value, path }) => ({
      reason: 'HostTaken',
      path,
      why: `another workspace holds ${value === ANY_HOST ? 'the requests that match no host' : value} on this target`,
    }))
}
