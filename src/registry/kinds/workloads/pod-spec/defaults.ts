import type { V1HTTPGetAction, V1ObjectFieldSelector, V1Probe } from '@kubernetes/client-node'
import type { Wire } from '../../../../../apis/meta.js'
import { defaultClaimSpec } from '../../core/claim-spec.js'
import type { Container, PodSpec, Volume } from '../types.js'
import { containersOf, PROBES } from './walk.js'

const FILE_MODE = 0o644
const LONGEST_IMAGE = 1024
const IMAGE =
  /^(?:(?:[a-zA-Z0-9.-]+|\[[a-fA-F0-9:]+\])(?::\d+)?\/)?[a-z0-9](?:[a-z0-9._/-]*[a-z0-9])?(?::(?<tag>\w[\w.-]*))?(?<digest>@.+)?$/

/** An image that may change under its name is pulled every time. */
function pullPolicyFor(image = ''): string {
  const parts = image.length <= LONGEST_IMAGE ? IMAGE.exec(image)?.groups : undefined
  const floats = parts && (parts.tag ? parts.tag === 'latest' : !parts.digest)
  return floats ? 'Always' : 'IfNotPresent'
}

function defaultHttpGet(action: Wire<V1HTTPGetAction> | undefined): void {
  if (!action) return
  action.path ||= '/'
  action.scheme ||= 'HTTP'
}

function defaultProbe(probe: Wire<V1Probe> | undefined): void {
  if (!probe) return
  probe.timeoutSeconds ||= 1
  probe.periodSeconds ||= 10
  probe.successThreshold ||= 1
  probe.failureThreshold ||= 3
  defaultHttpGet(probe.httpGet)
  if (probe.grpc) probe.grpc.service ??= ''
}

function defaultFieldRef(user: { fieldRef?: Wire<V1ObjectFieldSelector> } | undefined): void {
  if (user?.fieldRef) user.fieldRef.apiVersion ||= 'v1'
}

function defaultContainer(container: Container): void {
  container.imagePullPolicy ||= pullPolicyFor(container.image)
  container.terminationMessagePath ||= '/dev/termination-log'
  container.terminationMessagePolicy ||= 'File'
  for (const port of container.ports ?? []) port.protocol ||= 'TCP'
  for (const { valueFrom } of container.env ?? []) {
    defaultFieldRef(valueFrom)
    if (valueFrom?.fileKeyRef) valueFrom.fileKeyRef.optional ??= false
  }
  for (const probe of PROBES) defaultProbe(container[probe])
  defaultHttpGet(container.lifecycle?.postStart?.httpGet)
  defaultHttpGet(container.lifecycle?.preStop?.httpGet)
}

function defaultDriverVolume({ iscsi, rbd, azureDisk, scaleIO }: Volume): void {
  if (iscsi) iscsi.iscsiInterface ||= 'default'
  if (rbd) {
    rbd.pool ||= 'rbd'
    rbd.user ||= 'admin'
    rbd.keyring ||= '/etc/ceph/keyring'
  }
  if (azureDisk) {
    azureDisk.cachingMode ??= 'ReadWrite'
    azureDisk.kind ??= 'Shared'
    azureDisk.fsType ??= 'ext4'
    azureDisk.readOnly ??= false
  }
  if (scaleIO) {
    scaleIO.storageMode ||= 'ThinProvisioned'
    scaleIO.fsType ||= 'xfs'
  }
}

function defaultVolume(volume: Volume): void {
  const { secret, configMap, downwardAPI, projected, hostPath, ephemeral } = volume
  if (Object.keys(volume).every((key) => key === 'name')) volume.emptyDir = {}
  for (const files of [secret, configMap, downwardAPI, projected]) if (files) files.defaultMode ??= FILE_MODE
  downwardAPI?.items?.forEach(defaultFieldRef)
  for (const source of projected?.sources ?? []) {
    source.downwardAPI?.items?.forEach(defaultFieldRef)
    if (source.serviceAccountToken) source.serviceAccountToken.expirationSeconds ??= 3600
  }
  if (hostPath) hostPath.type ??= ''
  if (ephemeral?.volumeClaimTemplate) defaultClaimSpec(ephemeral.volumeClaimTemplate.spec)
  defaultDriverVolume(volume)
}

/** The defaults that Pods and Pod templates share. */
export function defaultPodSpec(spec: PodSpec): void {
  spec.dnsPolicy ||= 'ClusterFirst'
  spec.restartPolicy ||= 'Always'
  spec.schedulerName ||= 'default-scheduler'
  spec.securityContext ??= {}
  spec.terminationGracePeriodSeconds ??= 30
  const account = spec.serviceAccountName || spec.serviceAccount
  if (account) spec.serviceAccountName = spec.serviceAccount = account
  containersOf(spec).forEach(defaultContainer)
  spec.volumes?.forEach(defaultVolume)
}
