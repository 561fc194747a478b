import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { collect, each } from '../../validation/checks.js'
import { addressesOf, entryPointsOf, joinLoadBalancers, validateEntryPoint } from './load-balancer.js'
import { ingressV1beta1 } from './ingress-v1beta1.js'
import { CLASS_ANNOTATION, type Ingress, validateIngress } from './ingress-validation.js'

export type { Ingress }

const SHOWN_HOSTS = 3

function hostsCell({ spec: { rules = [] } = {} }: Ingress): string {
  const shown = rules.filter(({ host }) => host).slice(0, SHOWN_HOSTS)
  const hosts = shown.map(({ host }) => host).join(',') || '*'
  const more = shown.length === SHOWN_HOSTS && shown.at(-1) !== rules.at(-1)
  return more ? `${hosts} + ${rules.length - SHOWN_HOSTS} more...` : hosts
}

export const ingressKind: Kind<Ingress> = {
  group: 'networking.k8s.io',
  kind: 'Ingress',
  plural: 'ingresses',
  shortNames: ['ing'],
  namespaced: true,
  versions: [
    builtInVersion('networking.k8s.io/v1', 'Ingress'),
    ingressV1beta1('networking.k8s.io', 'v1.19'),
    { ...ingressV1beta1('extensions', 'v1.14'), group: 'extensions' },
  ],
  hasStatus: true,
  generationOf: ({ spec }) => spec,
  validate: validateIngress,
  validateStatus: (ingress) => each(entryPointsOf(ingress), 'status.loadBalancer.ingress', validateEntryPoint),
  warnings: ({ metadata, spec }, old) =>
    collect(
      !old &&
        metadata.annotations?.[CLASS_ANNOTATION] !== undefined &&
        spec?.ingressClassName === undefined &&
        `annotation "${CLASS_ANNOTATION}" is deprecated, please use 'spec.ingressClassName' instead`,
    ),
  columns: [
    column('Class', ({ spec }) => spec?.ingressClassName ?? '<none>'),
    column('Hosts', hostsCell),
    column('Address', (ingress) => addressesOf(ingress).join(',')),
    column('Ports', ({ spec }) => (spec?.tls?.length ? '80, 443' : '80')),
    ageColumn,
  ],
  sync: {
    addUp: (_ingress, copies) => ({ loadBalancer: joinLoadBalancers(copies) }),
    references: ({ spec }) =>
      spec?.tls?.flatMap(({ secretName: name }) => (name ? { kind: 'Secret', name } : [])) ?? [],
  },
}
