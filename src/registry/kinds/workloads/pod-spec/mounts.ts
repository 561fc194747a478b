import type { V1VolumeMount } from '@kubernetes/client-node'
import type { Wire } from '../../../../../apis/meta.js'
import { type FieldError, notFound } from '../../../../runtime/field-errors.js'
import { each, oneOf, present, repeats } from '../../../validation/checks.js'
import type { Container, Volume } from '../types.js'
import { descendingPath, forbiddenIf, invalidIf } from './rules.js'

/** The volumes that passed their checks, by name. */
export type Volumes = ReadonlyMap<string, Volume>

function validateMountOptions(
  mount: Wire<V1VolumeMount>,
  container: Container,
  listPath: string,
  at: string,
): FieldError[] {
  const { subPath, subPathExpr, mountPropagation = 'None', recursiveReadOnly = 'Disabled' } = mount
  const recursive = recursiveReadOnly === 'Enabled' || recursiveReadOnly === 'IfPossible'
  const unprivileged = mountPropagation === 'Bidirectional' && !container.securityContext?.privileged
  // Kubernetes leaves the index out of these paths.
  return [
    ...descendingPath(subPath, `${listPath}.subPath`),
    ...invalidIf(
      subPath && subPathExpr,
      `${at}.subPathExpr`,
      subPathExpr,
      'subPathExpr and subPath are mutually exclusive',
    ),
    ...descendingPath(subPathExpr, `${listPath}.subPathExpr`),
    ...oneOf(mountPropagation, `${listPath}.mountPropagation`, ['Bidirectional', 'HostToContainer', 'None']),
    ...forbiddenIf(
      unprivileged,
      `${listPath}.mountPropagation`,
      'Bidirectional mount propagation is available only to privileged containers',
    ),
    ...oneOf(recursiveReadOnly, `${listPath}.recursiveReadOnly`, ['Disabled', 'Enabled', 'IfPossible']),
    ...forbiddenIf(
      recursive && !mount.readOnly,
      `${listPath}.recursiveReadOnly`,
      'may only be specified when readOnly is true',
    ),
    ...forbiddenIf(
      recursive && mountPropagation !== 'None',
      `${listPath}.recursiveReadOnly`,
      'may only be specified when mountPropagation is None or not specified',
    ),
  ]
}

export function validateMounts(container: Container, path: string, volumes: Volumes): FieldError[] {
  if (!container.volumeMounts) return []
  const deviceNames = new Set(container.volumeDevices?.map(({ name }) => name))
  const devicePaths = new Set(container.volumeDevices?.map(({ devicePath }) => devicePath))
  const taken = repeats<string>()
  return each(container.volumeMounts, `${path}.volumeMounts`, (mount, at) => {
    const { name, mountPath } = mount
    return [
      ...present(name, `${at}.name`),
      ...(volumes.has(name) ? [] : [notFound(`${at}.name`, name)]),
      ...present(mountPath, `${at}.mountPath`),
      ...invalidIf(taken(mountPath), `${at}.mountPath`, mountPath, 'must be unique'),
      ...invalidIf(deviceNames.has(name), `${at}.name`, name, 'must not already exist in volumeDevices'),
      ...invalidIf(
        devicePaths.has(mountPath),
        `${at}.mountPath`,
        mountPath,
        'must not already exist as a path in volumeDevices',
      ),
      ...validateMountOptions(mount, container, `${path}.volumeMounts`, at),
    ]
  })
}

export function validateDevices(container: Container, path: string, volumes: Volumes): FieldError[] {
  if (!container.volumeDevices) return []
  const mountNames = new Set(container.volumeMounts?.map(({ name }) => name))
  const mountPaths = new Set(container.volumeMounts?.map(({ mountPath }) => mountPath))
  const nameTaken = repeats<string>()
  const pathTaken = repeats<string>()
  return each(container.volumeDevices, `${path}.volumeDevices`, ({ name, devicePath }, at) => {
    const volume = volumes.get(name)
    return [
      ...present(name, `${at}.name`),
      ...invalidIf(nameTaken(name), `${at}.name`, name, 'must be unique'),
      ...invalidIf(
        volume && !volume.persistentVolumeClaim && !volume.ephemeral,
        `${at}.name`,
        name,
        'can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode',
      ),
      ...(volume ? [] : [notFound(`${at}.name`, name)]),
      ...present(devicePath, `${at}.devicePath`),
      ...invalidIf(pathTaken(devicePath), `${at}.devicePath`, devicePath, 'must be unique'),
      ...invalidIf(
        devicePath.split('/').includes('..'),
        `${at}.devicePath`,
        devicePath,
        "can not contain backsteps ('..')",
      ),
      ...invalidIf(mountNames.has(name), `${at}.name`, name, 'must not already exist in volumeMounts'),
      ...invalidIf(
        mountPaths.has(devicePath),
        `${at}.devicePath`,
        devicePath,
        'must not already exist as a path in volumeMounts',
      ),
    ]
  })
}
