import { ROOT } from '../../../apis/tenancy/workspace.js'
import { apiDefinitionKind, boundApiKind } from '../../registry/kinds/exports/records.js'
import type { LocalClient } from '../../registry/local-client.js'
import type { PublishedApi } from './published.js'

/** Keeps each APIDefinition for as long as a BoundAPI names it. */
export class Definitions {
  /** Takes turns, so that none is collected between being stored and being named. */
  #last: Promise<unknown> = Promise.resolve()

  constructor(private readonly client: LocalClient) {}

  use({ id, definition }: PublishedApi, nameIt: () => Promise<unknown>): Promise<void> {
    return this.#inTurn(async () => {
      await this.client.ensure(apiDefinitionKind, ROOT, { metadata: { name: id }, spec: definition() })
      await nameIt()
    })
  }

  collect(): Promise<void> {
    return this.#inTurn(async () => {
      const named = new Set<string | undefined>()
      for await (const { object } of this.client.scan(boundApiKind, {})) named.add(object.spec.source?.definition)
      for await (const { address } of this.client.scan(apiDefinitionKind, { cluster: ROOT })) {
        if (!named.has(address.name)) await this.client.delete(apiDefinitionKind, address)
      }
    })
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    return (this.#last = this.#last.then(work, work))
  }
}
