import { syncTargets } from '../../../apis/workload/sync-target.js'
import { messageOf } from '../../runtime/errors.js'
import type { KubeconfigChoice } from '../../runtime/kubeconfig-files.js'
import { unlessForbidden } from '../client-command.js'
import { HubClient } from '../hub-client.js'
import { invocation } from '../output.js'
import { openDeliveries } from '../targets.js'
import { countOf, findingsOn, type Finding } from './finding.js'
import { examineHub } from './hub.js'
import { examineKubeconfig } from './kubeconfig.js'
import { examineTarget } from './target.js'

const { ok, warning, error } = findingsOn('targets')

async function examineTargets(hub: HubClient): Promise<Finding[]> {
  const targets = await unlessForbidden(hub.list(syncTargets))
  if (!targets) return [ok('NotYours', `not checked: you may not list those of ${hub.path}`)]
  if (targets.length === 0) {
    const advice = `Run this in the workspace that has them, or add one: ${invocation()} target add NAME --syncer-kubeconfig FILE`
    return [warning('NoTargets', `there are none in ${hub.path}`, advice)]
  }
  const findings: Finding[] = []
  for (const target of targets) {
    const open = await unlessForbidden(openDeliveries(hub, target.metadata.name))
    findings.push(...examineTarget(target, open?.items ?? [], Date.now()))
  }
  return findings
}

/** Stops at the first step with an error, since what follows would only repeat it. */
export async function examine(choice: KubeconfigChoice, timeoutMs: number): Promise<Finding[]> {
  const { kubeconfig, findings } = await examineKubeconfig(choice, Date.now())
  if (!kubeconfig || countOf(findings, 'error') > 0) return findings
  findings.push(...(await examineHub(kubeconfig, choice, timeoutMs)))
  if (countOf(findings, 'error') > 0) return findings
  let hub: HubClient | undefined
  try {
    hub = await HubClient.connect(choice, true)
    return [...findings, ...(await examineTargets(hub))]
  } catch (failure) {
    return [...findings, error('Failing', messageOf(failure), "Try again, and see the hub's log.")]
  } finally {
    await hub?.close()
  }
}
