# A stand-in for a service. Its priority is the lowest, so that on a mount that is in use the
# example evicts nothing that matters more.
job "site" {
  priority = 1

  update {
    canary           = 1
    min_healthy_time = "500ms"
  }

  task "site" {
    driver = "raw_exec"

    config {
      command = "/bin/sh"
      args    = ["-c", "exec sleep 3600"]
    }

    resources {
      cpu    = 20
      memory = 16
    }
  }
}
