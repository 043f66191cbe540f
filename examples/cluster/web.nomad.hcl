# A stand-in for a service, which says where it runs.
job "web" {
  update {
    min_healthy_time = "500ms"
  }

  group "web" {
    count = 3

    spread {
      attribute = "${node.unique.name}"
    }

    migrate {
      max_parallel     = 2
      min_healthy_time = "500ms"
    }

    task "server" {
      driver = "raw_exec"

      env {
        NODE = "${node.unique.name}"
      }

      config {
        command = "/bin/sh"
        args    = ["-c", "echo hello from $NODE; exec sleep 86400"]
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
