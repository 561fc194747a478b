import { digestOf } from '../../../../apis/cellplane/lookups.js'
import type { Holdings, InstanceKey, Member } from '../../../../apis/kro/records.js'
import { splitApiVersion } from '../../../../apis/meta.js'
import type { Address } from '../../../registry/keys.js'
import { graphInventoryKind } from '../../../registry/kinds/graphs/index.js'
import type { LocalClient } from '../../../registry/local-client.js'
import { clone, jsonEqual } from '../../../runtime/json.js'
import { GraphError } from '../faults.js'

const MOST_MEMBERS = 5000

export const inventoryAddress = (key: InstanceKey): Address => ({
  cluster: key[0],
  namespace: '',
  name: digestOf(key.join('/')),
})

/** The same for an object in all of its versions. */
export function identityOf({ apiVersion, kind, namespace, name, kubeconfig }: Omit<Member, 'id' | 'order'>): string {
  const site = kubeconfig && [kubeconfig.namespace, kubeconfig.name]
  return JSON.stringify([splitApiVersion(apiVersion).group, kind, namespace, name, site])
}

/** What an instance has made. An object is stored here before it is written, so that no crash can lose track of it. */
export class Inventory {
  readonly #members: Map<string, Member>
  readonly choices: Map<string, string>
  /** Like `choices`, a change takes effect with the next `save`. */
  restoredFrom?: string
  #saving: Promise<void> = Promise.resolve()

  constructor(
    private readonly client: LocalClient,
    private stored: Holdings,
  ) {
    this.#members = new Map(stored.members.map((member) => [identityOf(member), member]))
    this.choices = new Map(Object.entries(stored.choices))
    this.restoredFrom = stored.restoredFrom
  }

  get members(): Member[] {
    return [...this.#members.values()]
  }

  find(like: Omit<Member, 'id' | 'order'>): Member | undefined {
    return this.#members.get(identityOf(like))
  }

  add(members: readonly Member[]): Promise<void> {
    const added = members.filter((member) => !this.#members.has(identityOf(member)))
    if (this.#members.size + added.length > MOST_MEMBERS) {
      throw new GraphError(`an instance has at most ${MOST_MEMBERS} objects`)
    }
    for (const member of members) this.#members.set(identityOf(member), member)
    return this.save()
  }

  /** Takes effect with the next `save`. */
  forget(member: Member): void {
    this.#members.delete(identityOf(member))
  }

  /** Writes only a difference. */
  save(): Promise<void> {
    const write = async () => {
      const { members, choices, restoredFrom } = this
      const { instance, uid } = this.stored
      const spec = {
        instance,
        uid,
        members,
        choices: Object.fromEntries(choices),
        ...(restoredFrom && { restoredFrom }),
      }
      if (jsonEqual(spec, this.stored)) return
      await this.client.change(graphInventoryKind, inventoryAddress(spec.instance), (it) => (it.spec = clone(spec)))
      this.stored = spec
    }
    return (this.#saving = this.#saving.then(write, write))
  }
}
