# A stand-in for a web server: each copy says every second which release it serves.
job "web" {
  update {
    max_parallel     = 2
    min_healthy_time = "1s"
  }

  group "web" {
    count = 2

    task "server" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "while echo \"$NOMAD_ALLOC_NAME serves $RELEASE\"; do sleep 1; done"]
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
}
