/** Pod Security's `baseline` profile, as of Kubernetes 1.34. */
import { APP_ARMOR_PREFIX } from '../../registry/kinds/workloads/pod-spec/app-armor.js'
import { PROBES } from '../../registry/kinds/workloads/pod-spec/walk.js'
import { fieldsAt, objectsAt, type Breach, type Field } from './fields.js'

interface Control {
  /** Patterns below a Pod's spec. */
  fields: string[]
  /** The values that such a field may have, if it is set at all. */
  allowed: unknown[]
}

const CAPABILITIES = [
  ...['AUDIT_WRITE', 'CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'MKNOD', 'NET_BIND_SERVICE'],
  ...['SETFCAP', 'SETGID', 'SETPCAP', 'SETUID', 'SYS_CHROOT'],
]
const IPV4_SYSCTLS = [
  ...['ip_local_port_range', 'ip_local_reserved_ports', 'ip_unprivileged_port_start', 'ping_group_range'],
  ...['tcp_fin_timeout', 'tcp_keepalive_intvl', 'tcp_keepalive_probes', 'tcp_keepalive_time'],
  ...['tcp_rmem', 'tcp_syncookies', 'tcp_wmem'],
]
const SYSCTLS = ['kernel.shm_rmid_forced', ...IPV4_SYSCTLS.map((name) => `net.ipv4.${name}`)]
const SELINUX_TYPES = ['', 'container_t', 'container_init_t', 'container_kvm_t', 'container_engine_t']
const HANDLERS = [...PROBES, 'lifecycle.postStart', 'lifecycle.preStop']

const ofContainers = (...fields: string[]) =>
  ['initContainers', 'containers', 'ephemeralContainers'].flatMap((list) => fields.map((it) => `${list}[].${it}`))

const ofBothContexts = (...fields: string[]) =>
  fields.map((field) => `securityContext.${field}`).flatMap((field) => [field, ...ofContainers(field)])

const CONTROLS: Control[] = [
  { fields: ['hostNetwork', 'hostPID', 'hostIPC'], allowed: [false] },
  { fields: ['volumes[].hostPath'], allowed: [] },
  { fields: ['securityContext.sysctls[].name'], allowed: SYSCTLS },
  { fields: ofContainers('securityContext.privileged'), allowed: [false] },
  { fields: ofContainers('securityContext.capabilities.add[]'), allowed: CAPABILITIES },
  { fields: ofContainers('securityContext.procMount'), allowed: ['Default'] },
  { fields: ofContainers('ports[].hostPort'), allowed: [0] },
  { fields: ofContainers(...HANDLERS.flatMap((it) => [`${it}.httpGet.host`, `${it}.tcpSocket.host`])), allowed: [''] },
  { fields: ofBothContexts('windowsOptions.hostProcess'), allowed: [false] },
  { fields: ofBothContexts('seLinuxOptions.type'), allowed: SELINUX_TYPES },
  { fields: ofBothContexts('seLinuxOptions.user', 'seLinuxOptions.role'), allowed: [''] },
  { fields: ofBothContexts('seccompProfile.type', 'appArmorProfile.type'), allowed: ['RuntimeDefault', 'Localhost'] },
]

/** Old clusters still obey these. */
const PROFILE_ANNOTATIONS = [
  'seccomp.security.alpha.kubernetes.io/pod',
  'container.seccomp.security.alpha.kubernetes.io/',
  APP_ARMOR_PREFIX,
]
const CONFINED_PROFILE = /^(|runtime\/default|docker\/default|localhost\/.*)$/

function breach({ path, value }: Field): Breach {
  const what = typeof value === 'object' ? 'it' : JSON.stringify(value)
  return { reason: 'PodSecurity', path, why: `the baseline Pod Security profile forbids ${what}` }
}

export const specBreaches = (spec: Field): Breach[] =>
  CONTROLS.flatMap(({ fields, allowed }) =>
    fieldsAt(spec, ...fields).filter(({ value }) => !allowed.includes(value)),
  ).map(breach)

/** `pod` is a Pod or a template of one. */
export const annotationBreaches = (pod: Field): Breach[] =>
  objectsAt(pod, 'metadata.annotations').flatMap(({ value: annotations, path }) =>
    Object.entries(annotations)
      .filter(([key]) => PROFILE_ANNOTATIONS.some((prefix) => key.startsWith(prefix)))
      .filter(([, value]) => !CONFINED_PROFILE.test(String(value)))
      .map(([key, value]) => breach({ value, path: `${path}[${key}]` })),
  )
