import { crdKind } from '../../registry/kinds/apiextensions/index.js'
import { boundApiKind, importReportKind } from '../../registry/kinds/exports/records.js'
import { syncTargetKind } from '../../registry/kinds/own/sync-target.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { ControllerContext } from '../controller.js'
import type { OfferFacts } from '../targets/offers.js'
import { importProblems } from './imports.js'
import { Reliance } from './reliance.js'
import { supportedExports } from './supported.js'

/** Reads what a target's offers depend on, and tells when any of that changes. */
export class OfferSources {
  readonly #reliance = new Reliance()

  constructor(private readonly client: LocalClient) {}

  /** Undefined if there is no such target. */
  async gather(cluster: string, name: string): Promise<OfferFacts | undefined> {
    const relyOn = this.#reliance.restart(`${cluster}/${name}`)
    const target = await this.client.get(syncTargetKind, { cluster, namespace: '', name })
    if (!target) return undefined
    if (target.spec.importedAPIs) relyOn(cluster)
    return {
      generation: target.metadata.generation,
      exports: await supportedExports(this.client, cluster, target, relyOn),
      importProblems: await importProblems(this.client, cluster, target),
    }
  }

  observe(context: ControllerContext, requeue: (cluster: string, name: string) => void): Promise<void> {
    const alsoOf = [importReportKind, boundApiKind, crdKind]
    return this.#reliance.observe(context, (key) => requeue(...(key.split('/') as [string, string])), alsoOf)
  }
}
