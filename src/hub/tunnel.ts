import { realPodsOf } from '../controllers/mirrors/locate.js'
import type { Action } from '../http/exchange.js'
import { debugAction } from '../http/tunnel/debug.js'
import type { Directory } from '../http/tunnel/locate.js'
import { streamAction } from '../http/tunnel/streams.js'
import type { Dialer } from '../http/tunnel/switchboard.js'
import { podKind } from '../registry/kinds/workloads/pod.js'
import type { LocalClient } from '../registry/local-client.js'
import { confine } from '../render/confine/index.js'
import { clone } from '../runtime/json.js'

/** Any namespace that the spec names is already the target's name for it. */
const breachOf: Directory['breachOf'] = (workspace, spec) => {
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: '' }, spec: clone(spec) }
  const context = {
    workspace,
    mapNamespace: (name: string) => name,
    isContested: () => false,
    hostHolder: () => undefined,
  }
  return confine(podKind, pod, context).blocked?.message
}

/** The subresources of a Pod that its target serves. */
export function tunnelActions(client: LocalClient, dialer: Dialer): Action[] {
  const directory = { client, realPodsOf, breachOf }
  return [
    streamAction(directory, dialer, 'attach', 'PodAttachOptions'),
    debugAction(directory, dialer),
    streamAction(directory, dialer, 'exec', 'PodExecOptions'),
    streamAction(directory, dialer, 'log'),
    streamAction(directory, dialer, 'portforward', 'PodPortForwardOptions'),
  ]
}
