import { type FieldError, notSupported, required } from '../../../../runtime/field-errors.js'
import { dnsLabelProblems } from '../../../../runtime/names.js'
import { between, oneOf, present } from '../../../validation/checks.js'
import type { Volume } from '../types.js'
import { type Alternatives, invalidIf, optionalName, requiredName } from './rules.js'

/** The volume sources that name one vendor's storage. */

export type Source<Key extends keyof Volume> = NonNullable<Volume[Key]>

export const needs =
  <Key extends string>(...fields: Key[]) =>
  (source: Partial<Record<Key, unknown>>, path: string): FieldError[] =>
    fields.flatMap((field) => present(source[field], `${path}.${field}`))

const partition = (source: { partition?: number }, path: string): FieldError[] =>
  source.partition ? between(source.partition, `${path}.partition`, 1, 255) : []

const secretName = ({ secretRef }: { secretRef?: { name?: string } }, path: string): FieldError[] =>
  secretRef ? present(secretRef.name, `${path}.secretRef.name`) : []

const iscsiName = (name: string | undefined, path: string): FieldError[] =>
  invalidIf(
    name !== undefined && !/^(iqn|eui|naa)/.test(name),
    path,
    name,
    'must be valid format starting with iqn, eui, or naa',
  )

const validateIscsi = (source: Source<'iscsi'>, path: string): FieldError[] => [
  ...needs('targetPortal', 'iqn')(source, path),
  ...iscsiName(source.iqn || undefined, `${path}.iqn`),
  ...between(source.lun, `${path}.lun`, 0, 255),
  ...(source.chapAuthDiscovery || source.chapAuthSession ? needs('secretRef')(source, path) : []),
  ...iscsiName(source.initiatorName, `${path}.initiatorname`),
]

function validateFibreChannel({ targetWWNs, wwids, lun }: Source<'fc'>, path: string): FieldError[] {
  const at = `${path}.targetWWNs`
  if (!targetWWNs) return present(wwids, at, 'must specify either targetWWNs or wwids, but not both')
  return [
    ...invalidIf(wwids, at, targetWWNs, 'targetWWNs and wwids can not be specified simultaneously'),
    ...present(lun, `${path}.lun`, 'lun is required if targetWWNs is specified'),
    ...between(lun, `${path}.lun`, 0, 255),
  ]
}

function validateAzureDisk(source: Source<'azureDisk'>, path: string): FieldError[] {
  const [start, form] =
    source.kind === 'Managed'
      ? ['/subscriptions/', '{sub-id}/resourcegroups/{group-name}/providers/microsoft.compute/disks/{disk-id}']
      : ['https://', '{account-name}.blob.core.windows.net/{container-name}/{disk-name}.vhd']
  return [
    ...needs('diskName', 'diskURI')(source, path),
    ...oneOf(source.cachingMode, `${path}.cachingMode`, ['None', 'ReadOnly', 'ReadWrite']),
    ...oneOf(source.kind, `${path}.kind`, ['Dedicated', 'Managed', 'Shared']),
    ...(source.diskURI.startsWith(start) ? [] : [notSupported(`${path}.diskURI`, source.diskURI, [start + form])]),
  ]
}

function validateQuobyte({ registry, volume }: Source<'quobyte'>, path: string): FieldError[] {
  const [at, why] = [`${path}.registry`, 'must be a host:port pair or multiple pairs separated by commas']
  const malformed = registry.split(',').some((pair) => !pair.includes(':'))
  return [
    ...(registry ? invalidIf(malformed, at, registry, why) : [required(at, why)]),
    ...present(volume, `${path}.volume`),
  ]
}

export const DRIVERS: Alternatives<Volume> = {
  gcePersistentDisk(source, path) {
    const at = path.replace(/gcePersistentDisk$/, 'persistentDisk')
    return [...needs('pdName')(source, at), ...partition(source, at)]
  },
  awsElasticBlockStore: (source, path) => [...needs('volumeID')(source, path), ...partition(source, path)],
  iscsi: validateIscsi,
  glusterfs: needs('endpoints', 'path'),
  flocker: ({ datasetName, datasetUUID }, path) => [
    ...present(datasetName ?? datasetUUID, path, 'one of datasetName and datasetUUID is required'),
    ...invalidIf(datasetName?.includes('/'), `${path}.datasetName`, datasetName, "must not contain '/'"),
  ],
  rbd: needs('monitors', 'image'),
  cinder: (source, path) => [...needs('volumeID')(source, path), ...secretName(source, path)],
  cephfs: needs('monitors'),
  quobyte: validateQuobyte,
  fc: validateFibreChannel,
  flexVolume: needs('driver'),
  azureFile: needs('secretName', 'shareName'),
  vsphereVolume: needs('volumePath'),
  photonPersistentDisk: needs('pdID'),
  portworxVolume: needs('volumeID'),
  azureDisk: validateAzureDisk,
  storageos: (source, path) => [
    ...requiredName(source.volumeName, `${path}.volumeName`, dnsLabelProblems),
    ...optionalName(source.volumeNamespace, `${path}.volumeNamespace`, dnsLabelProblems),
    ...secretName(source, path),
  ],
  scaleIO: needs('gateway', 'system', 'volumeName'),
}
