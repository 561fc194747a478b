import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { get } from 'node:https'
import { connect } from 'node:net'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { eventually } from '../../support/eventually.js'
import { TARGETS } from '../../support/fake-syncer.js'
import { kubectlIn, livingTeam, onEachRelease } from '../../support/living.js'
import { scratchDir } from '../../support/process.js'
import { must } from '../../support/users.js'
import { deployment, podSpec } from '../../support/workloads.js'

const withInput = (image) => ({ containers: [{ name: 'web', image, stdin: true }] })
const theFollower = ({ followers }) => eventually('the log is followed', () => [...followers][0])

export default {
  ...onEachRelease('logs, exec, attach, cp, port-forward and debug', async (t, fleet, release) => {
    const { kubectl, onHub, pods, target, namespace, workspace } = await livingTeam(t, fleet, [release])
    const { kubelet } = target
    await onHub.create('deployments', deployment('web:1'))
    await onHub.create('pods', { metadata: { name: 'own' }, spec: withInput('own') })
    const [, ...names] = (await pods(3)).map(({ metadata }) => metadata.name)
    const [name] = names
    const lineOf = (pod) => `log of ${namespace}/${pod}/web\n`

    t.equal(await kubectl('logs own'), lineOf('own'))
    t.strictSame((await kubectl('logs -l app=web')).split(/(?<=\n)/).sort(), names.map(lineOf))
    t.match(await kubectl('logs deploy/web'), `log of ${namespace}/web-`)
    t.equal(await kubectl(`logs --previous ${name}`), `previous ${lineOf(name)}`)
    const following = kubectl.start(`logs -f ${name}`)
    ;(await theFollower(kubelet)).write('later\n')
    await following.waitForOutput(/later/)
    await following.stop()
    await eventually('the kubelet is let go', () => kubelet.followers.size === 0)

    const spdyOnly = await kubectlIn(workspace.kubeconfig, namespace, '1.24')
    for (const client of [kubectl, spdyOnly])
      t.equal(await client(`exec -i ${name} -- cat`, { input: 'héllo' }), 'héllo')
    t.match(await kubectl.attempt('exec deploy/web -- false'), { code: 1, stderr: /exit code 1/ })
    t.equal(await kubectl('attach -i -q own', { input: 'typed' }), 'typed')
    const upgrades = target.toCluster.requests
      .filter(({ url }) => url.includes(`${name}/exec`))
      .map(({ method }) => method)
    t.strictSame(upgrades.slice(0, 2), ['GET', 'POST'], 'a WebSocket and SPDY both reach the cluster')

    const [cwd, bytes] = [scratchDir(), randomBytes(1 << 20)]
    writeFileSync(join(cwd, 'sent'), bytes)
    await kubectl(`cp sent ${name}:there`, { cwd })
    await kubectl(`cp ${name}:there back`, { cwd })
    t.ok(readFileSync(join(cwd, 'back')).equals(bytes))

    const forwarding = kubectl.start('port-forward deploy/web --address 127.0.0.1 :80')
    const [, port] = await forwarding.waitForOutput(/127.0.0.1:(\d+)/)
    t.ok((await buffer(connect(Number(port), '127.0.0.1').end(bytes))).equals(bytes))
    await forwarding.stop()

    const debug = (pod) =>
      kubectl.attempt(`debug ${pod} -i -q --image=tools -c probe --profile=baseline`, { input: 'inside' })
    if (release === '1.20') return t.match(await debug(name), { code: 1, stderr: /no ephemeral containers.*--copy-to/ })
    for (const pod of [name, 'own']) {
      t.match(await debug(pod), { code: 0, stdout: /inside$/ })
      t.equal((await target.objects.get(`pods/${pod}`)).spec.ephemeralContainers[0].image, 'tools')
    }
  }),

  async 'a reader that stalls holds the log back, and the tunnel can be switched off'(t, fleet) {
    const { kubectl, onHub, pods, target, namespace, workspace } = await livingTeam(t, fleet, ['1.34'])
    await onHub.create('pods', { metadata: { name: 'loud' }, spec: podSpec('loud') })
    await pods(1)
    const {
      url,
      ca,
      clientCertificate: { certificate: cert, key },
    } = workspace.endpoint
    const [reader] = await once(
      get(`${url}/api/v1/namespaces/${namespace}/pods/loud/log?follow=true`, { ca, cert, key }),
      'response',
    )
    const closed = new Promise((resolve) => reader.on('error', () => {}).on('close', resolve))
    const log = await theFollower(target.kubelet)
    let written = 0
    const pour = () => {
      do written += 1 << 16
      while (log.write(Buffer.alloc(1 << 16)))
    }
    log.on('drain', pour)
    pour()
    await eventually('the writer is held up, while other logs flow', async () => {
      const before = written
      return (await kubectl('logs loud')) && written === before
    })
    const held = written
    t.ok(held < 128 << 20, `${held >> 20} MiB are under way`)
    reader.resume()
    await eventually('it goes on', () => written > held)
    log.off('drain', pour)

    const disable = (disableTunnel) => must(workspace.request, 'PATCH', `${TARGETS}/new`, { spec: { disableTunnel } })
    await disable(true)
    await closed
    t.match(await kubectl.attempt('logs loud'), { code: 1, stderr: /has switched its tunnel off/ })
    await disable(false)
    await target.stop()
    target.start({ refusesCalls: true })
    await eventually('the syncer refuses', async () => /--no-tunnel/.test((await kubectl.attempt('logs loud')).stderr))
  },

  async "a tenant reaches its own Pods and no other's, whatever it names or forges"(t, fleet) {
    const team = await livingTeam(t, fleet, ['1.34'])
    const { namespace, target } = team
    const [victim, tenant] = await Promise.all([0, 1].map(async () => team.settle(await fleet.hub.workspace())))
    for (const { onHub } of [victim, tenant]) await onHub.create('deployments', deployment('web:1', {}, 1))
    const [[theirs], [own]] = await Promise.all([victim.pods(1), tenant.pods(1)])
    const [theirPlace, ownPlace] = [theirs, own].map((it) =>
      JSON.parse(it.metadata.annotations['cellplane.dev/mirror-of']),
    )
    t.not(theirPlace.namespace, ownPlace.namespace)
    t.equal(await tenant.kubectl('logs deploy/web'), `log of ${ownPlace.namespace}/${ownPlace.name}/web\n`)
    t.match(await tenant.kubectl.attempt(`-n ${theirPlace.namespace} logs ${theirPlace.name}`), {
      code: 1,
      stderr: /not found/,
    })

    const { labels, annotations } = theirs.metadata
    const name = theirPlace.name
    const forged = await tenant.onHub.create('pods', {
      metadata: { name, labels: { ...labels, app: 'x' }, annotations },
      spec: podSpec('x'),
    })
    t.notMatch(JSON.stringify([forged.metadata.labels, forged.metadata.annotations]), 'mirror')
    await tenant.pods(2)
    t.equal(await tenant.kubectl(`logs ${name}`), `log of ${ownPlace.namespace}/${name}/web\n`)
    await tenant.kubectl(`delete pod ${name}`)
    t.equal((await victim.pods(1))[0].metadata.uid, theirs.metadata.uid)

    const debug = await tenant.kubectl.attempt(`debug ${ownPlace.name} --image=tools --profile=sysadmin`)
    t.match(debug, { code: 1, stderr: /forbidden.*privileged/ })
    t.notMatch(target.kubelet.requests.join(), theirPlace.namespace)
    t.strictSame((await team.onHub.get('pods')).items, [], `nor does the target's own ${namespace} show them`)
  },
}
