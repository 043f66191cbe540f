# A stand-in for an agent that runs on every node.
job "agent" {
  type     = "system"
  on_pause = "stop" # The default for system and service jobs.

  update {
    min_healthy_time = "500ms"
  }

  task "agent" {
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
