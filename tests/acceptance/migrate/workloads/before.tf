provider "kubernetes" {
  config_path = var.kubeconfig
}

resource "kubernetes_deployment" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  spec {
    selector {
      match_labels = { app = "web" }
    }
    template {
      metadata {
        labels = { app = "web" }
      }
      spec {
        security_context {
          fs_group = 1000
        }
        toleration {
          key   = "dedicated"
          value = "web"
        }
        container {
          name  = "web"
          image = "web:1"
          port {
            container_port = 80
          }
          security_context {
            run_as_user = 1000
          }
          env {
            name = "SETTING"
            value_from {
              config_map_key_ref {
                name = "kube-root-ca.crt"
                key  = "ca.crt"
              }
            }
          }
          env {
            name = "MEMORY"
            value_from {
              resource_field_ref {
                resource = "limits.memory"
              }
            }
          }
          env_from {
            config_map_ref {
              name = "kube-root-ca.crt"
            }
          }
          volume_mount {
            name       = "trust"
            mount_path = "/trust"
          }
          readiness_probe {
            http_get {
              port = 80
            }
          }
        }
        volume {
          name = "trust"
          config_map {
            name = "kube-root-ca.crt"
          }
        }
        volume {
          name = "scratch"
          empty_dir {}
        }
      }
    }
  }
  wait_for_rollout = false
}

resource "kubernetes_stateful_set_v1" "db" {
  metadata {
    name      = "db"
    namespace = var.namespace
  }
  spec {
    service_name = "db"
    selector {
      match_labels = { app = "db" }
    }
    template {
      metadata {
        labels = { app = "db" }
      }
      spec {
        container {
          name  = "db"
          image = "db:1"
        }
      }
    }
    volume_claim_template {
      metadata {
        name = "data"
      }
      spec {
        access_modes = ["ReadWriteOnce"]
        resources {
          requests = { storage = "1Gi" }
        }
      }
    }
  }
  wait_for_rollout = false
}

resource "kubernetes_daemonset" "agent" {
  metadata {
    name      = "agent"
    namespace = var.namespace
  }
  spec {
    selector {
      match_labels = { app = "agent" }
    }
    template {
      metadata {
        labels = { app = "agent" }
      }
      spec {
        container {
          name  = "agent"
          image = "agent:1"
        }
      }
    }
  }
  wait_for_rollout = false
}

resource "kubernetes_job_v1" "task" {
  for_each = { kept = null, expired = 1 }

  metadata {
    name      = each.key
    namespace = var.namespace
  }
  spec {
    parallelism                = 2
    ttl_seconds_after_finished = each.value
    template {
      metadata {}
      spec {
        restart_policy = "Never"
        container {
          name  = "task"
          image = "task:1"
        }
      }
    }
  }
  wait_for_completion = false
}

resource "kubernetes_horizontal_pod_autoscaler_v1" "web" {
  metadata {
    name      = "web"
    namespace = var.namespace
  }
  spec {
    max_replicas                      = 1
    target_cpu_utilization_percentage = 50
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "Deployment"
      name        = "web"
    }
  }
}

resource "kubernetes_pod_v1" "shell" {
  metadata {
    name      = "shell"
    namespace = var.namespace
  }
  spec {
    container {
      name  = "shell"
      image = "shell:1"
    }
  }
}
