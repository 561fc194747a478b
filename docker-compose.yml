# A hub and two k3s clusters, ten releases apart, to try cellplane on. See docs/containers.md.
#
#   docker compose up --wait                 # with --profile ha: two replicas on etcd
#   export KUBECONFIG=$PWD/.cellplane-compose/admin.kubeconfig
name: cellplane

x-cellplane: &cellplane
  image: cellplane:local
  pull_policy: never
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-hub: &hub
  <<: *cellplane
  environment:
    CELLPLANE_EXTERNAL_URL: https://hub:6443
  healthcheck:
    # The image has no curl. Like a kubelet's probe, this sends no credential and checks no certificate.
    test:
      - CMD
      - node
      - --eval
      - >-
        https.get('https://127.0.0.1:6443/readyz', { rejectUnauthorized: false },
        (answer) => process.exit(answer.statusCode === 200 ? 0 : 1))
    interval: 5s
    timeout: 5s
    start_period: 1m

x-k3s: &k3s
  restart: unless-stopped
  privileged: true
  tmpfs: [/run, /var/run]
  ulimits: { nproc: 65535, nofile: 65535 }
  environment:
    K3S_KUBECONFIG_OUTPUT: /target/k3s.yaml
  healthcheck:
    test: [CMD, kubectl, --kubeconfig=/target/k3s.yaml, get, --raw=/readyz]
    interval: 5s
    timeout: 10s
    start_period: 3m

x-syncer: &syncer
  <<: *cellplane
  command: [cellplane-syncer]
  environment:
    CELLPLANE_HUB_KUBECONFIG: /target/hub.kubeconfig
    CELLPLANE_CLUSTER_KUBECONFIG: /target/cluster.kubeconfig
    # Tried only while the first replica is away.
    CELLPLANE_HUB_ADDRESS: https://hub-2:6443
    CELLPLANE_METRICS_LISTEN: ':8080'
  depends_on:
    join: { condition: service_completed_successfully }
  healthcheck:
    test:
      - CMD
      - node
      - --eval
      - >-
        http.get('http://127.0.0.1:8080/readyz', (answer) => process.exit(answer.statusCode === 200 ? 0 : 1))
    interval: 5s
    timeout: 5s
    start_period: 1m

services:
  hub:
    <<: *hub
    build: .
    # A profile cannot change another service's command, so the volumes say where the store is: the first start
    # chooses etcd if etcd has run, and every later one finds the same.
    command:
      - sh
      - -ec
      - |
        if [ -d /etcd/data ] && [ ! -d /data/store ]; then
          exec cellplane serve --etcd http://etcd:2379 --peer-url https://hub:6443
        fi
        exec cellplane serve
    ports: ['127.0.0.1:${HUB_PORT:-6443}:6443']
    volumes: ['hub:/data', 'etcd:/etcd:ro']
    networks: [default, store]
    depends_on:
      etcd: { condition: service_healthy, required: false }

  k3s-old:
    <<: *k3s
    image: rancher/k3s:v1.24.17-k3s1
    command: [server, --node-name=old, --tls-san=k3s-old, --disable=traefik]
    volumes: ['old:/target', 'old-data:/var/lib/rancher/k3s', 'old-node:/etc/rancher/node']

  k3s-new:
    <<: *k3s
    image: rancher/k3s:v1.34.3-k3s1
    command: [server, --node-name=new, --tls-san=k3s-new, --disable=traefik]
    volumes: ['new:/target', 'new-data:/var/lib/rancher/k3s', 'new-node:/etc/rancher/node']

  # Runs once on each `up`. It is root in order to hand files to their users: the syncers' to the image's user, and
  # the admin's to whoever owns this file.
  join:
    <<: *cellplane
    restart: 'no'
    user: '0:0'
    cap_add: [CHOWN, DAC_OVERRIDE]
    command:
      - sh
      - -ec
      - |
        umask 077
        for name in old new; do
          cd /targets/$$name
          cellplane target add $$name --syncer-kubeconfig hub.kubeconfig > /dev/null
          sed "s|https://127.0.0.1:|https://k3s-$$name:|" k3s.yaml > cluster.kubeconfig
          chown --reference=/data/admin.kubeconfig hub.kubeconfig cluster.kubeconfig
        done

        # Only the first time, so that your changes stay.
        if [ ! -e /targets/old/placed ]; then
          cellplane cell add network=west old
          cellplane cell add network=east new
          cellplane bind compute --targets All > /dev/null
          touch /targets/old/placed
        fi

        cd /host/out
        sed 's|https://hub:6443|https://127.0.0.1:${HUB_PORT:-6443}|' /data/admin.kubeconfig > admin.kubeconfig
        chown --reference=/host/docker-compose.yml . admin.kubeconfig
        echo 'Joined. Next: export KUBECONFIG=$$PWD/.cellplane-compose/admin.kubeconfig'
    volumes:
      - hub:/data:ro
      - old:/targets/old
      - new:/targets/new
      - ./.cellplane-compose:/host/out
      - ./docker-compose.yml:/host/docker-compose.yml:ro
    depends_on:
      hub: { condition: service_healthy }
      k3s-old: { condition: service_healthy }
      k3s-new: { condition: service_healthy }

  syncer-old:
    <<: *syncer
    volumes: ['old:/target:ro']

  syncer-new:
    <<: *syncer
    volumes: ['new:/target:ro']

  etcd:
    profiles: [ha]
    # The release that the hub is tested on. Its tag names an image for one architecture.
    image: gcr.io/etcd-development/etcd:v3.4.16
    platform: linux/amd64
    restart: unless-stopped
    command:
      - etcd
      - --data-dir=/etcd/data
      - --listen-client-urls=http://0.0.0.0:2379
      - --advertise-client-urls=http://etcd:2379
      - --max-request-bytes=2097152
    volumes: ['etcd:/etcd']
    networks: [store]
    healthcheck:
      test: [CMD, etcdctl, endpoint, health]
      interval: 5s
      timeout: 10s
      start_period: 1m

  hub-2:
    <<: *hub
    profiles: [ha]
    command:
      - sh
      - -ec
      - |
        if [ -d /first/store ]; then
          echo 'error: this hub began without the ha profile, so its store is not in etcd.' \
            'To discard it and start over: docker compose --profile ha down --volumes' >&2
          exit 1
        fi
        exec cellplane serve --etcd http://etcd:2379 --peer-url https://hub-2:6443
    ports: ['127.0.0.1:${HUB_2_PORT:-6444}:6443']
    volumes: ['hub-2:/data', 'hub:/first:ro']
    networks: [default, store]
    depends_on:
      etcd: { condition: service_healthy }
      hub: { condition: service_healthy }

networks:
  # etcd asks for no credential, so only the hubs share its network.
  store: { internal: true }

volumes:
  hub:
  hub-2:
  etcd:
  old:
  old-data:
  old-node:
  new:
  new-data:
  new-node:
