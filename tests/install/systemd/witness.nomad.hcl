# Needs two seconds to stop, and only SIGUSR1 makes it. It says both in its output.
job "witness" {
  update {
    min_healthy_time = "1s"
  }

  group "main" {
    # An end that counted as a failure would be the last.
    restart {
      attempts = 0
      mode     = "fail"
    }

    reschedule {
      attempts  = 0
      unlimited = false
    }

    task "main" {
      driver       = "raw_exec"
      kill_signal  = "SIGUSR1"
      kill_timeout = "30s"

      config {
        command = "/bin/sh"
        args    = ["-c", "trap 'sleep 2; echo bye; exit' USR1; echo up; while :; do sleep 1; done"]
      }

      resources {
        cpu    = 20
        memory = 32
      }
    }
  }
}
