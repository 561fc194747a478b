import { type Cases, differs } from '../api.js'
import { casesOf } from '../kind-cases.js'

const service = casesOf('v1', 'Service', { spec: { ports: [{ port: 80 }] } })
const specs = (table: object) => Object.fromEntries(Object.entries(table).map(([name, spec]) => [name, { spec }]))
const specChanges = (table: Record<string, object[]>) =>
  Object.fromEntries(Object.entries(table).map(([name, steps]) => [name, steps.map((spec) => ({ spec }))]))

/** It has no node ports, which kube-apiserver would choose at random. */
const balanced = { type: 'LoadBalancer', allocateLoadBalancerNodePorts: false }
const externalName = { type: 'ExternalName', externalName: 'example.com.' }
const entryPoints = (...ingress) => ({ status: { loadBalancer: { ingress } } })

const services: Cases = {
  ...service.creates(
    specs({
      defaults: { selector: { b: '1', a: '2' } },
      headless: { clusterIP: 'None', selector: { a: 'b' }, ports: [] },
      'headless without a selector': { clusterIP: 'None' },
      'ignored when headless': { clusterIP: 'None', externalIPs: ['192.0.2.1'], sessionAffinity: 'ClientIP' },
      'an external name': { ...externalName, externalIPs: ['192.0.2.1'] },
      'an external name with addresses': { type: 'ExternalName', clusterIP: 'None', ipFamilies: ['IPv4'] },
      'an unused external name': { externalName: 'a' },
      'a load balancer': { ...balanced, loadBalancerSourceRanges: [' 192.0.2.0/24', '192.0.2.1/24'] },
      'a node port of its own': { type: 'NodePort', ports: [{ port: 80, nodePort: 30007 }] },
      'a node port out of range': { type: 'NodePort', ports: [{ port: 80, nodePort: 80 }] },
      'a node port on a ClusterIP': { ports: [{ port: 80, nodePort: 30008 }] },
      'a headless NodePort': { type: 'NodePort', clusterIP: 'None' },
      'no ports': { ports: [] },
      'bad ports': { ports: [{ port: 0, protocol: 'x', targetPort: 'A--', appProtocol: '-' }, { port: 70000 }] },
      'repeated ports': {
        ports: [
          { name: 'a', port: 80 },
          { name: 'a', port: 80, targetPort: 'web' },
        ],
      },
      'one port for two protocols': {
        ports: [
          { name: 'a', port: 53 },
          { name: 'b', port: 53, protocol: 'UDP' },
        ],
      },
      'unknown values': { type: 'x', sessionAffinity: 'x', internalTrafficPolicy: 'x', trafficDistribution: 'x' },
      'a bad selector': { selector: { a: '-' } },
      'a long affinity': {
        sessionAffinity: 'ClientIP',
        sessionAffinityConfig: { clientIP: { timeoutSeconds: 86401 } },
      },
      'local external addresses': {
        externalIPs: ['x', '0.0.0.0', '127.0.0.1', '169.254.1.1', '224.0.0.1', '::1', 'fe80::1', 'ff02::1'],
      },
      'external addresses': { externalIPs: ['192.0.02.1', '2001:DB8:0::1', '::ffff:192.0.2.1', '224.0.1.1'] },
      'fields of a load balancer': {
        loadBalancerSourceRanges: ['x'],
        loadBalancerClass: 'a',
        allocateLoadBalancerNodePorts: true,
        externalTrafficPolicy: 'Local',
        healthCheckNodePort: 30009,
      },
      'a bad load balancer': { ...balanced, loadBalancerClass: 'a b', externalTrafficPolicy: 'x' },
      'a malformed address': { clusterIP: 'x' },
      'addresses without a primary': { clusterIPs: ['10.96.0.9'] },
      'addresses that disagree': { clusterIP: '10.96.0.9', clusterIPs: ['10.96.0.8', '10.96.0.7'] },
      'an address of the wrong family': { clusterIP: '10.96.0.9', ipFamilies: ['IPv6'] },
      'unknown families': { ipFamilies: ['x', 'x'], ipFamilyPolicy: 'x' },
      'two families on a single stack': { ipFamilies: ['IPv4', 'IPv6'] },
      'a preference for two families': { ipFamilyPolicy: 'PreferDualStack' },
    }),
  ),
  ...service.creates({
    'a name that starts with a digit': { metadata: { name: '1a' } },
    'topology annotations': { metadata: { annotations: { 'service.kubernetes.io/topology-aware-hints': 'auto' } } },
    'source ranges in an annotation': {
      metadata: { annotations: { 'service.beta.kubernetes.io/load-balancer-source-ranges': '192.0.2.0/24, x' } },
    },
  }),
  ...service.changes(
    specChanges({
      'the address is kept when left out': [
        {},
        { clusterIP: null, clusterIPs: null, ipFamilies: null, ipFamilyPolicy: null },
      ],
      'the address is fixed': [{}, { clusterIP: 'None' }],
      'to an external name': [{}, externalName],
      'from an external name': [externalName, { type: 'ClusterIP', externalName: null }],
      'to a ClusterIP': [
        { ...balanced, loadBalancerClass: 'a', ports: [{ port: 80, nodePort: 30010 }] },
        { type: 'ClusterIP' },
      ],
      'the class is fixed': [balanced, { loadBalancerClass: 'a' }],
      'the health check port is fixed': [
        { ...balanced, externalTrafficPolicy: 'Local', healthCheckNodePort: 30011 },
        { healthCheckNodePort: 30012 },
        { externalTrafficPolicy: 'Cluster' },
      ],
      'affinity is switched off': [{ sessionAffinity: 'ClientIP' }, { sessionAffinity: 'None' }],
    }),
  ),
  ...service.changes({
    'load balancer addresses': [
      { spec: balanced },
      entryPoints({ ip: '192.0.2.2' }, { hostname: 'a.b' }, { ip: '192.0.2.1' }),
    ],
    'addresses go with the type': [
      { spec: balanced },
      entryPoints({ ip: '192.0.2.1' }),
      { spec: { type: 'ClusterIP' } },
    ],
    'bad load balancer addresses': [
      { spec: balanced },
      entryPoints({ ip: 'x' }, { hostname: '192.0.2.1' }, { ipMode: 'VIP' }),
    ],
    'addresses on a ClusterIP': [{}, entryPoints({ ip: '192.0.2.1' })],
  }),
  'Service: field selectors': service.select(
    [{ spec: { clusterIP: 'None' } }, { spec: externalName }],
    ['spec.clusterIP=None', 'spec.type=ExternalName', 'spec.ports=1'],
  ),
  'Service: verbs': service.verbs(),
  'Service: node ports are left to the targets': differs('node-ports', /nodePort$/, (api) =>
    api.create(service.make(api, { spec: { type: 'NodePort' } })),
  ),
  'Service: any address and family is accepted': differs('cluster-ips', /^code$/, async (api) => {
    await api.create(service.make(api, { metadata: { name: 'a' }, spec: { clusterIP: '192.0.2.1' } }))
    await api.create(service.make(api, { metadata: { name: 'b' }, spec: { ipFamilyPolicy: 'RequireDualStack' } }))
  }),
}

