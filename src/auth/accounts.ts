/** The names under which ServiceAccounts are known. */
import { dnsLabelProblems, dnsSubdomainProblems } from '../runtime/names.js'

export const accountUserName = (namespace: string, name: string): string => `system:serviceaccount:${namespace}:${name}`

export const accountGroups = (namespace: string): string[] => [
  'system:serviceaccounts',
  `system:serviceaccounts:${namespace}`,
]

export function parseAccountUserName(userName: string): { namespace: string; name: string } | undefined {
  const [, namespace = '', name = ''] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(userName) ?? []
  return dnsLabelProblems(namespace).length + dnsSubdomainProblems(name).length > 0 ? undefined : { namespace, name }
}
