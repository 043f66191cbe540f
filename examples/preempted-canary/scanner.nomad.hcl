# A stand-in for an agent that runs on every node. It may evict what is ten priorities below it.
job "scanner" {
  type     = "system"
  priority = 11

  update {
    min_healthy_time = "500ms"
  }

  task "scanner" {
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
