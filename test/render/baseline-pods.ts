/** Valid Pods on either side of each control of the baseline profile, with the field at fault where there is one. */
const container = (name, more = {}) => ({ name, image: 'app', ...more })
const pod = (spec = {}, annotations = undefined) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'app', annotations },
  spec: { containers: [container('app')], ...spec },
})
const inContainer = (more) => pod({ containers: [container('app', more)] })
const inContext = (securityContext) => inContainer({ securityContext })
const inPodContext = (securityContext) => pod({ securityContext })
const sysctls = (...names) => inPodContext({ sysctls: names.map((name) => ({ name, value: '1' })) })

const CONTEXT = 'spec.containers[0].securityContext'
const APP_ARMOR = 'container.apparmor.security.beta.kubernetes.io/app'
const capabilities =
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT'
const ipv4 = `ip_local_port_range ip_local_reserved_ports ip_unprivileged_port_start ping_group_range tcp_fin_timeout
  tcp_keepalive_intvl tcp_keepalive_probes tcp_keepalive_time tcp_rmem tcp_syncookies tcp_wmem`

export const allowedPods = [
  pod(),
  pod({ hostNetwork: false, volumes: [{ name: 'data', nfs: { server: 'nfs', path: '/' } }] }),
  inContext({ privileged: false, runAsUser: 0, allowPrivilegeEscalation: true, procMount: 'Default' }),
  inContext({ capabilities: { add: capabilities.split(' '), drop: ['NET_RAW'] } }),
  inContainer({ ports: [{ containerPort: 80, hostPort: 0 }], livenessProbe: { httpGet: { port: 80 } } }),
  ...['container_t', 'container_init_t', 'container_kvm_t', 'container_engine_t'].map((type) =>
    inContext({ seLinuxOptions: { type, level: 's0' } }),
  ),
  inPodContext({ seccompProfile: { type: 'Localhost', localhostProfile: 'a' } }),
  inPodContext({ appArmorProfile: { type: 'RuntimeDefault' } }),
  pod({}, { [APP_ARMOR]: 'localhost/mine' }),
  sysctls('kernel.shm_rmid_forced', ...ipv4.split(/\s+/).map((name) => `net.ipv4.${name}`)),
]

export const forbiddenPods = Object.entries({
  'spec.hostNetwork': pod({ hostNetwork: true }),
  'spec.hostPID': pod({ hostPID: true }),
  'spec.hostIPC': pod({ hostIPC: true }),
  'spec.volumes[0].hostPath': pod({ volumes: [{ name: 'data', hostPath: { path: '/data' } }] }),
  'spec.securityContext.sysctls[1].name': sysctls('kernel.shm_rmid_forced', 'kernel.msgmax'),
  'spec.securityContext.seLinuxOptions.type': inPodContext({ seLinuxOptions: { type: 'spc_t' } }),
  'spec.securityContext.seLinuxOptions.role': inPodContext({ seLinuxOptions: { role: 'sysadm_r' } }),
  'spec.securityContext.seccompProfile.type': inPodContext({ seccompProfile: { type: 'Unconfined' } }),
  'spec.securityContext.appArmorProfile.type': inPodContext({ appArmorProfile: { type: 'Unconfined' } }),
  'spec.securityContext.windowsOptions.hostProcess': pod({
    hostNetwork: true,
    securityContext: { windowsOptions: { hostProcess: true } },
  }),
  [`${CONTEXT}.privileged`]: inContext({ privileged: true }),
  [`${CONTEXT}.capabilities.add[1]`]: inContext({ capabilities: { add: ['KILL', 'NET_RAW'] } }),
  [`${CONTEXT}.capabilities.add[0]`]: inContext({ capabilities: { add: ['CAP_KILL'] } }),
  [`${CONTEXT}.seLinuxOptions.user`]: inContext({ seLinuxOptions: { user: 'root' } }),
  [`${CONTEXT}.seccompProfile.type`]: inContext({ seccompProfile: { type: 'Unconfined' } }),
  [`${CONTEXT}.appArmorProfile.type`]: inContext({ appArmorProfile: { type: 'Unconfined' } }),
  [`${CONTEXT}.procMount`]: pod({
    hostUsers: false,
    containers: [container('app', { securityContext: { procMount: 'Unmasked' } })],
  }),
  'spec.containers[0].ports[0].hostPort': inContainer({ ports: [{ containerPort: 80, hostPort: 80 }] }),
  'spec.containers[0].startupProbe.tcpSocket.host': inContainer({
    startupProbe: { tcpSocket: { host: 'db.example', port: 80 } },
  }),
  'spec.containers[0].lifecycle.preStop.httpGet.host': inContainer({
    lifecycle: { preStop: { httpGet: { host: 'db.example', port: 80 } } },
  }),
  'spec.initContainers[0].securityContext.privileged': pod({
    initContainers: [container('init', { securityContext: { privileged: true } })],
  }),
  [`metadata.annotations[${APP_ARMOR}]`]: pod({}, { [APP_ARMOR]: 'unconfined' }),
})
