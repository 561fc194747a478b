import type { KubeObject } from '../../apis/meta.js'
import { timeSince } from '../runtime/duration.js'
import type { Column } from './kind.js'

/** A column of text, unless `rest` says otherwise. */
export function column<T>(name: string, value: Column<T>['value'], rest?: Partial<Column<T>>): Column<T> {
  return { name, type: 'string', value, ...rest }
}

export const ageColumn = column<KubeObject>('Age', (object, now) => timeSince(object.metadata.creationTimestamp, now))
