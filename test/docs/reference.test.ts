import { readdirSync, readFileSync } from 'node:fs'
import { Ajv } from 'ajv'
import { parseAllDocuments } from 'yaml'
import { jsonSchemas } from '../../scripts/json-schemas.js'
import { kindReference, PAGE } from '../../scripts/kind-reference.js'
import { examplePath } from '../../src/runtime/package-files.js'
import t from '../support/tap.js'

t.test('the page of kinds is what `npm run docs` writes', async (t) => {
  t.equal(readFileSync(PAGE, 'utf8'), kindReference())
})

t.test('the JSON Schemas pass every example, and mark mistakes', async (t) => {
  const ajv = new Ajv({ allowUnionTypes: true, code: { optimize: false } })
  for (const [path, schema] of Object.entries(jsonSchemas())) ajv.addSchema(JSON.parse(JSON.stringify(schema)), path)
  const problemIn = (object) => (ajv.validate('all.json', object) ? undefined : ajv.errorsText())

  for (const file of readdirSync(examplePath(''))) {
    const documents = parseAllDocuments(readFileSync(examplePath(file), 'utf8'))
    t.same(documents.map((document) => problemIn(document.toJS())).filter(Boolean), [], file)
  }
  const placement = (spec) => ({ apiVersion: 'scheduling.kcp.io/v1alpha1', kind: 'Placement', metadata: {}, spec })
  t.equal(problemIn(placement({ numberOfTargets: 'All' })), undefined)
  t.match(problemIn(placement({ numberOfTarget: 2 })), 'data/spec must NOT have additional properties')
  t.match(problemIn(placement({ replicaScheduling: 'Split' })), 'must be equal to one of the allowed values')
})
