import type { V1IngressBackend } from '@kubernetes/client-node'
import type { KubeObject } from '../../../../apis/meta.js'
import { builtInVersion } from '../../built-in-version.js'
import type { KindVersion } from '../../kind.js'
import { rename } from '../rename.js'
import type { Ingress } from './ingress-validation.js'

/** A backend on its way between the versions. */
interface Backend extends V1IngressBackend {
  serviceName?: string
  servicePort?: number | string
}

const routesOf = ({ spec }: Ingress) => (spec?.rules ?? []).flatMap(({ http }) => http?.paths ?? [])

const backendsOf = (ingress: Ingress): Backend[] =>
  [ingress.spec?.defaultBackend, ...routesOf(ingress).map(({ backend }) => backend)].flatMap((found) => found ?? [])

function toStorage(object: KubeObject): Ingress {
  const ingress = object as Ingress
  if (ingress.spec) rename(ingress.spec, { backend: 'defaultBackend' })
  for (const backend of backendsOf(ingress)) {
    const { serviceName: name = '', servicePort: port } = backend
    delete backend.serviceName
    delete backend.servicePort
    if (name || port) backend.service = { name, port: typeof port === 'string' ? { name: port } : { number: port } }
  }
  return ingress
}

function fromStorage(ingress: Ingress): KubeObject {
  for (const backend of backendsOf(ingress)) {
    if (!backend.service) continue
    const { name, port } = backend.service
    delete backend.service
    backend.serviceName = name
    backend.servicePort = port?.name || port?.number
  }
  if (ingress.spec) rename(ingress.spec, { defaultBackend: 'backend' })
  return ingress
}

/** Two groups served the same v1beta1. */
export function ingressV1beta1(group: string, deprecatedIn: string): KindVersion<Ingress> {
  return builtInVersion<Ingress>(`${group}/v1beta1`, 'Ingress', {
    deprecation: `${group}/v1beta1 Ingress is deprecated in ${deprecatedIn}+, unavailable in v1.22+; use networking.k8s.io/v1 Ingress`,
    defaults(ingress) {
      for (const route of routesOf(ingress as Ingress)) route.pathType ??= 'ImplementationSpecific'
    },
    conversion: { toStorage, fromStorage },
  })
}
