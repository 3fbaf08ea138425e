# Two replicas that share a fleet: each pod reads the file that bears its name, and subscribes to
# its own filters only. To grow, add a file with filters that no other has, and raise `replicas`.
# First set `image` and the broker's `url`. Then store the password, and the authority that signed
# the broker's certificate. If that is a public one, leave out ca.crt and remove `ca_file`.
#   kubectl create secret generic ordwatch --from-file=mqtt-password --from-file=ca.crt
apiVersion: v1
kind: ConfigMap
metadata:
  name: ordwatch
data:
  ordwatch-0.yaml: |
    broker:
      url: mqtts://mosquitto:8883
      username: ordwatch
      password_file: /etc/ordwatch-secret/mqtt-password
      ca_file: /etc/ordwatch-secret/ca.crt
    listen: 0.0.0.0:19720
    streams:
      - {topic: rng/+/raw, format: u8}
  ordwatch-1.yaml: |
    broker:
      url: mqtts://mosquitto:8883
      username: ordwatch
      password_file: /etc/ordwatch-secret/mqtt-password
      ca_file: /etc/ordwatch-secret/ca.crt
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
          image: registry.example.com/ordwatch:0.2.0
          args: [run, /etc/ordwatch/$(POD_NAME).yaml]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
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
            - {name: secret, mountPath: /etc/ordwatch-secret, readOnly: true}
            - {name: state, mountPath: /var/lib/ordwatch}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: ordwatch}
        - name: secret
          secret: {secretName: ordwatch, defaultMode: 288}  # 0440: readable through fsGroup
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
