import { eventually } from '../support/eventually.js'
import { aTarget, TARGETS } from '../support/fake-syncer.js'
import { objectsIn } from '../support/synced-pair.js'
import { must } from '../support/users.js'

const apiVersion = 'lib.projectsveltos.io/v1beta1'
export const MANAGEMENT = `/apis/${apiVersion}/managementclusterclassifiers`
export const CLASSIFIERS = `/apis/${apiVersion}/classifiers`
export const reportsOf = (collection) => collection.replace(/(\w+)s$/, 'namespaces/cellplane-system/$1reports')

export const labelList = (labels) => Object.entries(labels).map(([key, value]) => ({ key, value }))
export const lua = (body) => `function evaluate(resources) ${body} end`
export const naming = (...names) => lua(`return {${names.map((name) => `{kind = "SyncTarget", name = "${name}"}`)}}`)
export const core = (kind, more = {}) => ({ group: '', version: 'v1', kind, ...more })

/** Names the target that each object is named after. */
export const BY_NAME = lua(`
  local found = {}
  for i, it in ipairs(resources) do found[i] = {kind = "SyncTarget", name = it.metadata.name} end
  return found`)

export const aManagementClassifier = (name, labels, classificationLua, more = {}) => ({
  apiVersion,
  kind: 'ManagementClusterClassifier',
  metadata: { name },
  spec: { matchResources: [], classificationLua, classifierLabels: labels && labelList(labels), ...more },
})

export const aClassifier = (name, labels, more = {}) => ({
  apiVersion,
  kind: 'Classifier',
  metadata: { name },
  spec: { classifierLabels: labelList(labels), ...more },
})

/** Ways to write classifiers in a workspace, and to wait for what comes of them. */
export function classifying(workspace) {
  const call = (...request) => must(workspace.request, ...request)
  const until = (path, check) =>
    eventually(`${path} passes ${check}`, async () => {
      const object = await call('GET', path)
      if (!check(object))
        throw new Error(JSON.stringify(object, (key, value) => (key === 'managedFields' ? undefined : value)))
      return object
    })
  const status = async (path, check = (status): unknown => status) =>
    (await until(path, (it) => it.status?.observedGeneration === it.metadata.generation && check(it.status))).status
  const collectionOf = ({ kind }) => (kind === 'Classifier' ? CLASSIFIERS : MANAGEMENT)
  return {
    call,
    until,
    status,
    orders: objectsIn(workspace.request, 'default'),
    addTarget: (name, labels = undefined, spec = {}) => call('POST', TARGETS, aTarget(name, spec, labels)),
    target: (name) => call('GET', `${TARGETS}/${name}`),
    labelled: (name, key, value) => until(`${TARGETS}/${name}`, ({ metadata }) => metadata.labels?.[key] === value),
    /** Gives its first status. */
    async add(classifier) {
      await call('POST', collectionOf(classifier), classifier)
      return status(`${collectionOf(classifier)}/${classifier.metadata.name}`)
    },
    async remove(path) {
      await call('DELETE', path)
      await eventually(`${path} is gone`, async () => (await workspace.request('GET', path)).code === 404)
    },
    async report(collection, classifier, target, check = (report): unknown => report) {
      const isIt = ({ spec }) => spec.classifierName === classifier && spec.clusterName === target
      const { items } = await until(reportsOf(collection), ({ items }) => items.some((it) => isIt(it) && check(it)))
      return items.find(isIt)
    },
  }
}
