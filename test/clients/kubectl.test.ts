import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { stringify } from 'yaml'
import { configMap, deployment } from '../parity/subjects.js'
import { startTestHub } from '../support/hub.js'
import { kubectlFor } from '../support/kubectl.js'
import { scratchDir } from '../support/process.js'
import { skipWithout } from '../support/tools.js'
import t from '../support/tap.js'

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration'
const manifest = (...objects) => ({ input: objects.map((object) => stringify(object)).join('---\n') })
const web = (image, names, spec?) =>
  deployment({ containers: [{ name: 'main', image, env: names.map((name) => ({ name })) }] }, spec)
const mainOf = ({ spec }) => spec.template.spec.containers[0]

const scenarios = {
  async 'create, get, describe and delete'(t, kubectl) {
    t.equal(
      await kubectl('create deployment web --image=web:1 --replicas=2 --port=80'),
      'deployment.apps/web created\n',
    )
    await kubectl('create secret generic login --from-literal=password=sesame')
    t.equal(await kubectl('get secret login -o jsonpath={.data.password}'), btoa('sesame'))
    t.match(await kubectl('get deploy'), /^NAME +READY +UP-TO-DATE +AVAILABLE +AGE\nweb +0\/2 +0 +0 +\d+s\n$/)
    t.match(
      await kubectl('describe deploy web'),
      /Replicas: +2 desired[^]*Image: +web:1\n +Port: +80\/TCP[^]*Events: +<none>/,
    )
    t.match(await kubectl('delete deploy web'), /^deployment.apps "web" deleted/)
    t.match(await kubectl.attempt('get deploy web'), { code: 1, stderr: 'deployments.apps "web" not found' })
  },

  async 'diff and apply'(t, kubectl) {
    await kubectl('apply -f -', manifest(web('web:1', ['A', 'B'], { strategy: { rollingUpdate: { maxSurge: 2 } } })))
    await kubectl('set env deploy/web OTHER=1')
    const changed = manifest(web('web:2', ['C', 'A'], { strategy: { type: 'Recreate' } }))
    t.match(await kubectl.attempt('diff -f -', changed), {
      code: 1,
      stdout: /\n- +image: web:1\n[^]*\+ +image: web:2\n/,
    })
    t.equal(await kubectl('apply -f -', changed), 'deployment.apps/web configured\n')
    const applied = await kubectl.json('get deploy web')
    t.strictSame(mainOf(applied).env, [{ name: 'OTHER', value: '1' }, { name: 'C' }, { name: 'A' }])
    t.strictSame(applied.spec.strategy, { type: 'Recreate' })
    t.equal(await kubectl('diff -f -', changed), '')
    t.match(await kubectl.attempt('apply -f -', manifest(deployment({ bogus: 1 }))), {
      code: 1,
      stderr: /unknown field "(spec.template.spec.)?bogus"/,
    })
  },

  async 'edit and patch'(t, kubectl) {
    await kubectl('create configmap settings --from-literal=a=before')
    const editor = join(scratchDir('editor'), 'edit.sh')
    writeFileSync(editor, 'text=$(sed s/before/after/ "$1") && printf "%s\\n" "$text" > "$1"')
    t.equal(
      await kubectl('edit configmap settings', { env: { KUBE_EDITOR: `sh ${editor}` } }),
      'configmap/settings edited\n',
    )
    await kubectl('patch configmap settings -p {"data":{"b":"strategic"}}')
    await kubectl('patch configmap settings --type=merge -p {"data":{"c":"merge"}}')
    const { data } = await kubectl.json(
      'patch configmap settings --type=json -p [{"op":"move","from":"/data/c","path":"/data/d"}]',
    )
    t.strictSame(data, { a: 'after', b: 'strategic', d: 'merge' })
  },

  async 'get -w, scale, wait and autoscale'(t, kubectl) {
    await kubectl('create -f -', manifest(deployment()))
    const watch = kubectl.start('get deploy -w')
    t.teardown(() => watch.stop())
    const waiting = kubectl.attempt('wait deploy/web --for=condition=Available --timeout=60s')
    await watch.waitForOutput(/web +0\/1/)
    t.equal(await kubectl('scale deploy web --replicas=3'), 'deployment.apps/web scaled\n')
    await kubectl('scale deploy web --current-replicas=3 --replicas=4')
    await watch.waitForOutput(/web +0\/4/)
    t.strictSame(watch.stdout().match(/\d\/\d/g), ['0/1', '0/3', '0/4'])
    await kubectl(
      'patch deploy web --subresource=status -p {"status":{"conditions":[{"type":"Available","status":"True"}]}}',
    )
    t.match(await waiting, { code: 0, stdout: 'deployment.apps/web condition met' })

    await kubectl('autoscale deploy web --min=2 --max=5 --cpu-percent=60')
    t.strictSame((await kubectl.json('get horizontalpodautoscalers.v2.autoscaling web')).spec, {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
      minReplicas: 2,
      maxReplicas: 5,
      metrics: [
        { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 60 } } },
      ],
    })
  },

  async 'apply -k'(t, kubectl) {
    const folder = scratchDir('kustomization')
    const kustomization = {
      resources: ['web.yaml'],
      namePrefix: 'eu-',
      configMapGenerator: [{ name: 'settings', literals: ['a=1'] }],
    }
    writeFileSync(join(folder, 'web.yaml'), JSON.stringify(deployment()))
    writeFileSync(join(folder, 'kustomization.yaml'), stringify(kustomization))
    t.match(
      await kubectl(['apply', '-k', folder]),
      /^configmap\/eu-settings-\w{10} created\ndeployment.apps\/eu-web created\n$/,
    )
    t.match(await kubectl(['apply', '-k', folder]), /^configmap\/\S+ unchanged\ndeployment.apps\/eu-web unchanged\n$/)
  },

  async 'apply --server-side'(t, kubectl) {
    await kubectl('apply -f -', manifest(web('web:1', ['A'], { replicas: 1 })))
    const wanted = manifest(web('web:2', ['A'], { replicas: 2 }))
    const taken = await kubectl.json('apply --server-side --show-managed-fields -f -', wanted)
    t.equal(mainOf(taken).image, 'web:2', 'it takes over from client-side apply')
    t.equal(mainOf(JSON.parse(taken.metadata.annotations[LAST_APPLIED])).image, 'web:2')
    t.equal(taken.metadata.managedFields.find(({ manager }) => manager === 'kubectl').operation, 'Apply')

    await kubectl('scale deploy web --replicas=5')
    const refused = await kubectl.attempt('apply --server-side -f -', wanted)
    t.match(refused, {
      code: 1,
      stderr: 'conflict with "kubectl" with subresource "scale" using apps/v1: .spec.replicas',
    })
    t.equal((await kubectl.json('apply --server-side --force-conflicts -f -', wanted)).spec.replicas, 2)
  },

  async 'a List, and apply --prune'(t, kubectl) {
    const [kept, dropped] = ['kept', 'dropped'].map((name) => configMap({}, { name, labels: { set: 'one' } }))
    const list = manifest({ apiVersion: 'v1', kind: 'List', items: [kept, dropped] })
    t.equal(await kubectl('apply -f -', list), 'configmap/kept created\nconfigmap/dropped created\n')
    t.match(await kubectl('apply --prune -l set=one -f -', manifest(kept)), /\nconfigmap\/dropped pruned\n$/)
    t.equal(await kubectl('get configmaps -l set=one -o name'), 'configmap/kept\n')
  },
}

function inNamespace(kubectl, namespace) {
  const scoped = (run) => (args, options?) =>
    run(['-n', namespace, ...(Array.isArray(args) ? args : args.split(' '))], options)
  return Object.assign(scoped(kubectl), {
    json: scoped(kubectl.json),
    start: scoped(kubectl.start),
    attempt: scoped(kubectl.attempt),
  })
}

t.test('kubectl', { skip: await skipWithout('kubectl-1.34', 'kubectl-1.24'), timeout: 300_000 }, async (t) => {
  const hub = await startTestHub()
  t.teardown(() => hub.stop())
  t.jobs = 2
  for (const release of ['1.34', '1.24'] as const) {
    const kubectl = await kubectlFor(hub.kubeconfig, release)
    for (const [index, [name, scenario]] of Object.entries(scenarios).entries()) {
      t.test(`${release}: ${name}`, async (t) => {
        const namespace = `kubectl-${release.replace('.', '-')}-${index}`
        t.equal(await kubectl(`create namespace ${namespace}`), `namespace/${namespace} created\n`)
        await scenario(t, inNamespace(kubectl, namespace))
      })
    }
  }
})
