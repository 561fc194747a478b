# Gives the workspace the kind Application: a database on one cluster, and an app that uses it on others.
# Apply this first, and then graph-instance.yaml.
apiVersion: kro.run/v1alpha1
kind: ResourceGraphDefinition
metadata: { name: application }
spec:
  schema:
    apiVersion: v1alpha1
    kind: Application
    spec:
      image: string | required=true
      replicas: integer | default=1 minimum=1
      clusters: '[]string | required=true minItems=1 uniqueItems=true'
      database:
        cluster: string | required=true immutable=true
        passwordSecret: string | required=true
    status:
      databasePort: ${endpoint.spec.ports[0].nodePort}
      readyClusters: ${app.filter(it, it.?status.?readyReplicas.orValue(0) > 0).size()}
  resources:
    # Read on the hub. The graph waits until it exists.
    - id: password
      externalRef:
        apiVersion: v1
        kind: Secret
        metadata:
          name: ${schema.spec.database.passwordSecret}

    - id: database
      target:
        syncTarget: ${schema.spec.database.cluster}
      readyWhen:
        - ${database.status.readyReplicas == 1}
      template:
        apiVersion: apps/v1
        kind: StatefulSet
        metadata:
          name: ${schema.metadata.name}-db
        spec:
          serviceName: ${schema.metadata.name}-db
          selector:
            matchLabels: { app: '${schema.metadata.name}-db' }
          template:
            metadata:
              labels: { app: '${schema.metadata.name}-db' }
            spec:
              containers:
                - name: postgres
                  image: postgres:17
                  env:
                    - name: POSTGRES_PASSWORD
                      valueFrom:
                        secretKeyRef: { name: '${password.metadata.name}', key: password }

    # The database's cluster chooses the node port, and the Secret <name>-connection takes it to the others.
    - id: endpoint
      target:
        syncTarget: ${schema.spec.database.cluster}
      template:
        apiVersion: v1
        kind: Service
        metadata:
          name: ${database.metadata.name}
        spec:
          type: NodePort
          selector: ${database.spec.selector.matchLabels}
          ports: [{ port: 5432 }]
      writeConnectionSecretToRef:
        name: ${schema.metadata.name}-connection
      connectionDetails:
        - { fieldPath: 'spec.ports[0].nodePort', toConnectionSecretKey: PGPORT }
        - apiVersion: v1
          kind: Secret
          name: ${password.metadata.name}
          fieldPath: data.password
          toConnectionSecretKey: PGPASSWORD

    # One Deployment of the same name on each cluster, once the database is ready.
    - id: app
      forEach:
        - cluster: ${schema.spec.clusters}
      target:
        syncTarget: ${cluster}
      readyWhen:
        - ${each.status.readyReplicas == each.spec.replicas}
      template:
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: ${schema.metadata.name}
        spec:
          replicas: ${schema.spec.replicas}
          selector:
            matchLabels: { app: '${schema.metadata.name}' }
          template:
            metadata:
              labels: { app: '${schema.metadata.name}' }
            spec:
              containers:
                - name: app
                  image: ${schema.spec.image}
                  env:
                    - { name: CLUSTER, value: '${cluster}' }
                    # A name that you point at the nodes of the database's cluster.
                    - { name: PGHOST, value: '${schema.spec.database.cluster}.example.com' }
                    - { name: DATABASE_SERVICE, value: '${endpoint.metadata.name}' }
                  envFrom:
                    - secretRef: { name: '${schema.metadata.name}-connection' }
