# apiVersion/kind/namespace/name/field manager. A cluster-scoped object has an empty namespace.
tofu import windlass_patch.coredns_replicas apps/v1/Deployment/kube-system/coredns/windlass-patch-1a2b3c4d
