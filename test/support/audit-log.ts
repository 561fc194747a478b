import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

export interface AuditedWrite {
  verb: string
  /** With its query. */
  uri: string
  apiGroup?: string
  apiVersion: string
  resource: string
  subresource?: string
  namespace?: string
  name?: string
  dryRun: boolean
  code: number
}

const policy = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    { level: 'None', users: ['system:apiserver'] },
    { level: 'Metadata', verbs: ['create', 'update', 'patch', 'delete', 'deletecollection'] },
  ],
}

/** The kube-apiserver flags that record write requests in `dir`. */
export function prepareAuditLog(dir: string): string[] {
  writeFileSync(join(dir, 'audit-policy.json'), JSON.stringify(policy))
  return [`--audit-policy-file=${join(dir, 'audit-policy.json')}`, `--audit-log-path=${join(dir, 'audit.log')}`]
}

export function readAuditLog(dir: string, user: string): AuditedWrite[] {
  const wholeLines = readFileSync(join(dir, 'audit.log'), 'utf8').split('\n').slice(0, -1)
  return wholeLines
    .map((line) => JSON.parse(line))
    .filter((event) => event.user.username === user)
    .map(({ verb, requestURI: uri, objectRef: { uid, resourceVersion, ...target } = {}, responseStatus }) => ({
      verb,
      uri,
      ...target,
      dryRun: /[?&]dryRun=/.test(uri),
      code: responseStatus.code,
    }))
}
