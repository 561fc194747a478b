import { syncerPaths } from '../../apis/cellplane/syncer-protocol.js'
import { signIn } from '../console/sign-in.js'
import { account, createWorkspace, grant, must, startHubWithUsers, TARGETS } from '../support/users.js'
import t from '../support/tap.js'

const hub = await startHubWithUsers(['owner', 'tenant', 'viewer'])
t.teardown(hub.stop)

type Route = { method: string; path: string; resource?: string }

const AT_ONCE = 16
const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE']
const OF_VERB = {
  list: ['GET', ''],
  watch: ['GET', '?watch=true&timeoutSeconds=-1&labelSelector=absent'],
  create: ['POST', ''],
  deletecollection: ['DELETE', ''],
  get: ['GET', '/x'],
  update: ['PUT', '/x'],
  patch: ['PATCH', '/x'],
  delete: ['DELETE', '/x'],
}

for (const name of ['owner', 'tenant']) {
  await grant(hub.request, name, [
    { verbs: ['create', 'get'], apiGroups: ['tenancy.kcp.io'], resources: ['workspaces'] },
  ])
}
const [home, elsewhere] = [
  await createWorkspace(hub.as('owner'), 'home'),
  await createWorkspace(hub.as('tenant'), 'other'),
]
const [owner, tenant] = [hub.as('owner', home), hub.as('tenant', elsewhere)]
await grant(owner, 'viewer', 'view')
const [own, foreign] = [await account(owner, 'robot'), await account(tenant, 'robot')]
await grant(owner, own.subject, 'cluster-admin')
await grant(tenant, foreign.subject, 'cluster-admin')

async function addTarget(name: string) {
  const target = { apiVersion: 'workload.kcp.io/v1alpha1', kind: 'SyncTarget', metadata: { name } }
  const { metadata } = await must(owner, 'POST', TARGETS, target)
  return { uid: metadata.uid, token: (await must(owner, 'POST', `${TARGETS}/${name}/token`, {})).token }
}
const [target, neighbour] = [await addTarget('x'), await addTarget('y')]

/** All that discovery lists, and every action. */
async function workspaceRoutes(): Promise<Route[]> {
  const { groups } = await must(owner, 'GET', '/apis')
  const versions = [
    '/api/v1',
    ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => `/apis/${groupVersion}`)),
  ]
  const documents = ['/api', '/apis', '/openapi/v2', '/openapi/v3', '/unknown', ...versions]
  const routes: Route[] = documents.map((path) => ({ method: 'GET', path }))
  for (const version of versions) {
    for (const { name, namespaced, verbs } of (await must(owner, 'GET', version)).resources) {
      const [resource, part] = name.split('/')
      const base = `${version}${namespaced ? '/namespaces/default' : ''}/${resource}`
      for (const [method, end] of verbs.map((verb) => OF_VERB[verb])) {
        routes.push({ method, path: part ? `${base}/x/${part}` : base + end, resource: name })
      }
      for (const { subresource } of hub.routes.actions.filter((action) => action.resource === name)) {
        routes.push({ method: 'POST', path: `${base}/x/${subresource}`, resource: `${name}/${subresource}` })
      }
    }
  }
  return routes
}

/** Below `/services/<name>/<workspace>`. */
const SERVICE_PATHS = {
  syncer: Object.values(syncerPaths)
    .map((path) => (typeof path === 'string' ? path : path(home, 'default', 'x', 'x')))
    .concat(syncerPaths.mirrors('pods'), syncerPaths.mirror(home, 'default', 'pods', 'x'))
    .map((path) => `/x/${target.uid}${path}`),
  backup: [''],
  console: [''],
  apiexport: ['*/api', '*/apis', '*/api/v1/secrets', `${home}/api/v1/namespaces/default/secrets/x`].map(
    (path) => `/kubernetes/clusters/${path}`,
  ),
}

