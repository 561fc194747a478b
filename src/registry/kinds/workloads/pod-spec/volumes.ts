import { duplicate, type FieldError, forbidden, invalid, required, tooLong } from '../../../../runtime/field-errors.js'
import { dnsLabelProblems, dnsSubdomainProblems } from '../../../../runtime/names.js'
import { each, oneOf, present } from '../../../validation/checks.js'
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
import { DRIVERS, needs, type Source } from './volume-drivers.js'
import { fileMode, validateFieldFile, validateKeyFile, validateProjected } from './volume-files.js'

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
  secret: ({ secretName, defaultMode, items }, path) => [
    ...present(secretName, `${path}.secretName`),
    ...fileMode(defaultMode, `${path}.defaultMode`),
    ...each(items, `${path}.items`, validateKeyFile),
  ],
  nfs: (source, path) => [
    ...needs('server', 'path')(source, path),
    ...invalidIf(!source.path.startsWith('/'), `${path}.path`, source.path, 'must be an absolute path'),
  ],
  persistentVolumeClaim: needs('claimName'),
  downwardAPI: ({ defaultMode, items = [] }, path) => [
    ...fileMode(defaultMode, `${path}.defaultMode`),
    ...items.flatMap((item) => validateFieldFile(item, path)),
  ],
  configMap: ({ name, defaultMode, items }, path) => [
    ...present(name, `${path}.name`),
    ...fileMode(defaultMode, `${path}.defaultMode`),
    ...each(items, `${path}.items`, validateKeyFile),
  ],
  projected: validateProjected,
  csi: validateCsi,
  ephemeral: validateEphemeral,
  ...DRIVERS,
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
