import { builtInVersion } from '../../built-in-version.js'
import type { Kind } from '../../kind.js'

function alwaysEmpty(kind: string, shortName: string, namespaced: boolean): Kind {
  const plural = `${kind.toLowerCase()}s`
  const versions = [builtInVersion('v1', kind)] as const
  return { group: '', kind, plural, shortNames: [shortName], namespaced, versions, access: 'readOnly' }
}

/** A hub has no use for these, but `kubectl apply --prune` fails on a server where it cannot list them. */
export const alwaysEmptyKinds: readonly Kind[] = [
  alwaysEmpty('PersistentVolume', 'pv', false),
  alwaysEmpty('ReplicationController', 'rc', true),
]
