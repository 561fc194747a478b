import { statSync } from 'node:fs'
import { join } from 'node:path'
import { failure, rowsOf } from '../../support/cli.js'
import { eventually } from '../../support/eventually.js'

export default {
  async 'from joining a cluster to knowing where a workload runs, and why not'(t, { aWorkspace, runSyncer }) {
    const { cellplane, folder, path, request } = await aWorkspace()
    const deployments = '/apis/apps/v1/namespaces/default/deployments'
    const labels = { app: 'web' }
    const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'web' }] } }
    await request('POST', deployments, {
      metadata: { name: 'web' },
      spec: { selector: { matchLabels: labels }, template },
    })
    t.match(await cellplane.attempt('status deploy/web --wait'), {
      code: 1,
      stdout: /no Placement selects the namespace default; `cellplane bind compute`/,
    })
    t.match(
      await cellplane('bind compute'),
      /^Placement default created: each namespace goes to 1 of the targets in root:\S+\.\n\nIt is not met yet:/,
    )
    t.match(await cellplane.attempt('status deploy/web --timeout 200ms'), {
      code: 1,
      stderr: /^waiting: Placement default: .*is still Pending after 0s/s,
    })

    const joining = await cellplane(`target add old --cell zone=a --syncer-kubeconfig ${folder}/old.kubeconfig`)
    t.match(joining, `cellplane-syncer --hub-kubeconfig ${folder}/old.kubeconfig --cluster-kubeconfig`)
    t.equal(statSync(join(folder, 'old.kubeconfig')).mode & 0o777, 0o600)
    await runSyncer(t, join(folder, 'old.kubeconfig'), '1.20')
    t.strictSame(rowsOf(await cellplane('status Deployment.v1.apps/web --wait'))[3].slice(0, 4), [
      'old',
      'Synced',
      'v1',
      'default',
    ])
    t.strictSame(rowsOf(await cellplane('target list'))[1].slice(0, 5), [
      'old',
      'Ready',
      'v1.20.0+cellplane',
      '15/15',
      'zone=a',
    ])
    const described = await cellplane('target describe old')
    t.match(described, /cronjobs\.batch +Accepted +v1beta1 +v1,v1beta1/)
    t.strictSame(rowsOf(described.split('beta or alpha version:')[1]).slice(1).sort(), [
      ['cronjobs.batch', 'v1beta1', 'moves to v1 once the cluster serves it'],
      ['horizontalpodautoscalers.autoscaling', 'v2beta2', 'moves to v2 once the cluster serves it'],
      ['poddisruptionbudgets.policy', 'v1beta1', 'moves to v1 once the cluster serves it'],
    ])

    await request('POST', '/api/v1/namespaces/default/configmaps', { metadata: { name: 'web' } })
    t.equal((await cellplane.json('status cm/web --wait')).verdict, 'Synced')
    t.equal((await cellplane.json('status ns/default --wait')).verdict, 'Synced')
    await request('POST', '/api/v1/namespaces/default/secrets', {
      metadata: { name: 'release' },
      type: 'helm.sh/release.v1',
    })
    t.match(await cellplane('status secret/release'), /^Secret default\/release: Unplaced\n.*it stays on the hub: /s)

    await request('POST', '/apis/rbac.authorization.k8s.io/v1/clusterroles', { metadata: { name: 'reader' } })
    t.match(await cellplane('status clusterrole/reader'), /^ClusterRole reader: Unplaced\n.*spec\.extraResources/s)
    const extraResources = [{ group: 'rbac.authorization.k8s.io', resource: 'clusterroles' }]
    await request('PATCH', '/apis/workload.kcp.io/v1alpha1/synctargets/old', { spec: { extraResources } })
    await eventually('the ClusterRole to arrive', async () =>
      /^old +Synced +v1 +- /m.test(await cellplane('status clusterrole/reader')),
    )

    const initContainers = [{ name: 'side', image: 'side', restartPolicy: 'Always' }]
    await request('PATCH', `${deployments}/web`, { spec: { template: { spec: { initContainers } } } })
    t.match(await cellplane.attempt('status deployments/web --wait'), {
      code: 1,
      stdout: 'old: spec.template.spec.initContainers[0].restartPolicy\n',
      stderr: 'error: Deployment web is Blocked on old\n',
    })

    await cellplane('target add other --cell zone=b')
    await request('PATCH', '/apis/scheduling.kcp.io/v1alpha1/placements/default', {
      spec: { cellSelector: { zone: 'a' } },
    })
    t.match(
      await cellplane('bind compute --targets All'),
      /^Placement default updated: each namespace goes to all targets/,
    )
    t.match((await cellplane.json('status deploy/web')).rejected, [{ target: 'other', placement: 'default' }])
    t.equal(
      await cellplane('cell add zone=a old --dry-run'),
      'old: zone stays a (dry run)\n\nNo namespace would move.\n',
    )

    t.strictSame(
      await cellplane.attempt('status deploy/web -n shop'),
      failure(`there is no Deployment "web" in the namespace shop of ${path}; -n names another`),
    )
    t.strictSame(
      await cellplane.attempt('status gadget/web'),
      failure(`the workspace ${path} has no kind "gadget"; \`kubectl api-resources\` lists its kinds`),
    )
  },
}
