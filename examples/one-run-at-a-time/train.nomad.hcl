# A stand-in for a run that takes days: it works until the file RELEASE.done exists.
job "train" {
  type           = "batch"
  on_new_version = "wait" # The default.

  task "model" {
    driver = "raw_exec"

    config {
      work_dir = "/srv/demo"
      command  = "/bin/sh"
      args = ["-c", <<-EOT
        trap 'echo "$RELEASE is stopped" >>log; exit 1' INT
        echo "$RELEASE begins" >>log
        until [ -e "$RELEASE.done" ]; do sleep 0.1; done
        echo "$RELEASE ends" >>log
      EOT
      ]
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
