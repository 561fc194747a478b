import { apiBindingKind } from '../../registry/kinds/exports/api-binding.js'
import type { Consumers } from '../../registry/kinds/exports/consumers.js'
import { boundApiKind } from '../../registry/kinds/exports/records.js'
import type { Controller } from '../controller.js'

/** Keeps the index of who is bound to what in step with the store. */
export const consumerController = (consumers: Consumers): Controller => ({
  name: 'consumers',
  async start(context) {
    const { store } = context.client.registry
    await context.observe(boundApiKind, ({ cluster, current, previous }) =>
      consumers.seeRecord(cluster, previous?.object, current?.object),
    )
    await context.observe(apiBindingKind, ({ cluster, current, previous }) =>
      consumers.seeBinding(cluster, previous?.object, current?.object),
    )
    consumers.knownSince = await store.revision()
  },
})
