import type {
  V1DownwardAPIVolumeFile,
  V1KeyToPath,
  V1ProjectedVolumeSource,
  V1ServiceAccountTokenProjection,
  V1VolumeProjection,
} from '@kubernetes/client-node'
import type { Wire } from '../../../../../apis/meta.js'
import { type FieldError, required } from '../../../../runtime/field-errors.js'
import { each, present, repeats } from '../../../validation/checks.js'
import { FILE_FIELDS, validateFieldRef, validateResourceFieldRef } from './env.js'
import { type Alternatives, checkAlternative, chosen, descendingPath, forbiddenIf, invalidIf } from './rules.js'

/** The volumes that present keys and fields as files. */

export const fileMode = (mode: number | undefined, path: string): FieldError[] =>
  invalidIf(
    mode !== undefined && (mode < 0 || mode > 0o777),
    path,
    mode,
    'must be a number between 0 and 0777 (octal), both inclusive',
  )

/** Names that start with two dots are the kubelet's own. */
const filePath = (file: string, path: string): FieldError[] => [
  ...present(file, path),
  ...descendingPath(file, path),
  ...invalidIf(file.startsWith('..') && !file.startsWith('../'), path, file, "must not start with '..'"),
]

export const validateKeyFile = (item: Wire<V1KeyToPath>, path: string): FieldError[] => [
  ...present(item.key, `${path}.key`),
  ...filePath(item.path, `${path}.path`),
  ...fileMode(item.mode, `${path}.mode`),
]

export function validateFieldFile(
  { path: file, fieldRef, resourceFieldRef, mode }: Wire<V1DownwardAPIVolumeFile>,
  path: string,
): FieldError[] {
  const found = filePath(file, `${path}.path`)
  if (fieldRef) {
    found.push(...validateFieldRef(fieldRef, `${path}.fieldRef`, FILE_FIELDS))
    found.push(
      ...invalidIf(
        resourceFieldRef,
        path,
        'resource',
        'fieldRef and resourceFieldRef can not be specified simultaneously',
      ),
    )
  } else if (resourceFieldRef) {
    const at = `${path}.resourceFieldRef`
    found.push(
      ...(resourceFieldRef.containerName
        ? validateResourceFieldRef(resourceFieldRef, at)
        : [required(`${at}.containerName`)]),
    )
  } else found.push(required(path, 'one of fieldRef and resourceFieldRef is required'))
  return [...found, ...fileMode(mode, `${path}.mode`)]
}

function validateToken(
  { expirationSeconds = 0, path: file }: Wire<V1ServiceAccountTokenProjection>,
  path: string,
  volumePath: string,
): FieldError[] {
  const at = `${path}.expirationSeconds`
  return [
    ...invalidIf(expirationSeconds < 600, at, expirationSeconds, 'may not specify a duration less than 10 minutes'),
    ...invalidIf(
      expirationSeconds > 2 ** 32,
      at,
      expirationSeconds,
      'may not specify a duration larger than 2^32 seconds',
    ),
    ...(file ? filePath(file, `${volumePath}.path`) : [required(`${volumePath}.path`)]),
  ]
}

export function validateProjected({ defaultMode, sources }: Wire<V1ProjectedVolumeSource>, path: string): FieldError[] {
  const taken = repeats<string>()
  const clash = (file: string, owner: string) =>
    invalidIf(file && taken(file), path, owner, 'conflicting duplicate paths')
  const keys = ({ name = '', items }: { name?: string; items?: Wire<V1KeyToPath>[] }, at: string) => [
    ...present(name, `${at}.name`),
    ...each(items, `${at}.items`, (item, itemPath) => [...validateKeyFile(item, itemPath), ...clash(item.path, name)]),
  ]
  const projections: Alternatives<Wire<V1VolumeProjection>> = {
    secret: keys,
    configMap: keys,
    downwardAPI: ({ items = [] }, at) =>
      items.flatMap((item) => [...validateFieldFile(item, at), ...clash(item.path, item.path)]),
    serviceAccountToken: (token, at) => validateToken(token, at, path),
  }
  return [
    ...fileMode(defaultMode, `${path}.defaultMode`),
    ...each(sources, `${path}.sources`, (source, at) => {
      const set = chosen(source, projections)
      return [
        ...set.flatMap((key) => checkAlternative(source, key, at, projections)),
        ...forbiddenIf(set.length > 1, at, 'may not specify more than 1 volume type per source'),
      ]
    }),
  ]
}
