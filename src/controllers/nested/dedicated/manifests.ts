/** Pure: the objects that run one component. */
import { createHash } from 'node:crypto'
import { annotations } from '../../../../apis/cellplane/names.js'
import { CLUSTER_NAME_LABEL, CONTROL_PLANE_GROUP } from '../../../../apis/cluster/common.js'
import { replicasOf, type Component, type Part } from '../../../../apis/cluster/control-plane.js'
import type { ObjectMeta } from '../../../../apis/meta.js'
import { storageApi } from '../../../registry/api.js'
import type { Kind } from '../../../registry/kind.js'
import { claimKind } from '../../../registry/kinds/core/claim.js'
import { serviceKind } from '../../../registry/kinds/core/service.js'
import { statefulSetKind } from '../../../registry/kinds/workloads/stateful-set.js'
import { strategicMergePatch } from '../../../registry/patch/strategic-merge.js'
import { isObject } from '../../../runtime/json.js'
import type { Manifest } from '../site.js'
import { SUFFIXES, type Layout } from './layout.js'
import { DATA_FOLDER, programOf, SECRETS_FOLDER, type Program } from './programs.js'

/** On a Pod template: changes with its certificates, not all of which a program reads again by itself. */
const CERTIFICATES_ANNOTATION = `${CONTROL_PLANE_GROUP}/certificates`
const NOBODY = 65532
const CLAIM = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '4Gi' } } }

export interface Manifests {
  claims: Manifest[]
  service?: Manifest
  statefulSet: Manifest
}

const fromPod = (name: string, fieldPath: string) => ({ name, valueFrom: { fieldRef: { fieldPath } } })

function containerOf(part: Part, { spec }: Component, { command, image, args, ports, ready, files }: Program) {
  const mounts = [...files.keys()].map((name) => ({ name, mountPath: `${SECRETS_FOLDER}/${name}`, readOnly: true }))
  return {
    name: SUFFIXES[part],
    image,
    command: [command],
    args,
    env: [fromPod('POD_NAME', 'metadata.name'), fromPod('POD_IP', 'status.podIP')],
    ports,
    resources: spec.resources,
    readinessProbe: { ...ready, periodSeconds: 5, timeoutSeconds: 5 },
    volumeMounts: part === 'etcd' ? [...mounts, { name: 'data', mountPath: DATA_FOLDER }] : mounts,
    securityContext: {
      allowPrivilegeEscalation: false,
      // The file kube-apiserver has this capability, and cannot be started without it.
      capabilities: { drop: ['ALL'], ...(part === 'apiserver' && { add: ['NET_BIND_SERVICE'] }) },
    },
  }
}

function podSpecOf(part: Part, { name, components }: Layout, program: Program) {
  return {
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: NOBODY,
      fsGroup: NOBODY,
      seccompProfile: { type: 'RuntimeDefault' },
    },
    containers: [containerOf(part, components[part], program)],
    volumes: [...program.files].map(([secret, keys]) => ({
      name: secret,
      secret: { secretName: `${name}-${secret}`, items: [...keys].map((key) => ({ key, path: key })) },
    })),
  }
}

/** A patch can change neither which object it is, nor where it goes. */
function finished(kind: Kind, manifest: Manifest, { spec }: Component, target: string): Manifest {
  const patched = (spec.patches ?? [])
    .filter((patch) => (patch.kind ?? statefulSetKind.kind) === kind.kind)
    .reduce((object, patch) => strategicMergePatch(object, patch, storageApi(kind).version.schema()), manifest)
  const { labels, annotations: marks } = (isObject(patched.metadata) ? patched.metadata : {}) as Partial<ObjectMeta>
  const metadata = { name: manifest.metadata.name, labels, annotations: { ...marks, [annotations.targets]: target } }
  return { metadata, spec: patched.spec }
}

/** `contents` has the text of each Secret, by what follows the Cluster's name in its own. */
export function manifestsOf(
  part: Part,
  layout: Layout,
  target: string,
  contents: ReadonlyMap<string, string>,
): Manifests {
  const component = layout.components[part]
  const program = programOf(part, layout)
  const name = `${layout.name}-${SUFFIXES[part]}`
  const labels = {
    'component-name': component.metadata.name,
    component: SUFFIXES[part],
    [CLUSTER_NAME_LABEL]: layout.name,
  }
  const finish = (kind: Kind, name: string, spec: object) =>
    finished(kind, { metadata: { name, labels }, spec }, component, target)

  const isEtcd = part === 'etcd'
  const claims = isEtcd ? layout.members.map((it) => finish(claimKind, `data-${it.name}`, CLAIM)) : []
  const service = {
    selector: labels,
    ports: program.ports.map(({ name, containerPort }) => ({ name, port: containerPort, protocol: 'TCP' })),
    // The members must find each other before any of them is ready.
    ...(isEtcd && { clusterIP: 'None', publishNotReadyAddresses: true }),
  }
  const mounted = [...program.files.keys()].map((secret) => contents.get(secret)).join()
  const certificates = createHash('sha256').update(mounted).digest('hex').slice(0, 16)
  const statefulSet = {
    serviceName: name,
    replicas: replicasOf(component),
    podManagementPolicy: 'Parallel',
    selector: { matchLabels: labels },
    template: {
      metadata: { labels, annotations: { [CERTIFICATES_ANNOTATION]: certificates } },
      spec: podSpecOf(part, layout, program),
    },
    // The claims are made on the hub, so that they go with the control plane. The template only gives them their names.
    ...(isEtcd && { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: CLAIM }] }),
  }
  return {
    claims,
    service: part === 'controllerManager' ? undefined : finish(serviceKind, name, service),
    statefulSet: finish(statefulSetKind, name, statefulSet),
  }
}
