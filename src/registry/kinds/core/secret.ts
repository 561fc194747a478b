import { createPrivateKey, X509Certificate } from 'node:crypto'
import type { V1Secret } from '@kubernetes/client-node'
import { TOKEN_TYPE, type BuiltIn } from '../../../../apis/meta.js'
import { type FieldError, invalid, required, tooLong } from '../../../runtime/field-errors.js'
import { isObject, setOwn } from '../../../runtime/json.js'
import { limits } from '../../../runtime/limits.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { collect, present, unchanged } from '../../validation/checks.js'
import { sizeOf, validateFrozen, validateKey } from './config-data.js'

export type Secret = BuiltIn<V1Secret>

const TLS_TYPE = 'kubernetes.io/tls'
const ACCOUNT_ANNOTATION = 'kubernetes.io/service-account.name'

const decode = (value = '') => Buffer.from(value, 'base64').toString()

const missingKeys = ({ data }: Secret, ...keys: string[]): FieldError[] =>
  keys.filter((key) => data?.[key] === undefined).map((key) => required(`data[${key}]`))

function isJsonObject(text: string): boolean {
  try {
    return isObject(JSON.parse(text) ?? {})
  } catch {
    return false
  }
}

function validateJsonKey(secret: Secret, key: string): FieldError[] {
  const value = secret.data?.[key]
  if (value === undefined) return missingKeys(secret, key)
  // A parser's own message would quote the secret.
  const why = value ? 'must be a JSON object' : 'unexpected end of JSON input'
  return collect(!isJsonObject(decode(value)) && invalid(`data[${key}]`, '<secret contents redacted>', why))
}

const rulesOfType = new Map<string | undefined, (secret: Secret) => FieldError[]>([
  [
    TOKEN_TYPE,
    ({ metadata }) =>
      present(metadata.annotations?.[ACCOUNT_ANNOTATION], `metadata.annotations[${ACCOUNT_ANNOTATION}]`),
  ],
  ['kubernetes.io/dockercfg', (secret) => validateJsonKey(secret, '.dockercfg')],
  ['kubernetes.io/dockerconfigjson', (secret) => validateJsonKey(secret, '.dockerconfigjson')],
  [
    'kubernetes.io/basic-auth',
    (secret) => {
      const missing = missingKeys(secret, 'username', 'password')
      return missing.length === 2 ? missing : []
    },
  ],
  ['kubernetes.io/ssh-auth', ({ data }) => present(data?.['ssh-privatekey'], 'data[ssh-privatekey]')],
  [TLS_TYPE, (secret) => missingKeys(secret, 'tls.crt', 'tls.key')],
])

function validate(secret: Secret, old?: Secret): FieldError[] {
  return collect(
    old && unchanged(secret.type, old.type, 'type'),
    validateFrozen(secret, old, ['data']),
    Object.keys(secret.data ?? {}).flatMap((key) => validateKey(key, 'data')),
    sizeOf(secret.data, 'base64') > limits.configDataBytes && tooLong('data', limits.configDataBytes),
    rulesOfType.get(secret.type)?.(secret),
  )
}

function keyPairProblem(certificate: string, key: string): string | undefined {
  if (!certificate.includes('-----BEGIN ')) return 'tls: failed to find any PEM data in certificate input'
  if (!key.includes('-----BEGIN ')) return 'tls: failed to find any PEM data in key input'
  try {
    const matches = new X509Certificate(certificate).checkPrivateKey(createPrivateKey({ key, passphrase: '' }))
    return matches ? undefined : 'tls: private key does not match public key'
  } catch {
    return 'tls: failed to parse certificate or private key'
  }
}

const withheldTypes = new Map<string | undefined, string>([
  [TOKEN_TYPE, 'a service-account token belongs to one cluster'],
  ['helm.sh/release.v1', "it is Helm's record of a release on the hub"],
])

export const secretKind: Kind<Secret> = {
  group: '',
  kind: 'Secret',
  plural: 'secrets',
  namespaced: true,
  versions: [builtInVersion('v1', 'Secret')],
  defaults(secret) {
    secret.type ||= 'Opaque'
    for (const [key, text] of Object.entries(secret.stringData ?? {})) {
      setOwn((secret.data ??= {}), key, Buffer.from(text).toString('base64'))
    }
    delete secret.stringData
  },
  validate,
  warnings: ({ type, data }) =>
    collect(type === TLS_TYPE && keyPairProblem(decode(data?.['tls.crt']), decode(data?.['tls.key']))),
  columns: [column('Type', ({ type }) => type), column('Data', ({ data = {} }) => Object.keys(data).length), ageColumn],
  selectable: [{ name: 'type', value: ({ type = '' }) => type }],
  sync: {
    staysOnHub: ({ type }) => withheldTypes.get(type),
    isMissed: ({ type }) => type === TOKEN_TYPE,
  },
}
