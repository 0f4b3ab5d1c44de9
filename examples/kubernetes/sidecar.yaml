# PHP-FPM with cbox-drain beside it. Both run the same image as the same uid, and share the spool.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cbox-telemetry
data:
  # An emptyDir is open to all and not sticky, which a base must not be. PHP makes this private one inside it.
  cbox-telemetry.ini: |
    cbox_telemetry.crash.dir=/telemetry/spool
    cbox_telemetry.service=shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
      initContainers:
        # A sidecar (Kubernetes 1.29 or later) stops after PHP, so its last drain gets the last records.
        - name: cbox-drain
          restartPolicy: Always
          # With PHP's own binaries at hand, native frames get their names.
          image: shop:1.0
          command: [cbox-drain, --dir, /telemetry/spool, --follow, --endpoint, "http://otel-collector:4318"]
          env: &env
            # The leading colon keeps the image's own conf.d.
            - {name: PHP_INI_SCAN_DIR, value: ":/etc/cbox-telemetry"}
          securityContext: &locked-down
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          volumeMounts:
            - {name: telemetry, mountPath: /telemetry}
            - {name: telemetry-ini, mountPath: /etc/cbox-telemetry, readOnly: true}
      containers:
        - name: php
          image: shop:1.0
          env: *env
          securityContext: *locked-down
          ports:
            - containerPort: 9000
          volumeMounts:
            - {name: telemetry, mountPath: /telemetry}
            - {name: telemetry-ini, mountPath: /etc/cbox-telemetry, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: telemetry, emptyDir: {}}
        - {name: telemetry-ini, configMap: {name: cbox-telemetry}}
        - {name: tmp, emptyDir: {}}
