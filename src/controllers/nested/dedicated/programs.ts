/** Pure: how each program of a dedicated control plane is started. */
import type { Part } from '../../../../apis/cluster/control-plane.js'
import type { Container } from '../../../registry/kinds/workloads/types.js'
import { ETCD_PEER_PORT, ETCD_PORT, urlOf, type Layout } from './layout.js'

const KUBERNETES_VERSION = 'v1.34.3'
const ETCD_VERSION = '3.6.4-0'
const REGISTRY = 'registry.k8s.io'
const CONTROLLER_MANAGER_PORT = 10257

export const SECRETS_FOLDER = '/etc/kubernetes/pki'
export const DATA_FOLDER = '/var/lib/etcd'

type Flags = Record<string, string | number | boolean | undefined>
type Probe = NonNullable<Container['readinessProbe']>

export interface Program {
  command: string
  image: string
  args: string[]
  ports: { name: string; containerPort: number }[]
  ready: Probe
  /** By what follows the Cluster's name in a Secret's, the keys that the program reads. */
  files: Map<string, Set<string>>
}

/** Gives the paths of Secrets' keys, and notes them, so that a Pod gets those that its flags name and no others. */
class Files {
  readonly used = new Map<string, Set<string>>()

  path(secret: string, key: string): string {
    this.used.set(secret, (this.used.get(secret) ?? new Set<string>()).add(key))
    return `${SECRETS_FOLDER}/${secret}/${key}`
  }

  readonly certificate = (secret: string) => this.path(secret, 'tls.crt')
  readonly key = (secret: string) => this.path(secret, 'tls.key')
}

const asArguments = (flags: Flags) =>
  Object.entries(flags).flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`))

const overHttps = (path: string, port: number): Probe => ({ httpGet: { scheme: 'HTTPS', path, port } })

const tagOf = (version: string | undefined) => (version ? `v${version.replace(/^v/, '')}` : KUBERNETES_VERSION)

/** Releases before 1.24 also serve without TLS unless they are told not to. */
const insecurePort = (tag: string) => (Number(tag.split('.')[1]) < 24 ? 0 : undefined)

function etcd({ name, members, components }: Layout, { certificate, key }: Files): Omit<Program, 'files'> {
  const self = `$(POD_NAME).${name}-etcd`
  const peers = members.map(({ name, host }) => `${name}=${urlOf({ host, port: ETCD_PEER_PORT })}`)
  const tls = {
    'cert-file': certificate('etcd-client'),
    'key-file': key('etcd-client'),
    'trusted-ca-file': certificate('etcd'),
    'client-cert-auth': true,
  }
  const health = asArguments({
    endpoints: `https://127.0.0.1:${ETCD_PORT}`,
    cacert: certificate('etcd'),
    cert: certificate('etcd-health-client'),
    key: key('etcd-health-client'),
  })
  return {
    command: 'etcd',
    image: `${REGISTRY}/etcd:${components.etcd.spec.version || ETCD_VERSION}`,
    args: asArguments({
      name: '$(POD_NAME)',
      'data-dir': `${DATA_FOLDER}/data`,
      'listen-client-urls': `https://0.0.0.0:${ETCD_PORT}`,
      'advertise-client-urls': `https://${self}:${ETCD_PORT}`,
      'listen-peer-urls': `https://0.0.0.0:${ETCD_PEER_PORT}`,
      'initial-advertise-peer-urls': `https://${self}:${ETCD_PEER_PORT}`,
      'initial-cluster': peers.join(),
      'initial-cluster-token': name,
      ...tls,
      ...Object.fromEntries(Object.entries(tls).map(([flag, value]) => [`peer-${flag}`, value])),
    }),
    ports: [
      { name: 'client', containerPort: ETCD_PORT },
      { name: 'peer', containerPort: ETCD_PEER_PORT },
    ],
    ready: { exec: { command: ['etcdctl', ...health, 'endpoint', 'health'] } },
  }
}

function apiserver(layout: Layout, { certificate, key }: Files): Omit<Program, 'files'> {
  const tag = tagOf(layout.components.apiserver.spec.version)
  return {
    command: 'kube-apiserver',
    image: `${REGISTRY}/kube-apiserver:${tag}`,
    args: asArguments({
      'bind-address': '0.0.0.0',
      'advertise-address': '$(POD_IP)',
      'secure-port': layout.apiServerPort,
      'insecure-port': insecurePort(tag),
      'tls-cert-file': certificate('apiserver-client'),
      'tls-private-key-file': key('apiserver-client'),
      'client-ca-file': certificate('ca'),
      'authorization-mode': 'Node,RBAC',
      'enable-admission-plugins': 'NodeRestriction',
      'allow-privileged': true,
      'etcd-servers': layout.members.map(({ host }) => urlOf({ host, port: ETCD_PORT })).join(),
      'etcd-cafile': certificate('etcd'),
      'etcd-certfile': certificate('etcd-client'),
      'etcd-keyfile': key('etcd-client'),
      'kubelet-client-certificate': certificate('kubelet-client'),
      'kubelet-client-key': key('kubelet-client'),
      'proxy-client-cert-file': certificate('proxy-client'),
      'proxy-client-key-file': key('proxy-client'),
      'requestheader-client-ca-file': certificate('proxy'),
      'requestheader-allowed-names': 'front-proxy-client',
      'requestheader-username-headers': 'X-Remote-User',
      'requestheader-group-headers': 'X-Remote-Group',
      'requestheader-extra-headers-prefix': 'X-Remote-Extra-',
      'service-account-issuer': `https://kubernetes.default.svc.${layout.serviceDomain}`,
      'service-account-key-file': certificate('sa'),
      'service-account-signing-key-file': key('sa'),
      'service-cluster-ip-range': layout.serviceRanges.join(),
    }),
    ports: [{ name: 'api', containerPort: layout.apiServerPort }],
    ready: overHttps('/readyz', layout.apiServerPort),
  }
}

function controllerManager(layout: Layout, files: Files): Omit<Program, 'files'> {
  const { certificate, key } = files
  const { apiserver, controllerManager } = layout.components
  const tag = tagOf(controllerManager.spec.version || apiserver.spec.version)
  const kubeconfig = files.path('controller-manager-kubeconfig', 'value')
  const hasPodRanges = layout.podRanges.length > 0
  return {
    command: 'kube-controller-manager',
    image: `${REGISTRY}/kube-controller-manager:${tag}`,
    args: asArguments({
      'bind-address': '0.0.0.0',
      'secure-port': CONTROLLER_MANAGER_PORT,
      port: insecurePort(tag),
      kubeconfig,
      'authentication-kubeconfig': kubeconfig,
      'authorization-kubeconfig': kubeconfig,
      'use-service-account-credentials': true,
      'cluster-name': layout.name,
      'root-ca-file': certificate('ca'),
      'cluster-signing-cert-file': certificate('ca'),
      'cluster-signing-key-file': key('ca'),
      'service-account-private-key-file': key('sa'),
      'service-cluster-ip-range': layout.serviceRanges.join(),
      ...(hasPodRanges && { 'allocate-node-cidrs': true, 'cluster-cidr': layout.podRanges.join() }),
    }),
    ports: [{ name: 'health', containerPort: CONTROLLER_MANAGER_PORT }],
    ready: overHttps('/healthz', CONTROLLER_MANAGER_PORT),
  }
}

export function programOf(part: Part, layout: Layout): Program {
  const files = new Files()
  return { ...{ etcd, apiserver, controllerManager }[part](layout, files), files: files.used }
}
