import { DeliveryMeter } from '../../controllers/monitoring/deliveries.js'
import { targetReadings } from '../../controllers/monitoring/targets.js'
import { RequestMeter } from '../../http/request-meter.js'
import { sendBytes } from '../../http/responses.js'
import type { Exchange } from '../../http/exchange.js'
import { gauge } from '../../runtime/metrics/metric.js'
import { scrape } from '../../runtime/metrics/scrape.js'
import type { Feature } from '../feature.js'

export const monitoring: Feature = {
  kinds: [],
  assemble({ client, registry: { catalog, store }, options }) {
    const requests = new RequestMeter(catalog.common, options.log)
    const deliveries = new DeliveryMeter()
    async function serve(exchange: Exchange): Promise<void> {
      const { contentType, text } = await scrape([
        ...requests.readings(),
        ...(await deliveries.readings()),
        ...(await targetReadings(client)),
        gauge('cellplane_store_writable', 'Whether the store takes writes.', Number(!store.trouble?.())),
      ])
      sendBytes(exchange, contentType, Buffer.from(text))
    }
    return { controllers: [deliveries], monitor: { requests, serve } }
  },
}
