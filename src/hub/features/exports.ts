import { exportAdmission } from '../../controllers/exports/admission.js'
import { bindingController } from '../../controllers/exports/bindings.js'
import { BoundKinds } from '../../controllers/exports/bound-kinds.js'
import { consumerController } from '../../controllers/exports/consumers.js'
import { exportController } from '../../controllers/exports/exports.js'
import { importController } from '../../controllers/exports/imports.js'
import { readPublished, usableApis } from '../../controllers/exports/published.js'
import { withdrawalWarnings } from '../../controllers/exports/withdrawals.js'
import { providerEndpoint } from '../../http/provider/endpoint.js'
import { apiBindingKind } from '../../registry/kinds/exports/api-binding.js'
import { apiConversionKind } from '../../registry/kinds/exports/api-conversion.js'
import { apiExportKind } from '../../registry/kinds/exports/api-export.js'
import { apiResourceSchemaKind } from '../../registry/kinds/exports/api-resource-schema.js'
import { Consumers } from '../../registry/kinds/exports/consumers.js'
import {
  apiDefinitionKind,
  boundApiKind,
  importedApiKind,
  importReportKind,
} from '../../registry/kinds/exports/records.js'
import type { Feature } from '../feature.js'

export const apiExports: Feature = {
  kinds: [
    ...[apiResourceSchemaKind, apiConversionKind, apiExportKind, apiBindingKind],
    ...[boundApiKind, apiDefinitionKind, importReportKind, importedApiKind],
  ],
  assemble({ client, registry, url }) {
    const consumers = new Consumers(registry.store)
    async function exportedKinds(cluster: string, name: string) {
      const published = await readPublished(client, cluster, name)
      return published ? usableApis(published).map(({ kind }) => kind) : []
    }
    return {
      controllers: [exportController(url), importController, bindingController, consumerController(consumers)],
      admission: [exportAdmission(client), withdrawalWarnings(client, consumers)],
      services: { apiexport: providerEndpoint({ registry, consumers, exportedKinds }) },
      kindSources: [new BoundKinds(client)],
    }
  },
}
