/** Short ways to export and bind Widgets. */
import { anything, int, object, text } from './crds.js'
import { eventually } from './eventually.js'
import { must } from './users.js'

const COLLECTIONS = {
  APIResourceSchema: 'v1alpha1/apiresourceschemas',
  APIConversion: 'v1alpha1/apiconversions',
  APIExport: 'v1alpha2/apiexports',
  APIBinding: 'v1alpha2/apibindings',
}

export const pathOf = (kind: keyof typeof COLLECTIONS, name = '') => `/apis/apis.kcp.io/${COLLECTIONS[kind]}/${name}`

/** The arguments of the request that creates it. */
export const creating = (kind: keyof typeof COLLECTIONS, name: string, spec: object): [string, string, object] => [
  'POST',
  pathOf(kind),
  { apiVersion: `apis.kcp.io/${COLLECTIONS[kind].split('/')[0]}`, kind, metadata: { name }, spec },
]

export const schemaVersion = (name, spec, status = anything, more = {}) => ({
  name,
  served: true,
  storage: true,
  schema: object({ spec, status }),
  subresources: { status: {} },
  ...more,
})

export const widgetSchema = (group, versions = [schemaVersion('v1', object({ color: text }))], more = {}) => ({
  group,
  scope: 'Namespaced',
  names: { plural: 'widgets', kind: 'Widget' },
  versions,
  ...more,
})

/** Widgets whose v2 has moved, transformed and added fields. */
export const evolved = {
  v1alpha1: [object({ firstName: text, size: text }), object({ state: text })],
  v2: [object({ name: object({ first: text }), size: int, nickname: text }), object({ phase: text, hint: text })],
  versions(storage: 'v1alpha1' | 'v2') {
    return ['v1alpha1', 'v2'].map((name) => schemaVersion(name, ...this[name], { storage: name === storage }))
  },
  conversions: [
    {
      from: 'v1alpha1',
      to: 'v2',
      rules: [
        { field: '.spec.firstName', destination: '.spec.name.first' },
        { field: '.spec.size', destination: '.spec.size', transformation: 'int(self)' },
        { field: '.status.state', destination: '.status.phase', transformation: 'self.upperAscii()' },
      ],
    },
    {
      from: 'v2',
      to: 'v1alpha1',
      rules: [
        { field: '.spec.name.first', destination: '.spec.firstName' },
        { field: '.spec.size', destination: '.spec.size', transformation: 'string(self)' },
        { field: '.status.phase', destination: '.status.state', transformation: 'self.lowerAscii()' },
      ],
      preserve: ['.spec.nickname', '.status.hint'],
    },
  ],
}

/** The condition of an object, once it has this status and passes the check. */
export const untilCondition = (request, path, type, status = 'True', check = (found): unknown => found) =>
  eventually(`${path} has ${type}=${status}`, async () => {
    const { conditions } = (await must(request, 'GET', path)).status
    const found = conditions.find((it) => it.type === type)
    if (found?.status !== status || !check(found)) throw new Error(JSON.stringify(conditions))
    return found
  })

/** Creates the schema, and points the export `widgets`, which it creates if need be, at it. Gives the export. */
export async function exportWidgets(request, schema, { prefix = 'a', conversions = undefined, ...spec } = {}) {
  const name = `${prefix}.${schema.names.plural}.${schema.group}`
  await must(request, ...creating('APIResourceSchema', name, schema))
  if (conversions) await must(request, ...creating('APIConversion', name, { conversions }))
  const resources = [{ name: schema.names.plural, group: schema.group, schema: name }]
  const path = pathOf('APIExport', 'widgets')
  if ((await request('PATCH', path, { spec: { resources } })).code === 404)
    await must(request, ...creating('APIExport', 'widgets', { resources, ...spec }))
  await untilCondition(request, path, 'SchemasValid')
  return must(request, 'GET', path)
}

export const binding = (path, spec = {}, name = 'widgets') =>
  creating('APIBinding', name, { reference: { export: { path, name: 'widgets' } }, ...spec })

export async function bindWidgets(request, path, spec = {}) {
  await must(request, ...binding(path, spec))
  await untilCondition(request, pathOf('APIBinding', 'widgets'), 'Ready')
}

/** Requests about the Widgets of one namespace in one version. */
export function widgetsOf(request, group, version = 'v1', namespace = 'default') {
  const path = `/apis/${group}/${version}/namespaces/${namespace}/widgets`
  const objectOf = (name, spec) => ({ apiVersion: `${group}/${version}`, kind: 'Widget', metadata: { name }, spec })
  return {
    path,
    objectOf,
    post: (name, spec = {}) => request('POST', path, objectOf(name, spec)),
    create: (name, spec = {}) => must(request, 'POST', path, objectOf(name, spec)),
    get: (name = '') => must(request, 'GET', `${path}/${name}`),
    patch: (name, patch) => must(request, 'PATCH', `${path}/${name}`, patch),
    until: (name, check = (found): unknown => found) =>
      eventually(`${path}/${name} passes ${check}`, async () => {
        const found = await must(request, 'GET', `${path}/${name}`)
        if (!check(found)) throw new Error(JSON.stringify(found))
        return found
      }),
    untilUnserved: () => eventually(`${path} is gone`, async () => (await request('GET', path)).code === 404),
  }
}
