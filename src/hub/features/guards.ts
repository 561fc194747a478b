import { backupService } from '../../backup/service.js'
import { quotaController } from '../../controllers/quota/index.js'
import { quotaAdmission } from '../../registry/quota/admission.js'
import { QuotaIndex } from '../../registry/quota/quota-index.js'
import type { Feature } from '../feature.js'

export const guards: Feature = {
  kinds: [],
  assemble({ client, registry }) {
    const quotas = new QuotaIndex()
    return {
      controllers: [quotaController(quotas)],
      admission: [quotaAdmission(client, quotas)],
      services: { backup: backupService(registry.store) },
    }
  },
}
