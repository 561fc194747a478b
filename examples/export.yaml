# A provider offers an API in two versions. Apply this in the workspace root:infra, and binding.yaml in a tenant's.
# A target takes it after `cellplane target add NAME --export root:infra:databases`, in the best version that its
# cluster's CustomResourceDefinition serves.
apiVersion: apis.kcp.io/v1alpha1
kind: APIResourceSchema
# PREFIX.PLURAL.GROUP. A schema cannot be changed, so the next one gets another prefix.
metadata: { name: first.databases.example.com }
spec:
  group: example.com
  names: { plural: databases, singular: database, kind: Database, listKind: DatabaseList }
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              storageGiB: { type: integer }
              backups: { type: boolean }
    - name: v1alpha1
      served: true
      storage: false
      schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              storageMiB: { type: integer }
---
# Named like the schema. The hub converts by these rules, for users and for syncers.
apiVersion: apis.kcp.io/v1alpha1
kind: APIConversion
metadata: { name: first.databases.example.com }
spec:
  conversions:
    - from: v1
      to: v1alpha1
      rules:
        # In CEL, `self` is the value of the field.
        - { field: .spec.storageGiB, destination: .spec.storageMiB, transformation: self * 1024 }
      # v1alpha1 has no place for this, so it travels in an annotation and comes back.
      preserve: [.spec.backups]
    - from: v1alpha1
      to: v1
      rules:
        - { field: .spec.storageMiB, destination: .spec.storageGiB, transformation: (self + 1023) / 1024 }
---
apiVersion: apis.kcp.io/v1alpha2
kind: APIExport
metadata: { name: databases }
spec:
  resources:
    - { group: example.com, name: databases, schema: first.databases.example.com }
