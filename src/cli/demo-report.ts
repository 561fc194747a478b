/** What the demo says once it is up. */
import { relative } from 'node:path'
import type { Delivery } from '../../apis/cellplane/delivery.js'
import type { Demo } from '../demo/index.js'
import { indent, invocation, pairs, section, shellWord, table } from './output.js'

function outcomeOf(delivery: Delivery | undefined): string {
  if (!delivery) return '-'
  const { phase, version = '' } = delivery.status
  return phase === 'Synced' ? version : phase
}

function versionTable({ clusters, placed }: Demo): string[] {
  const rows = placed.map(({ object, deliveries }) => [
    `${object.kind} ${object.metadata.name}`,
    object.apiVersion,
    ...clusters.map(({ name }) => outcomeOf(deliveries.find(({ spec }) => spec.target === name))),
  ])
  return table([['OBJECT', 'WRITTEN AS', ...clusters.map(({ name }) => name)], ...rows])
}

function problems({ placed }: Demo): string[] {
  return placed
    .flatMap(({ deliveries }) => deliveries)
    .filter(({ status }) => status.phase !== 'Synced')
    .map(
      ({ spec, status }) =>
        `${spec.target}: ${spec.object.kind} ${spec.object.name}: ${status.message ?? status.phase}`,
    )
}

function shortPath(path: string): string {
  const near = relative('.', path)
  return shellWord(near.startsWith('..') ? path : near)
}

function thingsToTry({ clusters, namespace, sidecarExample }: Demo): string[] {
  const [first, last] = [clusters[0], clusters.at(-1)]
  if (!first || !last) return []
  const cellplane = invocation()
  return [
    '# The hub is a Kubernetes API server, and each cluster holds a copy',
    `kubectl -n ${namespace} get deployments,deliveries`,
    `kubectl -n ${namespace} get cronjobs -o yaml --kubeconfig ${shortPath(first.kubeconfig)}`,
    `${cellplane} target describe ${first.name}`,
    '# A field that an old cluster lacks is named, not dropped',
    `${cellplane} plan -f ${shortPath(sidecarExample)}`,
    `kubectl apply -f ${shortPath(sidecarExample)}`,
    `${cellplane} status deployment/search -n ${namespace} --wait`,
    `kubectl delete -f ${shortPath(sidecarExample)}`,
    '# Keep the app in one network cell, and see what a change of cells would move',
    `kubectl patch placement default --type merge -p '{"spec":{"cellSelector":{"network":"vpc-1"}}}'`,
    `${cellplane} cell add network=${last === first ? 'vpc-2' : 'vpc-1'} ${last.name} --dry-run`,
  ]
}

function footprint({ namespace }: Demo): string[] {
  return [
    '',
    `On each of your clusters the demo created the namespace ${namespace} and the objects above. They stay when it stops.`,
    `To remove them, run \`kubectl delete namespace ${namespace}\` on the hub while the demo is up, or on each cluster afterwards.`,
  ]
}

export function demoReport(demo: Demo, consoleUrl: string): string[] {
  const clusters = demo.clusters.map(({ name, kubeconfig, target }) => [
    name,
    target.status?.kubernetesVersion ?? '<unknown>',
    pairs(target.spec.cells),
    shortPath(kubeconfig),
  ])
  return [
    '',
    `The hub is serving at ${demo.url}`,
    '',
    demo.simulated
      ? "These clusters are simulated: each serves its release's API, and workloads report ready without running."
      : 'These are your own clusters:',
    ...indent(table([['CLUSTER', 'KUBERNETES', 'CELLS', 'KUBECONFIG'], ...clusters])),
    ...section(
      'The example app was applied once, and each cluster got it in a version that it serves:',
      versionTable(demo),
    ),
    ...section('Not everything is in place:', problems(demo)),
    ...(demo.simulated ? [] : footprint(demo)),
    ...section('In another terminal, try:', [
      `export KUBECONFIG=${shellWord(demo.kubeconfigPath)}`,
      ...thingsToTry(demo),
    ]),
    ...section(`See it all in the console. The link signs in once, and \`${invocation()} ui\` prints another:`, [
      consoleUrl,
      'The hub made its own certificate, so your browser will warn about it.',
    ]),
    '',
    `Logs are in ${shortPath(demo.logDir)}. Press Ctrl-C to stop.`,
  ]
}
