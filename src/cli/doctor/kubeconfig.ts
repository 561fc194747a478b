/** What can be told of a kubeconfig without asking its server. */
import { X509Certificate } from 'node:crypto'
import { stat } from 'node:fs/promises'
import { humanDuration } from '../../runtime/duration.js'
import { messageOf } from '../../runtime/errors.js'
import { valueAt } from '../../runtime/json.js'
import { readKubeconfig, type Kubeconfig, type KubeconfigChoice } from '../../runtime/kubeconfig-files.js'
import { withFilesInlined } from '../../runtime/quick-connection.js'
import { invocation, shellWord } from '../output.js'
import { findingsOn, type Finding } from './finding.js'

const { ok, warning, error } = findingsOn('kubeconfig')

const SOON_MS = 7 * 86_400_000

const USE_THE_HUBS = "Set KUBECONFIG or --kubeconfig to the hub's DATA_DIR/admin.kubeconfig, or to one from its admin."

export const renewalAdvice = (): string =>
  `Take a fresh copy of the hub's DATA_DIR/admin.kubeconfig, or ask an admin for: ${invocation()} ws kubeconfig PATH --user NAME --role ROLE`

/** Undefined for a token that is no JWT, or never expires. */
function expiryOfToken(token: string): number | undefined {
  try {
    const exp = valueAt(JSON.parse(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()), ['exp'])
    return typeof exp === 'number' ? exp * 1000 : undefined
  } catch {
    return undefined
  }
}

function expiry(what: string, at: number | undefined, now: number): Finding[] {
  if (at === undefined || at - now > SOON_MS) return []
  return at > now
    ? [warning('ExpiresSoon', `its ${what} expires in ${humanDuration(at - now)}`, renewalAdvice())]
    : [error('Expired', `its ${what} expired ${humanDuration(now - at)} ago`, renewalAdvice())]
}

function expiryOfCertificate(data: string): number {
  try {
    return Date.parse(new X509Certificate(Buffer.from(data, 'base64')).validTo)
  } catch {
    throw new Error('its client certificate is damaged')
  }
}

async function credentialFindings({ user }: Kubeconfig, now: number): Promise<Finding[]> {
  const { token, 'client-certificate-data': certificate } = await withFilesInlined(user)
  return [
    ...(typeof certificate === 'string' ? expiry('client certificate', expiryOfCertificate(certificate), now) : []),
    ...(typeof token === 'string' ? expiry('token', expiryOfToken(token), now) : []),
  ]
}

async function exposure({ files, user }: Kubeconfig): Promise<Finding[]> {
  if (process.platform === 'win32' || !(user.token || user['client-key-data'])) return []
  const modes = await Promise.all(files.map(async (file) => ({ file, mode: (await stat(file)).mode })))
  return modes
    .filter(({ mode }) => mode & 0o004)
    .map(({ file }) =>
      warning('OpenFile', `every user of this machine may read ${file}`, `chmod 600 ${shellWord(file)}`),
    )
}

function serverFindings({ cluster }: Kubeconfig): Finding[] {
  if (cluster.server.includes('/services/syncer/')) {
    const advice = `Give it to cellplane-syncer as --hub-kubeconfig. ${USE_THE_HUBS}`
    return [error('SyncerKubeconfig', "it is a syncer's, and good for nothing else", advice)]
  }
  if (cluster['insecure-skip-tls-verify'] !== true) return []
  const advice = 'Replace insecure-skip-tls-verify by the certificate-authority-data of DATA_DIR/admin.kubeconfig.'
  return [warning('Unverified', "it does not verify the hub's certificate", advice)]
}

export async function examineKubeconfig(
  choice: KubeconfigChoice,
  now: number,
): Promise<{ findings: Finding[]; kubeconfig?: Kubeconfig }> {
  try {
    const kubeconfig = await readKubeconfig(choice)
    await withFilesInlined(kubeconfig.cluster)
    const findings = [
      ...serverFindings(kubeconfig),
      ...(await credentialFindings(kubeconfig, now)),
      ...(await exposure(kubeconfig)),
    ]
    const sound = ok('Usable', `${kubeconfig.files.join(', ')}, context ${kubeconfig.contextName}`)
    return { kubeconfig, findings: findings.length > 0 ? findings : [sound] }
  } catch (failure) {
    return { findings: [error('Unusable', messageOf(failure), USE_THE_HUBS)] }
  }
}
