# A gateway beside each agent, for Kubernetes 1.29 or later: see docs/guides/deploy.md.
# Replace what is under example.com, and make the Secret "dogwood" first.
apiVersion: v1
kind: ConfigMap
metadata:
  name: dogwood
data:
  gateway.yaml: |
    # Probes and Prometheus come from outside the pod, and only a gateway with auth listens there.
    server: {listen: "0.0.0.0:8484"}
    auth:
      jwt: {issuer: "https://login.example.com", audience: dogwood, jwks_url: "https://login.example.com/keys"}
    state: {url: "redis://:${VALKEY_PASSWORD}@valkey:6379"}
    audit: {archive: "s3://logs/dogwood"}
---
# For approvers and Prometheus. Agents use their own pod's gateway.
apiVersion: v1
kind: Service
metadata:
  name: dogwood
spec:
  clusterIP: None
  selector: {app: agent}
  ports:
    - {name: http, port: 8484}
---
# A StatefulSet, so that audit records which are not yet uploaded outlive their pod.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: agent
spec:
  serviceName: dogwood
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8484"}
    spec:
      # The agent stops first; the gateway then drains, seals and uploads.
      terminationGracePeriodSeconds: 90
      # The Service above would otherwise set DOGWOOD_* variables.
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: dogwood
          restartPolicy: Always # a sidecar: it starts before the agent and stops after it
          image: registry.example.com/shop-gateway:1 # Dogwood's image, with your workspace in /workspace
          args: [serve, --config, /etc/dogwood/gateway.yaml, --format, json]
          envFrom:
            - secretRef: {name: dogwood}
          ports:
            - {name: dogwood, containerPort: 8484}
          startupProbe:
            httpGet: {path: /healthz, port: 8484}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: 8484}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: 8484}
            timeoutSeconds: 3
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/dogwood, readOnly: true}
            - {name: audit, mountPath: /var/lib/dogwood}
            - {name: tmp, mountPath: /tmp}
      containers:
        # It gets neither the Secret nor the audit volume.
        - name: agent
          image: registry.example.com/agent:1
          env:
            - {name: DOGWOOD_URL, value: "http://127.0.0.1:8484"}
      volumes:
        - {name: settings, configMap: {name: dogwood}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: audit}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