const inside = await workspaceRoutes()
const routesOf = (workspace: string): Route[] => [
  ...inside.map((route) => ({ ...route, path: `/clusters/${workspace}${route.path}` })),
  ...Object.keys(hub.routes.services).flatMap((name) =>
    SERVICE_PATHS[name].flatMap((path) =>
      METHODS.map((method) => ({ method, path: `/services/${name}/${workspace}${path}` })),
    ),
  ),
]
const acrossWorkspaces = inside
  .filter(({ method, path }) => method === 'GET' && !/\/x|watch/.test(path))
  .map(({ method, path }) => ({ method, path: `/clusters/*${path}` }))

async function answers(request, routes: Route[]) {
  const ask = async ({ method, path }: Route) => {
    const { code, body, headers } = await request(method, path, method === 'GET' ? undefined : {})
    return { code, body, headers: { ...headers, date: undefined } }
  }
  const all = []
  for (let i = 0; i < routes.length; i += AT_ONCE)
    all.push(...(await Promise.all(routes.slice(i, i + AT_ONCE).map(ask))))
  return all
}

async function notRefused(request, routes: Route[], code: number): Promise<Route[]> {
  const all = await answers(request, routes)
  return routes.filter((_, i) => all[i].code !== code)
}

t.test('the table is whole', async (t) => {
  t.ok(inside.length > 500)
  for (const { resource, subresource } of hub.routes.actions)
    t.ok(inside.some((route) => route.resource === `${resource}/${subresource}`))
})

const outsiders = {
  anonymous: [hub.as(), 401],
  'another tenant': [hub.as('tenant'), 403],
  "another tenant's account of the same name": [hub.as(foreign.token), 403],
  "another target's syncer": [hub.as(neighbour.token), 403],
} as const

for (const [who, [request, code]] of Object.entries(outsiders)) {
  t.test(`${who} is refused everywhere`, async (t) => {
    t.strictSame(await notRefused(request, [...routesOf(home), ...acrossWorkspaces], code), [])
  })
}

t.test('a viewer may only read, ask about itself, plan and open the console, and sees no Secret', async (t) => {
  const all = await notRefused(hub.as('viewer'), [...routesOf(home), ...acrossWorkspaces], 403)
  const allowed = all.filter(({ path }) => path !== `/services/console/${home}`)
  t.strictSame(
    allowed.filter(({ path }) => !path.startsWith(`/clusters/${home}/`)),
    [],
  )
  const posts = allowed.filter(({ method }) => method !== 'GET').map(({ resource }) => resource)
  t.strictSame(
    posts.filter((resource) => resource !== 'deliveries/plan'),
    ['selfsubjectreviews', 'selfsubjectaccessreviews', 'selfsubjectrulesreviews'],
  )
  t.strictSame(
    allowed.filter(({ resource }) => /secrets|overrides|roles|rolebindings/.test(resource ?? '')),
    [],
  )
})

t.test("a hub admin's console token reads five kinds, and is refused everywhere else", async (t) => {
  const { token } = await signIn(hub, hub.request)
  const allowed = await notRefused(hub.as(token), [...routesOf(home), ...acrossWorkspaces], 403)
  const shown =
    /\/v1alpha1(\/namespaces\/default)?\/(workspaces|synctargets|placements|assignments|deliveries)(\/x$|\?|$)/
  t.strictSame(
    allowed,
    [...routesOf(home), ...acrossWorkspaces].filter(
      ({ method, path }) => method === 'GET' && path.startsWith('/clusters/') && shown.test(path),
    ),
  )
})

t.test('no answer tells an outsider whether a workspace exists', async (t) => {
  const pages = (workspace) =>
    ['version', 'readyz'].map((page) => ({ method: 'GET', path: `/clusters/${workspace}/${page}` }))
  const sample = (workspace) => [...pages(workspace), ...routesOf(workspace).filter((_, i) => i % 23 === 0)]
  const disguised = hub.as('tenant', undefined, { 'impersonate-user': 'owner' })
  for (const request of [hub.as(), hub.as('tenant'), hub.as(foreign.token), disguised]) {
    for (const [present, absent] of [
      [home, 'a'.repeat(home.length)],
      ['root:home', 'root:none'],
    ]) {
      const [there, missing] = [await answers(request, sample(present)), await answers(request, sample(absent))]
      t.equal(JSON.stringify(there).replaceAll(present, absent), JSON.stringify(missing))
    }
  }
})
