# helm install --repo https://helm.dask.org tdq dask --values helm-values.yaml
scheduler:
  image:
    repository: registry.example.com/dask-node
    tag: "2026.8.0"
  # Whoever can reach the scheduler can run code on the cluster. Reach it with `kubectl port-forward`.
  serviceType: ClusterIP
  resources:
    requests: { cpu: "1", memory: 2G }
    limits: { cpu: "1", memory: 2G }

worker:
  image:
    repository: registry.example.com/dask-node
    tag: "2026.8.0"
  replicas: 4
  # The pod's 8G are 4.5 for Python, 3 for the Node processes, and a margin.
  resources:
    requests: { cpu: "2", memory: 8G }
    limits: { cpu: "2", memory: 8G }
  # The chart would give Python all of the pod's limit. Of two such flags, the last counts.
  extraArgs: ["--memory-limit", "4.5GB"]
  env:
    - name: TDQ_NODE_MEMORY_LIMIT
      value: 3GB

jupyter:
  enabled: false
