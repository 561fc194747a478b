import type { KubeObject } from '../../../../apis/meta.js'
import { excerpt } from '../../../runtime/excerpt.js'
import { isObject, valueAt } from '../../../runtime/json.js'

/** Anything shorter would blank out ordinary words. */
const SHORTEST = 4

const textsAt = (object: KubeObject, field: string): string[] => {
  const values = valueAt(object, [field])
  return Object.values(isObject(values) ? values : {}).filter((value) => typeof value === 'string')
}

/** An error may quote a value, and a value may come from a Secret. */
export class Redactor {
  readonly #secrets = new Set<string>()

  note(object: KubeObject): void {
    if (object.kind !== 'Secret') return
    const encoded = textsAt(object, 'data')
    const plain = [...encoded.map((text) => Buffer.from(text, 'base64').toString()), ...textsAt(object, 'stringData')]
    for (const text of [...encoded, ...plain, ...plain.map((it) => JSON.stringify(it).slice(1, -1))]) {
      if (text.length >= SHORTEST) this.#secrets.add(text)
    }
  }

  /** Fit for a status. */
  clean(message: string): string {
    const longestFirst = [...this.#secrets].sort((a, b) => b.length - a.length)
    return excerpt(longestFirst.reduce((text, secret) => text.replaceAll(secret, '***'), message))
  }
}
