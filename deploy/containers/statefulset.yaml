# Two replicas that share a fleet: each pod reads the file that bears its name, and subscribes to
# its own filters only. To grow, add a file with filters that no other has, and raise `replicas`.
# First set `image` and the broker's `url`, and:
#   kubectl create secret generic ordwatch --from-file=mqtt-password
apiVersion: v1
kind: ConfigMap
metadata:
  name: ordwatch
data:
  ordwatch-0.yaml: |
    broker: {url: "mqtts://mosquitto:8883", username: ordwatch}
    listen: 0.0.0.0:19720
    streams:
      - {topic: rng/+/raw, format: u8}
  ordwatch-1.yaml: |
    broker: {url: "mqtts://mosquitto:8883", username: ordwatch}
    listen: 0.0.0.0:19720
    streams:
      - {topic: rng/+/out, format: u8, profile: conditioned}
---
# In the Prometheus job `ordwatch`, scrape each pod: ordwatch-0.ordwatch:19720 and so on.
apiVersion: v1
kind: Service
metadata:
  name: ordwatch
spec:
  clusterIP: None
  # A pod without its broker is not ready, and that is just when it must be scraped.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: ordwatch}
  ports:
    - {name: http, port: 19720}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ordwatch
spec:
  serviceName: ordwatch
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: ordwatch}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ordwatch}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 19720
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: ordwatch
          image: registry.example.com/ordwatch:0.1.0
          args: [run, /etc/ordwatch/$(POD_NAME).yaml]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: ORDWATCH_MQTT_PASSWORD
              valueFrom:
                secretKeyRef: {name: ordwatch, key: mqtt-password}
          ports:
            - {name: http, containerPort: 19720}
          # The first start on a volume compiles the kernels.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/ordwatch, readOnly: true}
            - {name: state, mountPath: /var/lib/ordwatch}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: ordwatch}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
