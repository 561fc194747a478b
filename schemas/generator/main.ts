/**
 * Writes schemas/definitions.json and schemas/kinds.json. It needs kubectl on PATH, a running kube-apiserver of each
 * release, and the Linux program file of the newest:
 *
 *     npm run schemas -- 1.20.kubeconfig 1.24.kubeconfig 1.34.kubeconfig path/to/1.34/kube-apiserver
 */
import { readFileSync, writeFileSync } from 'node:fs'
import { apiVersionOf } from '../../apis/meta.js'
import { releases, type KindRecord, type Release } from '../definitions.js'
import { describe, markLacking } from './describe.js'
import { GoTypes } from './go-types.js'
import { wantedKinds } from './kinds.js'
import { readOpenApiV2, readOpenApiV3, type Published } from './published.js'

function findKinds(servers: Map<Release, Published>): Map<string, KindRecord> {
  const kinds = new Map<string, KindRecord>()
  for (const [release, server] of servers) {
    for (const [definition, schema] of server) {
      for (const { group, version, kind } of schema['x-kubernetes-group-version-kind'] ?? []) {
        const apiVersion = apiVersionOf(group, version)
        if (!wantedKinds[apiVersion]?.includes(kind)) continue
        const key = `${apiVersion} ${kind}`
        kinds.set(key, { definition, servedBy: [...(kinds.get(key)?.servedBy ?? []), release] })
      }
    }
  }
  return kinds
}

/** One entry to a line, so that a diff shows which types changed. */
function writeTable(file: string, table: Map<string, unknown>): void {
  const lines = [...table].map(([key, value]) => `${JSON.stringify(key)}:${JSON.stringify(value)}`).sort()
  writeFileSync(new URL(`../${file}`, import.meta.url), `{\n${lines.join(',\n')}\n}\n`)
}

const [oldest, middle, newest, program] = process.argv.slice(2)
if (!oldest || !middle || !newest || !program) {
  console.error(`usage: npm run schemas -- ${releases.map((r) => `KUBECONFIG_${r}`).join(' ')} KUBE_APISERVER_PROGRAM`)
  process.exit(2)
}

const servers = new Map<Release, Published>([
  ['1.20', readOpenApiV2(oldest)],
  ['1.24', readOpenApiV2(middle)],
  ['1.34', readOpenApiV3(newest)],
])
const kinds = findKinds(servers)
const roots = [...kinds.values()].map((kind) => kind.definition)
const definitions = describe(roots, [...servers.values()].reverse(), new GoTypes(readFileSync(program)))
for (const [release, server] of servers) markLacking(definitions, release, server)
writeTable('kinds.json', kinds)
writeTable('definitions.json', definitions)
