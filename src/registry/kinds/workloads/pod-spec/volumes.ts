import {
  duplicate,
  type FieldError,
  forbidden,
  invalid,
  notSupported,
  required,
  tooLong,
} from '../../../../runtime/field-errors.js'
import { dnsLabelProblems, dnsSubdomainProblems } from '../../../../runtime/names.js'
import { between, each, oneOf, present } from '../../../validation/checks.js'
import { problemsAt, validateAnnotations, validateLabels } from '../../../validation/metadata.js'
import { validateClaimSpec } from '../../core/claim-spec.js'
import type { PodSpec, Volume } from '../types.js'
import type { Volumes } from './mounts.js'
import { nanosOf } from './resources.js'
import {
  type Alternatives,
  descendingPath,
  exactlyOne,
  forbiddenIf,
  invalidIf,
  noBacksteps,
  requiredName,
} from './rules.js'
import { fileMode, validateFieldFile, validateKeyFile, validateProjected } from './volume-files.js'

type Source<Key extends keyof Volume> = NonNullable<Volume[Key]>

const HOST_PATH_TYPES = [
  '',
  'BlockDevice',
  'CharDevice',
  'Directory',
  'DirectoryOrCreate',
  'File',
  'FileOrCreate',
  'Socket',
]
const LONGEST_DRIVER = 63

/** For a source of which only the presence of some fields is checked. */
const needs =
  <Key extends string>(...fields: Key[]) =>
  (source: Partial<Record<Key, unknown>>, path: string): FieldError[] =>
    fields.flatMap((field) => present(source[field], `${path}.${field}`))

function validateCsi({ driver, nodePublishSecretRef: secret }: Source<'csi'>, path: string): FieldError[] {
  const at = `${path}.driver`
  return [
    ...present(driver, at),
    ...(driver.length > LONGEST_DRIVER ? [tooLong(at, LONGEST_DRIVER)] : []),
    ...problemsAt(at, driver, (name) => dnsSubdomainProblems(name.toLowerCase())),
    ...(secret
      ? requiredName(
          secret.name,
          secret.name ? `${path}.name` : `${path}.nodePublishSecretRef.name`,
          dnsSubdomainProblems,
        )
      : []),
  ]
}

