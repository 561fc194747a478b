import { connectionId, ownerText, type Owner } from '../../../apis/cellplane/connections.js'
import { SetMap } from '../../runtime/set-map.js'

/** A workspace's id, and an `ownerText`. */
export type OwnerKey = [cluster: string, owner: string]

export function parseOwner(text: string): Owner {
  const [qualified = '', namespace = '', name = ''] = text.split('/')
  const [resource = '', ...group] = qualified.split('.')
  return { group: group.join('.'), resource, namespace, name }
}

/** The objects that ask for a Secret, by all that may concern them. Takes no memory for any other object. */
export class OwnerIndex {
  readonly #asked = new Map<string, string>()
  readonly #owners = new SetMap()

  /** Without a name, the object asks for none or is gone. */
  note(cluster: string, owner: Owner, asked: string | undefined): void {
    const text = ownerText(owner)
    const key = `${cluster}/${text}`
    const file = (name: string | undefined, isMember: boolean) => {
      if (name === undefined) return
      for (const place of [
        'all',
        `id/${connectionId(owner)}`,
        `in/${owner.namespace}`,
        `in/${owner.namespace}/${name}`,
      ]) {
        this.#owners.set(`${cluster}/${place}`, text, isMember)
      }
    }
    file(this.#asked.get(key), false)
    file(asked, true)
    if (asked === undefined) this.#asked.delete(key)
    else this.#asked.set(key, asked)
  }

  has(cluster: string, owner: Owner): boolean {
    return this.#asked.has(`${cluster}/${ownerText(owner)}`)
  }

  all(cluster: string): Iterable<string> {
    return this.#owners.get(`${cluster}/all`)
  }

  withId(cluster: string, id: string): Iterable<string> {
    return this.#owners.get(`${cluster}/id/${id}`)
  }

  /** With a name, only those that ask for it. */
  in(cluster: string, namespace: string, secretName?: string): Iterable<string> {
    return this.#owners.get(`${cluster}/in/${namespace}${secretName === undefined ? '' : `/${secretName}`}`)
  }
}
