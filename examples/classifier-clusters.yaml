# Each target's syncer evaluates this against its own cluster. `kubectl get classifierreports -n cellplane-system` shows
# the answers. A Placement with `cellSelector: { generation: current }` then takes only the targets that match.
apiVersion: lib.projectsveltos.io/v1beta1
kind: Classifier
metadata: { name: current }
spec:
  kubernetesVersionConstraints:
    - { comparison: GreaterThanOrEqualTo, version: '1.30' }
  deployedResourceConstraint:
    resourceSelectors:
      - { group: '', version: v1, kind: Namespace }
    # The cluster has room for more teams.
    aggregatedClassification: |
      function evaluate(resources)
        return { matching = #resources < 1000 }
      end
  classifierLabels:
    - { key: example.com/open, value: 'true' }
  classifierCells: { generation: current }
