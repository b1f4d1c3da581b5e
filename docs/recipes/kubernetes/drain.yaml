apiVersion: v1
kind: Pod
metadata:
  name: web
spec:
  # If you raise this, set DRAINIT_DEADLINE to one second less.
  terminationGracePeriodSeconds: 30
  containers:
    - name: app
      # Its ENTRYPOINT starts with "/drainit", "--".
      image: localhost/web:1
      env:
        - { name: DRAINIT_READY, value: "8081" }
        - { name: DRAINIT_PORT, value: "8080" }
        # The app's own check. Without it, a release that listens and only fails would roll out.
        - { name: DRAINIT_HEALTH, value: "http://localhost:8080/healthz" }
        # As long as your proxies go on sending to a pod that was deleted.
        - { name: DRAINIT_DELAY, value: "3s" }
      ports:
        - containerPort: 8080
      readinessProbe:
        httpGet: { port: 8081 }
        periodSeconds: 1
