# A stand-in for a service. It has no count: that is the autoscaler's.
job "api" {
  update {
    max_parallel      = 2
    min_healthy_time  = "500ms"
    progress_deadline = "0s" # The first alloc that fails, fails the rollout.
    auto_revert       = true
    on_scale          = "adjust" # The default.
  }

  group "api" {
    scaling {
      min = 1
      max = 6
    }

    restart {
      attempts = 0
    }

    task "server" {
      driver = "raw_exec"

      config {
        command = "/bin/sh"
        args    = ["-c", "[ $RELEASE != broken ] && echo serving $RELEASE && exec sleep 3600"]
      }

      env {
        RELEASE = "v0"
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
