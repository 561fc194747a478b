import type { KubeObject } from '../../apis/meta.js'
import { fromStorage, type Api } from './api.js'
import { ageColumn, column } from './columns.js'
import type { Column } from './kind.js'

const nameColumn = column<KubeObject>('Name', (object) => object.metadata.name, { format: 'name' })

interface TableLayout {
  columnDefinitions: object[]
  /** Takes an object in the storage version. */
  cellsOf(object: KubeObject, now: number): unknown[]
}

export function tableLayout(api: Api): TableLayout {
  const own: readonly Column<KubeObject>[] = api.version.columns ?? api.kind.columns ?? [ageColumn]
  const columns = own.some(({ format }) => format === 'name') ? own : [nameColumn, ...own]
  return {
    columnDefinitions: columns.map(({ name, type, format = '', description = '', priority = 0 }) => {
      return { name, type, format, description, priority }
    }),
    cellsOf(stored, now) {
      const object = api.version.columns ? fromStorage(api, stored) : stored
      return columns.map((column) => column.value(object, now) ?? null)
    },
  }
}
