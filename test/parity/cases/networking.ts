import type { Cases } from '../api.js'
import { casesOf } from '../kind-cases.js'

const NETWORKING = 'networking.k8s.io/v1'

const ingress = casesOf(NETWORKING, 'Ingress')
const backend = { service: { name: 'web', port: { number: 80 } } }
const fallback = { spec: { defaultBackend: backend } }
const routes = (...paths) => ({ spec: { rules: [{ http: { paths } }] } })
const backends = (...all) => routes(...all.map((one) => ({ path: '/', pathType: 'Prefix', backend: one })))
const hosts = (...names: string[]) => ({ spec: { rules: names.map((host) => ({ host })) } })
const classAnnotation = { annotations: { 'kubernetes.io/ingress.class': 'a' } }

const policy = casesOf(NETWORKING, 'NetworkPolicy')
const peers = (...from) => ({ spec: { ingress: [{ from }] } })

const ingressClass = casesOf(NETWORKING, 'IngressClass', { spec: { controller: 'example.com/a' } })
const parameters = (fields) => ({ spec: { parameters: { kind: 'A', name: 'b', ...fields } } })

export default {
  ...ingress.creates({
    'a default backend': { spec: { defaultBackend: backend, ingressClassName: 'a', tls: [{ hosts: ['*.a.b'] }] } },
    'many hosts': hosts('a', '', 'b', 'c', 'd'),
    'three hosts': hosts('', 'a', 'b', 'c'),
    empty: {},
    'bad hosts': hosts('192.0.2.1', '*.A', 'a.*.b', 'a:80'),
    'no paths': routes(),
    'bad paths': routes(
      { path: 'a//b/..', pathType: 'Prefix', backend },
      { path: '/%2F/./', pathType: 'Exact', backend },
      { path: 'a', pathType: 'ImplementationSpecific', backend },
      { pathType: 'x', backend },
      { backend },
    ),
    'bad service backends': backends(
      {},
      { service: { name: '1' } },
      { service: { port: { name: 'a', number: 1 } } },
      { service: { name: 'a', port: { number: 70000 } } },
      { service: { name: 'a', port: { name: '80' } } },
    ),
    'bad resource backends': backends({ resource: { apiGroup: 'A' } }, { ...backend, resource: {} }),
    'bad TLS': { spec: { defaultBackend: backend, tls: [{ hosts: ['A', ''], secretName: 'B' }] } },
    'the class annotation': { ...fallback, metadata: classAnnotation },
    'two classes': { spec: { defaultBackend: backend, ingressClassName: 'B' }, metadata: classAnnotation },
  }),
  ...ingress.changes({
    generation: [fallback, { metadata: classAnnotation }, { spec: { ingressClassName: 'b' } }],
    addresses: [fallback, { status: { loadBalancer: { ingress: [{ hostname: 'a.b' }, { ip: '192.0.2.1' }] } } }],
    'bad addresses': [fallback, { status: { loadBalancer: { ingress: [{ hostname: '192.0.2.1' }, { ip: 'x' }] } } }],
  }),
  'Ingress: verbs': ingress.verbs(fallback),
  ...policy.creates({
    empty: {},
    defaults: {
      spec: { podSelector: { matchLabels: { a: 'b' } }, egress: [{ ports: [{ port: 1, endPort: 2 }, {}] }] },
    },
    'bad ports': {
      spec: {
        egress: [
          { ports: [{ protocol: 'x', port: 'a', endPort: 3 }, { port: 5, endPort: 0 }, { endPort: 4 }, { port: 0 }] },
        ],
      },
    },
    'bad peers': peers(
      {},
      { podSelector: {}, ipBlock: { cidr: '10.0.0.0/8' } },
      { namespaceSelector: { matchLabels: { a: '-' } } },
    ),
    'bad blocks': peers(
      { ipBlock: {} },
      { ipBlock: { cidr: '10.0.0.0/33' } },
      { ipBlock: { cidr: '10.0.0.0/8', except: ['11.0.0.0/16', '10.0.0.0/8', 'x', '::/64'] } },
    ),
    'blocks with holes': peers(
      { ipBlock: { cidr: '10.1.2.3/12', except: ['10.15.0.0/16'] } },
      { ipBlock: { cidr: '2001:db8::/32', except: ['2001:db8:1::1/48', '2001:DB8:2::/48'] } },
    ),
    'an unknown type': { spec: { policyTypes: ['x'] } },
    'three types': { spec: { policyTypes: ['Ingress', 'Egress', 'Ingress'] } },
  }),
  ...policy.changes({ generation: [{}, { spec: { egress: [{}] } }] }),
  'NetworkPolicy: verbs': policy.verbs(),
  ...ingressClass.creates({
    parameters: parameters({ apiGroup: 'example.com' }),
    'the default class': { metadata: { annotations: { 'ingressclass.kubernetes.io/is-default-class': 'true' } } },
    'no controller': { spec: { controller: '' } },
    'a controller without a domain': { spec: { controller: 'a' } },
    'a bad controller': { spec: { controller: `A/ ${'x'.repeat(250)}` } },
    'parameters without their namespace': parameters({ scope: 'Namespace' }),
    'parameters with a needless namespace': parameters({ namespace: 'a', kind: '' }),
  }),
  ...ingressClass.changes({
    'the controller is fixed': [{}, { spec: { controller: 'example.com/b' } }, parameters({})],
  }),
  'IngressClass: verbs': ingressClass.verbs(),
} satisfies Cases
