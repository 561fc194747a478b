/** How commands find, ask and change SyncTargets. */
import type { OpenDeliveries } from '../../apis/cellplane/delivery.js'
import { syncTargets, type SyncTarget } from '../../apis/workload/sync-target.js'
import { hasReason } from '../runtime/errors.js'
import { resourcePath } from '../runtime/resource-path.js'
import type { CliCommand } from './cli-command.js'
import { nonEmpty } from './flags.js'
import type { HubClient } from './hub-client.js'

/** Null removes a field. */
type SpecChange = { [Field in keyof SyncTarget['spec']]?: SyncTarget['spec'][Field] | null }

/** A subcommand that takes the name of one target. */
export const onTarget = (parent: CliCommand, name: string, description: string): CliCommand =>
  parent.command(name).description(description).argument('<NAME>', 'the name of the SyncTarget', nonEmpty)

const noSuchTarget = (hub: HubClient, name: string) =>
  new Error(`there is no target "${name}" in ${hub.path}; \`cellplane target list\` shows them`)

export async function getTarget(hub: HubClient, name: string): Promise<SyncTarget> {
  const target = await hub.find(syncTargets, { name })
  if (!target) throw noSuchTarget(hub, name)
  return target
}

export function changeTarget(hub: HubClient, name: string, spec: SpecChange): Promise<SyncTarget> {
  return hub.patch(syncTargets, name, { spec }).catch((error) => {
    throw hasReason(error, 'NotFound') ? noSuchTarget(hub, name) : error
  })
}

export const askTarget = <Answer>(hub: HubClient, name: string, subresource: string, body = {}): Promise<Answer> =>
  hub.request<Answer>('POST', resourcePath(syncTargets, { name, subresource }), { body })

/** The target's Deliveries that are not settled, from every workspace. */
export const openDeliveries = (hub: HubClient, name: string) => askTarget<OpenDeliveries>(hub, name, 'deliveries')