const endpoints = casesOf('v1', 'Endpoints')
const at = (...ips: string[]) => ips.map((ip) => ({ ip }))
const slice = casesOf('discovery.k8s.io/v1', 'EndpointSlice', { addressType: 'IPv4' })

export default {
  ...services,
  ...endpoints.creates({
    empty: {},
    'without ports': {
      subsets: [{ addresses: at('192.0.2.1', '192.0.2.02') }, { notReadyAddresses: at('192.0.2.3') }],
    },
    'many pairs': {
      subsets: [
        {
          addresses: at('192.0.2.1', '2001:db8::1'),
          ports: [
            { name: 'a', port: 1 },
            { name: 'b', port: 2 },
          ],
        },
      ],
    },
    'bad addresses': { subsets: [{}, { addresses: [{ ip: 'x', hostname: 'A', nodeName: 'A' }, { ip: '127.0.0.1' }] }] },
    'bad ports': { subsets: [{ addresses: at('192.0.2.1'), ports: [{ protocol: 'x' }, { name: 'A', port: 1 }] }] },
  }),
  'Endpoints: verbs': endpoints.verbs(),
  ...slice.creates({
    defaults: {
      endpoints: [{ addresses: ['192.0.2.1'], deprecatedTopology: { a: 'b' } }],
      ports: [{ port: 80 }, { name: 'a' }],
    },
    'many addresses': { endpoints: [{ addresses: [1, 2, 3, 4].map((host) => `192.0.2.${host}`) }] },
    'no type': { addressType: '', endpoints: [{}] },
    'bad addresses': { endpoints: [{ addresses: ['x', '::1'], hostname: 'A', nodeName: 'A' }] },
    'too many addresses': { endpoints: [{ addresses: Array(101).fill('192.0.2.1') }] },
    'bad hints': { endpoints: [{ addresses: ['192.0.2.1'], hints: { forZones: [{ name: '-' }, { name: '-' }] } }] },
    'bad ports': { ports: [{}, { protocol: 'x' }, { name: 'A' }] },
    'a misspelled IPv6 address': { addressType: 'IPv6', endpoints: [{ addresses: ['2001:DB8:0::1'] }] },
    'domain names': { addressType: 'FQDN', endpoints: [{ addresses: ['a.b'] }] },
    'bad domain names': { addressType: 'FQDN', endpoints: [{ addresses: ['a', 'A.b'] }] },
  }),
  ...slice.changes({ 'the type is fixed': [{}, { addressType: 'IPv6' }, { ports: [{ port: 1 }] }] }),
  'EndpointSlice: verbs': slice.verbs(),
} satisfies Cases
