provider "kubernetes" {
  config_path = var.kubeconfig
}

resource "windlass_manifest" "web" {
  namespace = var.namespace
  yaml      = <<-YAML
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, labels: {team: ${var.team}}}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          securityContext: {fsGroup: 1000}
          tolerations: [{key: dedicated, value: web}]
          containers:
            - name: web
              image: ${var.image}
              ports: [{containerPort: 80}]
              securityContext: {runAsUser: 1000}
              env:
                - {name: SETTING, valueFrom: {configMapKeyRef: {name: kube-root-ca.crt, key: ca.crt}}}
                - {name: MEMORY, valueFrom: {resourceFieldRef: {resource: limits.memory}}}
              envFrom: [{configMapRef: {name: kube-root-ca.crt}}]
              volumeMounts: [{name: trust, mountPath: /trust}]
              readinessProbe: {httpGet: {port: 80}}
          volumes:
            - {name: trust, configMap: {name: kube-root-ca.crt}}
            - {name: scratch, emptyDir: {}}
  YAML
}

resource "windlass_manifest" "db" {
  namespace = var.namespace
  wait      = false
  yaml      = <<-YAML
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db}
    spec:
      serviceName: db
      selector: {matchLabels: {app: db}}
      template:
        metadata: {labels: {app: db}}
        spec: {containers: [{name: db, image: "db:1"}]}
      volumeClaimTemplates:
        - metadata: {name: data}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  YAML
}

resource "windlass_manifest" "agent" {
  namespace = var.namespace
  yaml      = <<-YAML
    apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: agent}
    spec:
      selector: {matchLabels: {app: agent}}
      template:
        metadata: {labels: {app: agent}}
        spec: {containers: [{name: agent, image: "agent:1"}]}
  YAML
}

resource "windlass_manifest" "task" {
  for_each = { kept = null, expired = 1 }

  object = {
    apiVersion = "batch/v1"
    kind       = "Job"
    metadata   = { name = each.key, namespace = var.namespace }
    spec = {
      parallelism             = 2
      ttlSecondsAfterFinished = each.value
      template                = { spec = { restartPolicy = "Never", containers = [{ name = "task", image = "task:1" }] } }
    }
  }
}

resource "windlass_manifest" "shell" {
  object = {
    apiVersion = "v1"
    kind       = "Pod"
    metadata   = { name = "shell", namespace = var.namespace }
    spec       = { containers = [{ name = "shell", image = "shell:1" }] }
  }
}

resource "windlass_manifest" "autoscaler" {
  object = {
    apiVersion = "autoscaling/v1"
    kind       = "HorizontalPodAutoscaler"
    metadata   = { name = "web", namespace = var.namespace }
    spec = {
      maxReplicas                    = 1
      targetCPUUtilizationPercentage = 50
      scaleTargetRef                 = { apiVersion = "apps/v1", kind = "Deployment", name = "web" }
    }
  }
}

moved {
  from = kubernetes_horizontal_pod_autoscaler_v1.web
  to   = windlass_manifest.autoscaler
}

moved {
  from = kubernetes_deployment.web
  to   = windlass_manifest.web
}

moved {
  from = kubernetes_stateful_set_v1.db
  to   = windlass_manifest.db
}

moved {
  from = kubernetes_daemonset.agent
  to   = windlass_manifest.agent
}

moved {
  from = kubernetes_job_v1.task
  to   = windlass_manifest.task
}

moved {
  from = kubernetes_pod_v1.shell
  to   = windlass_manifest.shell
}
