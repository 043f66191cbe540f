# A stand-in for a web service, which says what schema it finds.
job "site" {
  depends_on "migrate" {
    condition = "complete"
  }

  update {
    min_healthy_time = "200ms"
  }

  task "server" {
    driver = "raw_exec"

    config {
      work_dir = "/srv/demo"
      command  = "/bin/sh"
      args     = ["-c", "echo $RELEASE finds schema $(cat schema); exec sleep 3600"]
    }

    env {
      RELEASE = "v1"
    }

    resources {
      cpu    = 20
      memory = 16
    }
  }
}