function validateEphemeral({ volumeClaimTemplate: template }: Source<'ephemeral'>, path: string): FieldError[] {
  const at = `${path}.volumeClaimTemplate`
  if (!template) return [required(at)]
  const { annotations, labels, ...others } = template.metadata ?? {}
  return [
    ...validateAnnotations(annotations, `${at}.metadata.annotations`),
    ...validateLabels(labels, `${at}.metadata.labels`),
    ...Object.keys(others).map((field) => forbidden(`${at}.metadata.${field}`, 'cannot be set')),
    ...validateClaimSpec(template.spec, `${at}.spec`),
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

const partition = (source: { partition?: number }, path: string): FieldError[] =>
  source.partition ? between(source.partition, `${path}.partition`, 1, 255) : []

const SOURCES: Alternatives<Volume> = {
  emptyDir: ({ sizeLimit }, path) =>
    forbiddenIf(nanosOf(sizeLimit) < 0n, `${path}.sizeLimit`, 'SizeLimit field must be a valid resource quantity'),
  hostPath: ({ path: file, type }, path) =>
    file
      ? [...noBacksteps(file, `${path}.path`), ...oneOf(type, `${path}.type`, HOST_PATH_TYPES)]
      : [required(`${path}.path`)],
  gitRepo: (source, path) => [
    ...needs('repository')(source, path),
    ...descendingPath(source.directory, `${path}.directory`),
  ],
  gcePersistentDisk: (source, path) => {
    const at = path.replace(/gceP(?=ersistentDisk$)/, 'p')
    return [...needs('pdName')(source, at), ...partition(source, at)]
  },
  awsElasticBlockStore: (source, path) => [...needs('volumeID')(source, path), ...partition(source, path)],
  secret: ({ secretName, defaultMode, items }, path) => [
    ...present(secretName, `${path}.secretName`),
    ...fileMode(defaultMode, `${path}.defaultMode`),
    ...each(items, `${path}.items`, validateKeyFile),
  ],
  nfs: (source, path) => [
    ...needs('server', 'path')(source, path),
    ...invalidIf(!source.path.startsWith('/'), `${path}.path`, source.path, 'must be an absolute path'),
  ],
  iscsi: (source, path) => [
    ...needs('targetPortal', 'iqn')(source, path),
    ...invalidIf(
      source.iqn && !/^(iqn|eui|naa)/.test(source.iqn),
      `${path}.iqn`,
      source.iqn,
      'must be valid format starting with iqn, eui, or naa',
    ),
    ...between(source.lun, `${path}.lun`, 0, 255),
  ],
  glusterfs: needs('endpoints', 'path'),
  flocker: ({ datasetName, datasetUUID }, path) =>
    datasetName || datasetUUID ? [] : [required(path, 'one of datasetName and datasetUUID is required')],
  persistentVolumeClaim: needs('claimName'),
  rbd: needs('monitors', 'image'),
  cinder: needs('volumeID'),
  cephfs: needs('monitors'),
  quobyte: needs('registry', 'volume'),
  downwardAPI: ({ defaultMode, items = [] }, path) => [
    ...fileMode(defaultMode, `${path}.defaultMode`),
    ...items.flatMap((item) => validateFieldFile(item, path)),
  ],
  fc: ({ targetWWNs, wwids }, path) =>
    targetWWNs || wwids
      ? []
      : [required(`${path}.targetWWNs`, 'must specify either targetWWNs or wwids, but not both')],
  flexVolume: needs('driver'),
  configMap: ({ name, defaultMode, items }, path) => [
    ...present(name, `${path}.name`),
    ...fileMode(defaultMode, `${path}.defaultMode`),
    ...each(items, `${path}.items`, validateKeyFile),
  ],
  azureFile: needs('secretName', 'shareName'),
  vsphereVolume: needs('volumePath'),
  photonPersistentDisk: needs('pdID'),
  portworxVolume: needs('volumeID'),
  azureDisk: validateAzureDisk,
  storageos: needs('volumeName'),
  projected: validateProjected,
  scaleIO: needs('gateway', 'system', 'volumeName'),
  csi: validateCsi,
  ephemeral: validateEphemeral,
}

/** An ephemeral volume's claim is named after the Pod and the volume. */
function validateClaimNames({ volumes = [] }: PodSpec, path: string, podName: string): FieldError[] {
  const generated = new Set(volumes.filter(({ ephemeral }) => ephemeral).map(({ name }) => `${podName}-${name}`))
  return each(volumes, path, ({ name, ephemeral, persistentVolumeClaim: claim }, at) => [
    ...(ephemeral
      ? problemsAt(`${at}.name`, name, () =>
          dnsSubdomainProblems(`${podName}-${name}`).map((why) => `PVC name "${podName}-${name}": ${why}`),
        )
      : []),
    ...(claim && generated.has(claim.claimName)
      ? [
          invalid(
            `${at}.persistentVolumeClaim.claimName`,
            claim.claimName,
            'must not reference a PVC that gets created for an ephemeral volume',
          ),
        ]
      : []),
  ])
}

/** Mounts may refer to the `sound` volumes only. A template has no `podName`. */
export function validateVolumes(
  spec: PodSpec,
  path: string,
  podName?: string,
): { found: FieldError[]; sound: Volumes } {
  const sound = new Map<string, Volume>()
  const found = each(spec.volumes, path, (volume, at) => {
    const own = [
      ...exactlyOne(volume, at, 'volume', SOURCES),
      ...requiredName(volume.name, `${at}.name`, dnsLabelProblems),
      ...(sound.has(volume.name) ? [duplicate(`${at}.name`, volume.name)] : []),
    ]
    if (own.length === 0) sound.set(volume.name, volume)
    return own
  })
  return { found: podName ? [...found, ...validateClaimNames(spec, path, podName)] : found, sound }
}
