# Two gateways with shared state, an archive, and what reads them: see docs/guides/deploy.md.
# Every port is published on the host's loopback only, since nothing here has TLS.
name: dogwood

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: dogwood
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?set it in deploy/.env}

x-gateway: &gateway
  build: {context: .., dockerfile: deploy/Dockerfile}
  command: [serve, --config, /etc/dogwood/gateway.yaml, --format, json, "--mock=${MOCK:-false}"]
  environment:
    <<: *s3-keys
    AWS_ENDPOINT_URL: http://seaweedfs:8333
    AWS_REGION: us-east-1
    JWT_SECRET: ${JWT_SECRET:?set it in deploy/.env}
    VALKEY_PASSWORD: ${VALKEY_PASSWORD:?set it in deploy/.env}
  # A gateway starts without these, and catches up when they answer.
  depends_on: [valkey, seaweedfs]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # Time to drain calls, then seal and upload the audit log.
  stop_grace_period: 50s

x-workspace: &workspace ${WORKSPACE:-../examples}:/workspace:ro
x-settings: &settings ./gateway.yaml:/etc/dogwood/gateway.yaml:ro

services:
  gateway-1:
    <<: *gateway
    ports: ["127.0.0.1:8484:8484"]
    volumes: [*workspace, *settings, "gateway-1:/var/lib/dogwood"]

  gateway-2:
    <<: *gateway
    ports: ["127.0.0.1:8485:8484"]
    volumes: [*workspace, *settings, "gateway-2:/var/lib/dogwood"]

  valkey:
    image: valkey/valkey:9.1
    # With less persistence than this, a restart can let a call run twice.
    command:
      - valkey-server
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${VALKEY_PASSWORD:?set it in deploy/.env}
    volumes: ["valkey:/data"]
    restart: unless-stopped

  seaweedfs:
    image: chrislusf/seaweedfs:4.18
    command: [server, -dir=/data, -ip=seaweedfs, -ip.bind=0.0.0.0, -s3, -master.telemetry=false, -master.volumeSizeLimitMB=1024, -volume.max=0]
    environment: *s3-keys
    volumes: ["seaweedfs:/data"]
    restart: unless-stopped

  bucket:
    image: chrislusf/seaweedfs:4.18
    entrypoint: [sh, -c]
    command:
      - |
        ask() { echo "$$1" | weed shell -master=seaweedfs:9333; }
        until ask s3.bucket.list | grep -qw logs; do ask "s3.bucket.create -name logs"; sleep 2; done
    depends_on: [seaweedfs]

  clickhouse:
    image: clickhouse/clickhouse-server:26.9
    environment:
      CLICKHOUSE_USER: dogwood
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?set it in deploy/.env}
    ports: ["127.0.0.1:8123:8123"]
    volumes: ["clickhouse:/var/lib/clickhouse"]
    ulimits: {nofile: 262144}
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in deploy/.env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/dogwood.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on: [prometheus]
    restart: unless-stopped

volumes: {gateway-1: {}, gateway-2: {}, valkey: {}, seaweedfs: {}, clickhouse: {}, prometheus: {}, grafana: {}}
