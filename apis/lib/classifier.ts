import { boolean, choice, defaulted, define, integer, keyedBy, list, map, object, required, string } from '../define.js'
import type { Definition, Field, ObjectOf, ValueOf } from '../define.js'
import { GROUP } from '../cellplane/names.js'
import { labelSelector } from '../fields.js'

const SVELTOS_GROUP = 'lib.projectsveltos.io'

/** Only the hub writes these, on a SyncTarget. */
export const targetMarks = {
  /** Which classifiers own, and wait for, which of its labels and cells. */
  claims: `${GROUP}/classifier-claims`,
  /** Present while its syncer has Classifiers to evaluate. */
  asked: `${GROUP}/has-classifiers`,
} as const

export const reportLabels = {
  classifier: 'projectsveltos.io/classifier-name',
  managementClassifier: 'projectsveltos.io/managementclusterclassifier-name',
  target: 'classifier.projectsveltos.io/cluster-name',
  type: 'classifier.projectsveltos.io/cluster-type',
} as const

function defineBeta<T>(kind: string, scope: 'Cluster' | 'Namespaced', body: Field<T>): Definition<T> {
  return { ...define(SVELTOS_GROUP, kind, scope, body), version: 'v1beta1', apiVersion: `${SVELTOS_GROUP}/v1beta1` }
}

const resourceSelector = object('The objects of one kind that meet all that is given.', {
  group: defaulted(string('The API group. Empty for the core group.'), ''),
  version: required(string('The API version.', { minLength: 1 })),
  kind: required(string('The kind.', { minLength: 1 })),
  namespace: string('Unset: all namespaces.'),
  name: string('Unset: any name.'),
  labelFilters: list(
    'Tests of labels.',
    object('A test of one label.', {
      key: required(string('The label.')),
      operation: required(
        choice('Different also holds without the label.', ['Equal', 'Different', 'Has', 'DoesNotHave']),
      ),
      value: string('For Equal and Different.'),
    }),
  ),
  selector: labelSelector('Further tests of labels.'),
  evaluateCEL: list(
    'An object passes if any of these rules holds, or else if evaluate says so.',
    object('A rule.', {
      name: required(string('For people.')),
      rule: required(string('CEL, in which the object is `resource`.')),
    }),
    { maxItems: 20 },
  ),
  evaluate: string('Lua whose function evaluate(obj) returns {matching = true} for an object that passes.'),
})
export type ResourceSelector = ValueOf<typeof resourceSelector>

const resourceSelectors = (description: string) => required(list(description, resourceSelector, { maxItems: 50 }))

const effects = {
  classifierLabels: list(
    'The labels for each target that matches.',
    object('A label.', { key: required(string('Its key.')), value: required(string('Its value.')) }),
    { ...keyedBy('key'), maxItems: 100 },
  ),
  classifierCells: map('The cell of each type for those targets. A list of {type, id} is accepted too.', string()),
}

const summary = {
  observedGeneration: integer('The generation that this describes.'),
  matchingTargets: list('The names of the targets that match.', string()),
  failureMessage: string('What is wrong, if anything.'),
}

export const managementClusterClassifiers = defineBeta(
  'ManagementClusterClassifier',
  'Cluster',
  object("Labels SyncTargets by the workspace's own objects.", {
    spec: required(
      object('What to read, and what to set.', {
        matchResources: resourceSelectors('The objects that the script gets.'),
        classificationLua: required(string('Lua whose function evaluate(resources) returns a list of {kind, name}.')),
        ...effects,
      }),
    ),
    status: object('The last evaluation.', {
      ...summary,
      unknownTargets: list('Names from the script that no target has: the first 20.', string()),
    }),
  }),
)
export type ManagementClusterClassifier = ObjectOf<typeof managementClusterClassifiers>

export const classifiers = defineBeta(
  'Classifier',
  'Cluster',
  object('Labels SyncTargets by what is inside their clusters.', {
    spec: required(
      object('What a cluster must have, and what to set. With no constraint, every target matches.', {
        kubernetesVersionConstraints: list(
          'All of them must hold.',
          object("A test of the cluster's major, minor and patch version.", {
            version: required(string('Such as 1.30.2. A part that is left out may be anything.')),
            comparison: required(
              choice("How the cluster's version must relate to it.", [
                'Equal',
                'NotEqual',
                'GreaterThan',
                'GreaterThanOrEqualTo',
                'LessThan',
                'LessThanOrEqualTo',
              ]),
            ),
          }),
        ),
        deployedResourceConstraint: object('What must be in the cluster.', {
          resourceSelectors: resourceSelectors('Without a script, each of them must find an object.'),
          aggregatedClassification: string('Lua whose function evaluate(resources) returns {matching = true} or not.'),
        }),
        ...effects,
      }),
    ),
    status: object("The sum of its targets' reports.", summary),
  }),
)
export type Classifier = ObjectOf<typeof classifiers>

export type AnyClassifier = Classifier | ManagementClusterClassifier

const parties = {
  classifierName: required(string('The classifier.')),
  clusterNamespace: required(string("The report's namespace: a SyncTarget has none.")),
  clusterName: required(string('The SyncTarget.')),
  clusterType: required(choice('Always Sveltos.', ['Capi', 'Sveltos'])),
}

const lost = (description: string) =>
  list(
    description,
    object('A key that somebody else holds.', {
      key: required(string('The label, or the type of cell.')),
      failureMessage: string('Who holds it.'),
    }),
  )

const holdings = {
  managedLabels: list('The labels that the classifier owns on the target.', string()),
  unmanagedLabels: lost('The labels that it waits for.'),
  managedCells: list('The types of cell that it owns.', string()),
  unmanagedCells: lost('The types of cell that it waits for.'),
}

export const managementClusterClassifierReports = defineBeta(
  'ManagementClusterClassifierReport',
  'Namespaced',
  object('What a ManagementClusterClassifier holds on a target that matches.', {
    spec: required(object('The classifier and the target.', parties)),
    status: object('What it owns and has lost.', holdings),
  }),
)

export type ManagementReport = ObjectOf<typeof managementClusterClassifierReports>

export const classifierReports = defineBeta(
  'ClassifierReport',
  'Namespaced',
  object('Whether a target matches a Classifier, and what that holds on it.', {
    spec: required(
      object('The classifier and the target.', {
        ...parties,
        match: boolean("The syncer's last answer. False before the first."),
      }),
    ),
    status: object('How the evaluation stands, and what the classifier owns and has lost.', {
      ...holdings,
      observedGeneration: integer("The Classifier's generation that this describes."),
      hash: string('Identifies what the syncer is asked. Unset while it may not be.'),
      phase: choice('Whether the syncer has answered that.', ['WaitingForDelivery', 'Processed']),
      deploymentStatus: choice('The same, with failures told apart.', ['Provisioning', 'Provisioned', 'Failed']),
      failureMessage: string('Why there is no answer. The last one stands meanwhile.'),
    }),
  }),
)
export type ClassifierReport = ObjectOf<typeof classifierReports>
