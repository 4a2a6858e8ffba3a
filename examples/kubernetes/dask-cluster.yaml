# For the Dask Kubernetes operator: kubectl apply --filename dask-cluster.yaml
apiVersion: kubernetes.dask.org/v1
kind: DaskCluster
metadata:
  name: tdq
spec:
  worker:
    replicas: 4
    spec:
      containers:
        - name: worker
          image: registry.example.com/dask-node:2026.8.0
          args: [dask, worker, --name, $(DASK_WORKER_NAME), --nthreads, "2", --memory-limit, 4.5GB]
          env:
            - name: TDQ_NODE_MEMORY_LIMIT
              value: 3GB
          # The pod's 8G are 4.5 for Python, 3 for the Node processes, and a margin.
          resources:
            requests: { cpu: "2", memory: 8G }
            limits: { cpu: "2", memory: 8G }
  scheduler:
    spec:
      containers:
        - name: scheduler
          image: registry.example.com/dask-node:2026.8.0
          args: [dask, scheduler]
          ports:
            - { name: tcp-comm, containerPort: 8786, protocol: TCP }
            - { name: http-dashboard, containerPort: 8787, protocol: TCP }
          readinessProbe:
            httpGet: { port: http-dashboard, path: /health }
            periodSeconds: 10
          resources:
            requests: { cpu: "1", memory: 2G }
            limits: { cpu: "1", memory: 2G }
    service:
      # Whoever can reach the scheduler can run code on the cluster. Reach it with `kubectl port-forward`.
      type: ClusterIP
      selector:
        dask.org/cluster-name: tdq
        dask.org/component: scheduler
      ports:
        - { name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP }
        - { name: http-dashboard, port: 8787, targetPort: http-dashboard, protocol: TCP }
