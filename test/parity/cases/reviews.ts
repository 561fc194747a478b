import type { Api, Cases } from '../api.js'

const access = (spec) => ({ apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview', spec })
const rules = (spec) => ({ apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectRulesReview', spec })
const resourceAttributes = { verb: 'get', resource: 'pods', namespace: 'default' }
const nonResourceAttributes = { verb: 'get', path: '/metrics' }

/** Nothing is stored, so field ownership means nothing here. */
async function ask(api: Api, review) {
  const { metadata, ...answer } = await api.unchecked.create(review)
  api.record(review.kind, answer)
}

export default {
  'access to a resource': (api) => ask(api, access({ resourceAttributes })),
  'access to a path': (api) => ask(api, access({ nonResourceAttributes })),
  'access to neither or both': async (api) => {
    await api.create(access({}))
    await api.create(access({ resourceAttributes, nonResourceAttributes }))
  },
  'rules need a namespace': (api) => api.create(rules({})),
  'reviews cannot be listed': (api) => api.list(access({})),
  discovery: async (api) => {
    for (const group of ['authentication', 'authorization']) {
      const { body } = await api.quiet.raw('GET', `/apis/${group}.k8s.io/v1`)
      api.record(group, body.resources)
    }
  },
} satisfies Cases
