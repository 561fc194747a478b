import type { V1ServiceAccount } from '@kubernetes/client-node'
import type { BuiltIn } from '../../../../apis/meta.js'
import { builtInVersion } from '../../built-in-version.js'
import { ageColumn, column } from '../../columns.js'
import type { Kind } from '../../kind.js'
import { collect } from '../../validation/checks.js'

type ServiceAccount = BuiltIn<V1ServiceAccount>

const ENFORCE_MOUNTABLE = 'kubernetes.io/enforce-mountable-secrets'

const enforcesMountable = (account?: ServiceAccount) => account?.metadata.annotations?.[ENFORCE_MOUNTABLE] !== undefined

function keepSecretNamesOnly(account: ServiceAccount): void {
  account.secrets &&= account.secrets.map(({ name }) => ({ name }))
}

function isUntouched({ metadata, secrets, imagePullSecrets, automountServiceAccountToken }: ServiceAccount): boolean {
  const settings = [metadata.labels, metadata.annotations, secrets, imagePullSecrets]
  return automountServiceAccountToken === undefined && settings.every((set) => Object.keys(set ?? {}).length === 0)
}

/** Clusters before 1.24 make a Secret named `<account>-token-<suffix>` for each account, and list it there. */
function dropTokenReferences(account: ServiceAccount): void {
  const kept = account.secrets?.filter(({ name }) => !name?.startsWith(`${account.metadata.name}-token-`))
  if (kept?.length) account.secrets = kept
  else delete account.secrets
}

export const serviceAccountKind: Kind<ServiceAccount> = {
  group: '',
  kind: 'ServiceAccount',
  plural: 'serviceaccounts',
  shortNames: ['sa'],
  namespaced: true,
  versions: [builtInVersion('v1', 'ServiceAccount')],
  returnsDeleted: true,
  prepareCreate: keepSecretNamesOnly,
  prepareUpdate: keepSecretNamesOnly,
  warnings: (account, old) =>
    collect(
      enforcesMountable(account) &&
        !enforcesMountable(old) &&
        `metadata.annotations[${ENFORCE_MOUNTABLE}]: deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets`,
    ),
  columns: [column('Secrets', ({ secrets = [] }) => secrets.length), ageColumn],
  sync: {
    staysOnHub: (account) =>
      account.metadata.name === 'default' && isUntouched(account) ? 'each cluster makes its own' : undefined,
    prepare: dropTokenReferences,
    references: ({ imagePullSecrets = [] }) =>
      imagePullSecrets.flatMap(({ name }) => (name ? { kind: 'Secret', name } : [])),
  },
}
