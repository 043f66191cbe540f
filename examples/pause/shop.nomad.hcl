# A stand-in for a service.
job "shop" {
  update {
    min_healthy_time = "500ms"
  }

  task "shop" {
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
