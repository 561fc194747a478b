import type { Api, Cases } from '../api.js'

const RBAC = 'rbac.authorization.k8s.io'
const object = (apiVersion: string, kind: string) => (name?: string, more?) => ({
  apiVersion,
  kind,
  metadata: { name },
  ...more,
})
const [configMap, secret, serviceAccount] = ['ConfigMap', 'Secret', 'ServiceAccount'].map((kind) => object('v1', kind))
const [role, clusterRole] = ['Role', 'ClusterRole'].map((kind) => object(`${RBAC}/v1`, kind))
const rule = (verbs: string, resources: string, more?) => ({
  verbs: verbs.split(' '),
  apiGroups: [''],
  resources: resources.split(' '),
  ...more,
})
const onRbac = (verbs: string, resources: string, more?) => rule(verbs, resources, { apiGroups: [RBAC], ...more })

const binding = (name: string, roleName: string, subject: object, kind = 'Role') =>
  object(`${RBAC}/v1`, 'RoleBinding')(name, { roleRef: { kind, name: roleName }, subjects: [subject] })

const userOf = (api: Api) => ({ kind: 'User', name: `${api.namespace}-user` })
const as = (name: string, more?) => ({ headers: { 'impersonate-user': name, ...more } })

/** Records an answer without its metadata, since nothing is stored. */
async function ask(api: Api, group: string, kind: string, spec, options?) {
  const scope = kind.startsWith('Local') ? `/namespaces/${api.namespace}` : ''
  const path = `/apis/${group}.k8s.io/v1${scope}/${kind.toLowerCase()}s`
  const { code, body } = await api.unchecked.raw(
    'POST',
    path,
    { apiVersion: `${group}.k8s.io/v1`, kind, spec },
    options,
  )
  api.record(kind, { code, ...body, metadata: undefined })
}

/** Gives the case's user these rules, waits until they count, and gives the options that make a request theirs. */
async function holding(
  api: Api,
  rules: object[],
  { subject = userOf(api) as object, everywhere = false, asked = as(userOf(api).name) } = {},
) {
  const name = everywhere ? api.namespace : 'held'
  const all = [...rules, rule('get', 'limitranges')]
  await api.quiet.create((everywhere ? clusterRole : role)(name, { rules: all }))
  const bound = binding(name, name, subject, everywhere ? 'ClusterRole' : 'Role')
  await api.quiet.create(everywhere ? { ...bound, kind: 'ClusterRoleBinding' } : bound)
  await api.until(
    'the rules count',
    async () => (await api.unchecked.get(object('v1', 'LimitRange')('x'), asked)).code === 404,
  )
  return asked
}

const tokenPath = (api: Api, name = 'robot') => `${api.path(serviceAccount(name))}/token`
const tokenRequest = (spec, metadata?) => ({
  apiVersion: 'authentication.k8s.io/v1',
  kind: 'TokenRequest',
  metadata,
  spec,
})

async function mint(api: Api, spec): Promise<string> {
  await api.quiet.create(serviceAccount('robot'))
  const { code, body } = await api.unchecked.raw('POST', tokenPath(api), tokenRequest(spec))
  const { kind, apiVersion, metadata, status } = body
  api.record('token', { code, kind, apiVersion, name: metadata.name, spec: body.spec, status: Object.keys(status) })
  return status.token
}

async function review(api: Api, token: string, audiences: string[]) {
  const { body } = await api.quiet.raw('POST', '/apis/authentication.k8s.io/v1/tokenreviews', {
    spec: { token, audiences },
  })
  const { status } = body
  const { username, groups, extra = {} } = status.user
  api.record('review', {
    ...status,
    error: Boolean(status.error),
    user: { username, groups, extra: Object.keys(extra) },
  })
}

const refusedToken = (spec, metadata?) => async (api: Api) => {
  await api.quiet.create(serviceAccount('robot'))
  await api.quiet.create(secret('leash'))
  await api.raw('POST', tokenPath(api), tokenRequest(spec, metadata))
}

