import { isOpenTo, readCall } from '../../syncer/tunnel/admit.js'
import { grant } from '../support/users.js'
import { aPod, mirroring } from './mirroring.js'

export const tunnelCases = {
  async 'a viewer may read logs and enter no Pod, by either method'(t, hub) {
    const { workspace, put } = await mirroring(t, hub)
    await put('pods', aPod('a'))
    await grant(workspace.request, 'viewer', 'view')
    await grant(workspace.request, 'viewer', [
      { verbs: ['get'], apiGroups: [''], resources: ['pods/exec', 'pods/attach', 'pods/portforward'] },
    ])
    await grant(workspace.request, 'editor', 'edit')
    const ask = (user, method, path) => hub.as(user, workspace.path)(method, `/api/v1/namespaces/app/pods/${path}`)
    for (const subresource of ['exec', 'attach', 'portforward']) {
      for (const method of ['GET', 'POST']) {
        t.equal((await ask('viewer', method, `a/${subresource}`)).code, 403)
        t.equal((await ask('editor', method, `a/${subresource}`)).body.message, 'Upgrade request required')
      }
    }
    t.equal((await ask('viewer', 'DELETE', 'a')).code, 403)
    t.equal((await ask('viewer', 'GET', 'absent/log')).code, 404)
    t.equal((await ask('editor', 'GET', 'a/proxy')).code, 403)
  },

  async 'a syncer passes on nothing but the requests for a Pod in one of its namespaces'(t) {
    const pods = '/clusters/w/api/v1/namespaces/app/pods'
    t.hasStrict(readCall('POST', `${pods}/a/exec?command=ls`, true), { workspace: 'w', namespace: 'app', name: 'a' })
    for (const [method, url, isUpgrade] of [
      ['GET', '/clusters/w/api/v1/namespaces/app/secrets/a/log', false],
      ['GET', `${pods}/a/proxy`, false],
      ['GET', `${pods}/a/constructor`, false],
      ['GET', `${pods}/../log`, false],
      ['GET', `${pods}/a%2F..%2F..%2Fsecrets/log`, false],
      ['GET', `${pods}/a/log/../../../secrets`, false],
      ['GET', `${pods}/a/log?watch=true`, false],
      ['GET', `${pods}/a/log`, true],
      ['DELETE', `${pods}/a/exec`, true],
    ])
      t.throws(() => readCall(method, url, isUpgrade), /does not pass such a request on/, `${method} ${url}`)

    const self = { targetUID: 'edge', namespace: 'syncer' }
    const order = (mayEnter) => ({
      workspace: 'w',
      hubNamespace: 'app',
      resource: { group: '', resource: 'namespaces' },
      status: {},
      body: { mayEnter },
    })
    const isOpen = (name, marks, mayEnter, workspace = 'w') =>
      isOpenTo(workspace, { name, marks, state: { uid: 'u' } }, [order(mayEnter)], self)
    const made = { targetUID: 'edge', workspace: 'w', hubNamespace: 'app' }
    t.strictSame([isOpen('app', made, false), isOpen('app', {}, true)], [true, true])
    t.strictSame(
      [
        isOpen('app', made, true, 'other'),
        isOpen('app', { ...made, workspace: 'other' }, true),
        isOpen('app', {}, false),
        isOpen('kube-system', {}, true),
        isOpen('syncer', {}, true),
      ],
      [false, false, false, false, false],
    )
  },
}
