/** Whether a kubeconfig's server answers, is a hub, is ready, and lets its user in. */
import { ApiClient, hasCode, TransportError } from '../../runtime/client.js'
import { ApiError, messageOf } from '../../runtime/errors.js'
import { valueAt } from '../../runtime/json.js'
import type { Kubeconfig, KubeconfigChoice } from '../../runtime/kubeconfig-files.js'
import { proxyFromEnvironment } from '../../runtime/proxy/choose.js'
import { quickConnection } from '../../runtime/quick-connection.js'
import { invocation } from '../output.js'
import { splitServer } from '../workspace-path.js'
import { findingsOn, type Finding } from './finding.js'
import { renewalAdvice } from './kubeconfig.js'

const { ok, error } = findingsOn('hub')

const CHOOSE = 'Choose the hub with KUBECONFIG, --kubeconfig or --context.'

function unreachable(failure: unknown): Finding {
  const message = messageOf(failure).trim()
  const code = String(valueAt(failure, ['cause', 'code']))
  if (/the proxy |HTTPS_PROXY/.test(message)) {
    return error('Proxy', message, 'Mend HTTPS_PROXY, or name the hub in NO_PROXY.')
  }
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    return error('WrongName', message, 'Start the hub with this address as --external-url, or use the one that it has.')
  }
  if (/certificate/i.test(message)) {
    const advice =
      "A hub with a new data folder has a new CA: take a fresh copy of the hub's DATA_DIR/admin.kubeconfig."
    return error('Untrusted', message, advice)
  }
  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') {
    return error('UnknownHost', message, "Check the kubeconfig's server, and this machine's DNS.")
  }
  const advice = `Start the hub (${invocation()} serve). If it runs, check its --listen, and any firewall on the way.`
  return error('Unreachable', message, advice)
}

async function identify(api: ApiClient, hubUrl: string, timeoutMs: number): Promise<Finding> {
  const answer = await api.text('GET', '/version', { timeoutMs }).catch((failure: unknown) => {
    // A hub tells anyone its version.
    if (failure instanceof ApiError && failure.code < 500) return ''
    throw failure
  })
  const [, version] = /"gitVersion":\s*"([^"]+\+cellplane)"/.exec(answer) ?? []
  if (!version) return error('NotAHub', `${hubUrl} is not a cellplane hub`, CHOOSE)
  try {
    await api.text('GET', '/readyz', { timeoutMs })
    return ok('Ready', `${hubUrl} is ready, and serves ${version}`)
  } catch (failure) {
    if (!hasCode(failure, 503)) throw failure
    return error('NotReady', `${hubUrl} is not ready: ${failure.message}`, "The hub's log says more.")
  }
}

async function signIn(api: ApiClient, workspace: string, timeoutMs: number): Promise<Finding> {
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' }
  try {
    const path = `/clusters/${workspace}/apis/${body.apiVersion}/selfsubjectreviews`
    const user = valueAt(await api.request('POST', path, { body, timeoutMs }), ['status', 'userInfo', 'username'])
    return ok('SignedIn', `you are ${String(user)} in ${workspace}`)
  } catch (failure) {
    if (hasCode(failure, 401)) {
      const message = "it refuses the kubeconfig's credential, which may be revoked, or be for another hub or workspace"
      return error('Unauthorized', message, renewalAdvice())
    }
    if (!hasCode(failure, 403, 404)) throw failure
    const advice = `Ask its admin for a role there, or go to another: ${invocation()} ws use PATH`
    return error('NoWorkspace', `the workspace ${workspace} does not exist, or you have no rights in it`, advice)
  }
}

export async function examineHub(kubeconfig: Kubeconfig, choice: KubeconfigChoice, timeoutMs: number) {
  const { hubUrl, workspace } = splitServer(kubeconfig.cluster.server)
  const connection = await quickConnection(kubeconfig, choice)
  try {
    await connection.credentials()
  } catch (failure) {
    const advice = "Run the kubeconfig's login plugin by hand to see why."
    return [findingsOn('kubeconfig').error('NoCredential', messageOf(failure), advice)]
  }
  const api = new ApiClient({ ...connection, server: hubUrl, proxyTo: proxyFromEnvironment() })
  const findings: Finding[] = []
  try {
    findings.push(await identify(api, hubUrl, timeoutMs))
    if (findings[0]?.severity === 'ok') findings.push(await signIn(api, workspace, timeoutMs))
  } catch (failure) {
    const advice = 'See the log of the hub, and of any proxy before it.'
    findings.push(
      failure instanceof TransportError ? unreachable(failure) : error('Failing', messageOf(failure), advice),
    )
  } finally {
    await api.close()
  }
  return findings
}
