import {
  classifierReports,
  classifiers,
  managementClusterClassifierReports,
  managementClusterClassifiers,
  type AnyClassifier,
  type ClassifierReport,
  type ResourceSelector,
} from '../../../../apis/lib/classifier.js'
import { messageOf } from '../../../runtime/errors.js'
import { invalid, required, type FieldError } from '../../../runtime/field-errors.js'
import { isObject, type JsonObject } from '../../../runtime/json.js'
import { dnsLabelProblems, dnsSubdomainProblems, labelValueProblems } from '../../../runtime/names.js'
import { pathSegmentProblems, qualifiedNameProblems } from '../../../runtime/names.js'
import { parseVersion } from '../../../runtime/version-constraints.js'
import { ageColumn, column } from '../../columns.js'
import { collect, each } from '../../validation/checks.js'
import { problemsAt, validateLabelSelector } from '../../validation/metadata.js'
import { abridged } from '../cells.js'
import { formatCells, respellCells, validateCells } from './cells.js'
import { ownKind } from './own-kind.js'

const validateLabel = ({ key, value = '' }: { key: string; value?: string }, at: string) => [
  ...problemsAt(`${at}.key`, key, qualifiedNameProblems),
  ...problemsAt(`${at}.value`, value, labelValueProblems),
]

function validateEffects({ classifierLabels, classifierCells }: AnyClassifier['spec']): FieldError[] {
  return collect(
    !classifierLabels && !classifierCells && required('spec.classifierLabels', 'or else classifierCells'),
    each(classifierLabels, 'spec.classifierLabels', validateLabel),
    validateCells(classifierCells, 'spec.classifierCells'),
  )
}

async function validateSelectors(selectors: ResourceSelector[] | undefined, path: string): Promise<FieldError[]> {
  const cel = selectors?.some(({ evaluateCEL }) => evaluateCEL)
    ? await import('../../../runtime/cel/index.js')
    : undefined
  function validateRule({ rule }: { rule: string }, at: string): FieldError[] {
    try {
      cel?.compileCel(rule, { resource: cel.types.dyn })
      return []
    } catch (error) {
      return [invalid(`${at}.rule`, rule, messageOf(error))]
    }
  }
  return each(selectors, path, ({ namespace, name = '', selector, labelFilters, evaluateCEL }, at) => [
    ...(namespace ? problemsAt(`${at}.namespace`, namespace, dnsLabelProblems) : []),
    ...problemsAt(`${at}.name`, name, pathSegmentProblems),
    ...validateLabelSelector(selector, `${at}.selector`),
    ...each(labelFilters, `${at}.labelFilters`, validateLabel),
    ...each(evaluateCEL, `${at}.evaluateCEL`, validateRule),
  ])
}

const listCell = (items: string[] = []) => abridged(items, 3, ',') || '<none>'
const firstLine = (text = '') => text.replace(/\n.*/s, '').slice(0, 120)

const classifierRules = {
  hasStatus: true,
  recordsAuthor: true,
  // The name is a label's value on each report.
  nameProblems: (name: string) => [...new Set([...dnsSubdomainProblems(name), ...labelValueProblems(name)])],
  respell: ({ spec }: JsonObject) => (isObject(spec) ? respellCells(spec, 'classifierCells') : []),
  columns: [
    column<AnyClassifier>('Labels', ({ spec }) =>
      listCell(spec.classifierLabels?.map((it) => `${it.key}=${it.value}`)),
    ),
    column<AnyClassifier>('Cells', ({ spec }) => formatCells(spec.classifierCells)),
    column<AnyClassifier>('Targets', ({ status }) => listCell(status?.matchingTargets)),
    ageColumn,
    column<AnyClassifier>('Failure', ({ status }) => firstLine(status?.failureMessage)),
  ],
}

export const managementClassifierKind = ownKind(managementClusterClassifiers, {
  ...classifierRules,
  finalizerOnDelete: 'managementclusterclassifierfinalizer.projectsveltos.io',
  validate: async ({ spec }) => [
    ...validateEffects(spec),
    ...(await validateSelectors(spec.matchResources, 'spec.matchResources')),
  ],
})

export const classifierKind = ownKind(classifiers, {
  ...classifierRules,
  finalizerOnDelete: 'classifierfinalizer.projectsveltos.io',
  validate: async ({ spec }) => [
    ...validateEffects(spec),
    ...each(spec.kubernetesVersionConstraints, 'spec.kubernetesVersionConstraints', ({ version }, at) =>
      parseVersion(version) ? [] : [invalid(`${at}.version`, version, 'must be a version such as 1.30 or v1.30.2')],
    ),
    ...(await validateSelectors(
      spec.deployedResourceConstraint?.resourceSelectors,
      'spec.deployedResourceConstraint.resourceSelectors',
    )),
  ],
})

const parties = [
  column<ClassifierReport>('Classifier', ({ spec }) => spec.classifierName),
  column<ClassifierReport>('Target', ({ spec }) => spec.clusterName),
]

const holdings = [
  column<ClassifierReport>('Owns', ({ status: { managedLabels = [], managedCells = [] } = {} }) =>
    listCell([...managedLabels, ...managedCells]),
  ),
  column<ClassifierReport>('Lost', ({ status: { unmanagedLabels = [], unmanagedCells = [] } = {} }) =>
    listCell([...unmanagedLabels, ...unmanagedCells].map(({ key }) => key)),
  ),
  ageColumn,
]

export const managementReportKind = ownKind(managementClusterClassifierReports, {
  access: 'readOnly',
  columns: [...parties, ...holdings],
})

export const classifierReportKind = ownKind(classifierReports, {
  access: 'readOnly',
  columns: [
    ...parties,
    column('Match', ({ spec }) => spec.match, { type: 'boolean' }),
    column('Status', ({ status }) => status?.deploymentStatus),
    ...holdings,
  ],
})
