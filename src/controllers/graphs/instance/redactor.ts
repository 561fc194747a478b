import type { KubeObject } from '../../../../apis/meta.js'
import { isObject, valueAt } from '../../../runtime/json.js'

/** Anything shorter would blank out ordinary words. */
const SHORTEST = 4
const SHOWN = 4096
/** A message is searched once for each value, so no more than this of it is. */
const SEARCHED = 2 * SHOWN
/** An error may have cut a value that is longer than this, which is then known by its beginning. */
const HEAD = 64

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
    const text = longestFirst.reduce((rest, secret) => rest.replaceAll(secret, '***'), message.slice(0, SEARCHED))
    const starts = longestFirst.map((secret) => (secret.length > HEAD ? text.indexOf(secret.slice(0, HEAD)) : -1))
    // The search may have ended in the middle of a short value.
    const most = message.length > SEARCHED ? Math.min(SHOWN, Math.max(0, text.length - HEAD)) : SHOWN
    const end = starts.reduce<number>((least, start) => (start < 0 ? least : Math.min(least, start)), most)
    return end < text.length ? `${text.slice(0, end)}...` : text
  }
}
