import type { KubeObject, LabelSelector } from '../../../apis/meta.js'
import { formatSelector } from '../../runtime/selectors.js'
import { column } from '../columns.js'

/** Ways of filling a Table's cells that several kinds share. */

export const selectorCell = (selector: LabelSelector | undefined): string => formatSelector(selector ?? {}) || '<none>'

/** The first `most` items, and how many are left out. */
export function abridged(items: readonly string[], most: number, separator = ',', count = items.length): string {
  const shown = items.slice(0, most).join(separator)
  return count > most ? `${shown} + ${count - most} more...` : shown
}

export const createdAtColumn = column<KubeObject>('Created At', ({ metadata }) => metadata.creationTimestamp, {
  type: 'date',
})