export default {
  'no rights': async (api) => {
    const user = as(userOf(api).name)
    await api.list(configMap(), user)
    await api.get(configMap('a'), user)
    await api.create(configMap('a'), user)
    await api.deleteCollection(configMap(), user)
    await api.watch(configMap(), user)
    await api.list(clusterRole(), user)
    await api.get(object('apps/v1', 'Deployment')('web'), { ...user, sub: 'scale' })
    await api.raw('GET', `/api/v1/namespaces/${api.namespace}`, undefined, user)
    await api.raw('GET', '/apis/absent.example.com/v1/things', undefined, user)
    await api.raw('GET', '/metrics', undefined, user)
  },
  'a role gives its verbs in its namespace': async (api) => {
    const user = await holding(api, [rule('create get', 'configmaps namespaces')])
    await api.create(configMap('a'), user)
    await api.delete(configMap('a'), user)
    await api.raw('GET', '/api/v1/namespaces/default/configmaps/a', undefined, user)
    api.record(
      'own namespace',
      (await api.unchecked.raw('GET', `/api/v1/namespaces/${api.namespace}`, undefined, user)).code,
    )
  },
  'resource names': async (api) => {
    const user = await holding(api, [rule('get list create', 'configmaps', { resourceNames: ['a'] })])
    await api.get(configMap('a'), user)
    await api.get(configMap('b'), user)
    await api.create(configMap('a'), user)
    for (const fieldSelector of ['', 'metadata.name=a', 'metadata.name==a', 'metadata.name=b', 'metadata.name!=a']) {
      await api.list(configMap(), { ...user, fieldSelector })
    }
  },
  'a watch by name': async (api) => {
    const user = await holding(api, [rule('watch', 'configmaps', { resourceNames: ['a'] })])
    const watch = await api.watch(configMap(), { ...user, fieldSelector: 'metadata.name=a' })
    for (const name of ['b', 'a']) await api.quiet.create(configMap(name))
    await watch.take()
  },
  subresources: async (api) => {
    const user = await holding(api, [rule('get', '*/scale deployments/* statefulsets', { apiGroups: ['apps'] })])
    for (const kind of ['Deployment', 'StatefulSet']) {
      for (const sub of [undefined, 'scale', 'status']) await api.get(object('apps/v1', kind)('web'), { ...user, sub })
    }
  },
  'apply needs create': async (api) => {
    const user = await holding(api, [rule('patch', 'configmaps')])
    await api.apply(configMap('a'), user)
    await api.quiet.create(configMap('a'))
    await api.apply(configMap('a', { data: { a: 'b' } }), user)
  },
  'a PUT that creates needs create': async (api) => {
    const user = await holding(api, [rule('update', 'leases', { apiGroups: ['coordination.k8s.io'] })])
    await api.update(object('coordination.k8s.io/v1', 'Lease')('a'), user)
  },
  groups: async (api) => {
    const asked = as('anyone', { 'impersonate-group': api.namespace })
    await api.list(
      secret(),
      await holding(api, [rule('list', 'secrets')], { subject: { kind: 'Group', name: api.namespace }, asked }),
    )
    await api.list(secret(), as(api.namespace))
  },
  'a ServiceAccount as subject': async (api) => {
    const asked = as(`system:serviceaccount:${api.namespace}:robot`)
    await holding(api, [], { subject: { kind: 'ServiceAccount', name: 'robot' }, asked })
    await ask(api, 'authentication', 'SelfSubjectReview', undefined, asked)
    const resourceAttributes = { verb: 'get', resource: 'limitranges', namespace: api.namespace }
    await ask(api, 'authorization', 'SelfSubjectAccessReview', { resourceAttributes }, asked)
  },
  'a missing role': async (api) => {
    await api.quiet.create(binding('dangling', 'absent', userOf(api)))
    await api.list(secret(), await holding(api, []))
  },
  paths: async (api) => {
    const user = await holding(api, [{ verbs: ['get'], nonResourceURLs: ['/logs/*', '/one'] }], { everywhere: true })
    for (const path of ['/logs/a', '/logs', '/one', '/one/two', '/api']) {
      await ask(api, 'authorization', 'SelfSubjectAccessReview', { nonResourceAttributes: { verb: 'get', path } }, user)
    }
  },
  'no escalation through a role': async (api) => {
    const user = await holding(api, [onRbac('create patch', 'roles'), rule('get', 'secrets', { resourceNames: ['a'] })])
    await api.create(
      role('more', {
        rules: [rule('get list', 'secrets pods'), rule('get', 'secrets', { resourceNames: ['a', 'b'] })],
      }),
      user,
    )
    await api.create(role('all', { rules: [rule('*', '*')] }), user)
    await api.create(role('same', { rules: [rule('get', 'secrets', { resourceNames: ['a'] })] }), user)
    await api.patch(role('same'), 'merge', { rules: [rule('get', 'secrets')] }, user)
  },
  'the verb escalate': async (api) => {
    await api.create(role('all', { rules: [rule('*', '*')] }), await holding(api, [onRbac('create escalate', 'roles')]))
  },
  'finalizers need no escalation': async (api) => {
    await api.quiet.create(role('all', { rules: [rule('*', '*')] }))
    const user = await holding(api, [onRbac('patch', 'roles')])
    await api.patch(role('all'), 'merge', { metadata: { finalizers: ['example.com/a'] } }, user)
    await api.patch(role('all'), 'merge', { metadata: { labels: { a: 'b' } } }, user)
  },
  'no escalation through a binding': async (api) => {
    const user = await holding(api, [onRbac('create', 'rolebindings')])
    await api.create(binding('up', 'cluster-admin', userOf(api), 'ClusterRole'), user)
    await api.create(binding('share', 'held', { kind: 'User', name: 'friend' }), user)
    await api.create(binding('early', 'absent', userOf(api)), user)
  },
  'the verb bind': async (api) => {
    const user = await holding(api, [
      onRbac('create', 'rolebindings'),
      onRbac('bind', 'clusterroles', { resourceNames: ['cluster-admin'] }),
    ])
    await api.create(binding('up', 'cluster-admin', { kind: 'User', name: 'friend' }, 'ClusterRole'), user)
  },
  'aggregation is for admins': async (api) => {
    const user = await holding(api, [onRbac('create', 'clusterroles')], { everywhere: true })
    await api.create(clusterRole(`${api.namespace}-all`, { aggregationRule: { clusterRoleSelectors: [{}] } }), user)
  },
  'standard roles': async (api) => {
    for (const name of ['cluster-admin', 'system:basic-user', 'system:discovery', 'system:auth-delegator']) {
      api.record(name, (await api.quiet.get(clusterRole(name))).rules)
    }
  },
  'impersonation with UID and extra': async (api) => {
    const more = {
      'impersonate-uid': '7',
      'impersonate-group': ['a,b', 'c'],
      'impersonate-extra-acme.com%2fscope': ['x', 'y'],
    }
    await ask(api, 'authentication', 'SelfSubjectReview', undefined, as('ann', more))
    await ask(api, 'authentication', 'SelfSubjectReview', undefined, { ...as('ann', more), http2: true })
  },
  'access reviews': async (api) => {
    await holding(api, [rule('get', 'pods')])
    for (const verb of ['get', 'delete']) {
      const resourceAttributes = { verb, resource: 'pods', namespace: api.namespace }
      await ask(api, 'authorization', 'SubjectAccessReview', { user: userOf(api).name, resourceAttributes })
      await ask(api, 'authorization', 'LocalSubjectAccessReview', { user: userOf(api).name, resourceAttributes })
      await ask(api, 'authorization', 'SubjectAccessReview', { groups: ['system:masters'], resourceAttributes })
    }
  },
  'bad access reviews': async (api) => {
    await ask(api, 'authorization', 'SubjectAccessReview', { resourceAttributes: { verb: 'get' } })
    await ask(api, 'authorization', 'LocalSubjectAccessReview', {
      user: 'a',
      resourceAttributes: { namespace: 'other' },
    })
  },
  'a review of rules': async (api) => {
    const user = await holding(api, [rule('get list', 'pods', { resourceNames: ['a'] })])
    const review = {
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SelfSubjectRulesReview',
      spec: { namespace: api.namespace },
    }
    const { status } = await api.quiet.create(review, user)
    api.record(
      'rules',
      status.resourceRules.filter(({ apiGroups }) => apiGroups[0] === ''),
    )
  },
  'a token and its review': async (api) => {
    const token = await mint(api, { audiences: ['vault', 'other'] })
    await review(api, token, ['vault', 'third'])
    await review(api, token, ['third'])
    await review(api, 'nonsense', ['vault'])
    await ask(api, 'authentication', 'TokenReview', {})
  },
  'a token bound to a Secret': async (api) => {
    await api.quiet.create(secret('leash'))
    const boundObjectRef = { apiVersion: 'v1', kind: 'Secret', name: 'leash' }
    await review(api, await mint(api, { audiences: ['vault'], expirationSeconds: 600, boundObjectRef }), ['vault'])
  },
  'a token for no account': (api) => api.raw('POST', tokenPath(api), tokenRequest({})),
  'a token for too short': refusedToken({ expirationSeconds: 599 }),
  'a token for too long': refusedToken({ expirationSeconds: 2 ** 32 + 1 }),
  'a token for another name': refusedToken({}, { name: 'other' }),
  'a token bound to a ConfigMap': refusedToken({ boundObjectRef: { apiVersion: 'v1', kind: 'ConfigMap', name: 'a' } }),
  'a token bound to nothing': refusedToken({ boundObjectRef: { apiVersion: 'v1', kind: 'Secret', name: 'absent' } }),
  'a token bound to another UID': refusedToken({
    boundObjectRef: { apiVersion: 'v1', kind: 'Secret', name: 'leash', uid: '1' },
  }),
} satisfies Cases
