import { ANSWERS_PATH } from '../../../apis/cellplane/lookups.js'
import { refuseBrokenGraphs } from '../../controllers/graphs/admission.js'
import { graphController } from '../../controllers/graphs/index.js'
import { asAnswer, recordAnswer } from '../../controllers/graphs/sites/answers.js'
import { readObject } from '../../http/body.js'
import { sendJson } from '../../http/responses.js'
import type { SyncerCall } from '../../http/syncer/endpoint.js'
import { readOwn, replaced } from '../../http/syncer/orders.js'
import { acceptedGraphKind, graphDefinitionKind, graphInventoryKind } from '../../registry/kinds/graphs/index.js'
import type { Feature } from '../feature.js'

async function takeAnswer({ exchange, client, target }: SyncerCall): Promise<void> {
  const answer = asAnswer((await readObject(exchange)).value)
  const { workspace: cluster, namespace, name, uid } = answer.order
  const delivery = await readOwn(client, target, { cluster, namespace, name })
  if (delivery.metadata.uid !== uid) throw replaced({ cluster, namespace, name })
  await recordAnswer(client, delivery, answer)
  sendJson(exchange, 200, {})
}

export const graphs: Feature = {
  kinds: [graphDefinitionKind, acceptedGraphKind, graphInventoryKind],
  assemble({ options, syncerRoutes }) {
    syncerRoutes.set(`PUT ${ANSWERS_PATH}`, takeAnswer)
    return { controllers: [graphController(options.allowedClusterHosts ?? [])], admission: [refuseBrokenGraphs] }
  },
}
