/** Turns tables of objects and changes into cases. */
import type { Api, Cases, Run } from './api.js'

const prefixed = (prefix: string, table: object, toRun: (entry) => Run): Cases =>
  Object.fromEntries(Object.entries(table).map(([name, entry]) => [`${prefix}: ${name}`, toRun(entry)]))

/** `base` holds the fields that every object of the cases has, unless a case gives its own. */
export function casesOf(apiVersion: string, kind: string, base = {}) {
  const make = (api: Api, fields?) => {
    const given = typeof fields === 'function' ? fields(api) : fields
    const spec = (base['spec'] || given?.spec) && { ...base['spec'], ...given?.spec }
    return { apiVersion, kind, ...base, ...given, spec, metadata: { name: api.namespace, ...given?.metadata } }
  }

  /** Creates the object and, if that works, shows it as a Table. */
  const create = (fields?) => async (api: Api) => {
    const object = make(api, fields)
    if ((await api.create(object)).kind !== 'Status') await api.table(object, { includeObject: 'None' })
  }

  /** Sends merge patches one after another; those with a status go to that subresource. */
  const change =
    ([fields, ...patches]) =>
    async (api: Api) => {
      const object = make(api, fields)
      await api.create(object)
      for (const patch of patches) await api.patch(object, 'merge', patch, { sub: patch.status && 'status' })
      await api.table(object, { includeObject: 'None' })
    }

  /** Lists with each field selector. */
  const select = (objects: object[], selectors: string[]) => async (api: Api) => {
    for (const [i, fields] of objects.entries())
      await api.quiet.create({ ...make(api, fields), metadata: { name: `n${i}` } })
    for (const fieldSelector of selectors) await api.list({ apiVersion, kind }, { fieldSelector })
  }

  /** What a PUT of an absent object, a PUT without a resourceVersion, and a DELETE answer. */
  const verbs = (fields?) => async (api: Api) => {
    const object = make(api, fields)
    if ((await api.update(object)).kind === 'Status') await api.create(object)
    await api.update({ ...object, metadata: { ...object.metadata, labels: { changed: 'yes' } } })
    await api.delete(object)
  }

  /** For checks that kube-apiserver makes in the order of a Go map. */
  const unordered = (fields) => (api: Api) => {
    api.causesInAnyOrder()
    return create(fields)(api)
  }

  return {
    make,
    create,
    change,
    select,
    verbs,
    unordered,
    creates: (table: object) => prefixed(kind, table, create),
    changes: (table: object) => prefixed(kind, table, change),
  }
}
