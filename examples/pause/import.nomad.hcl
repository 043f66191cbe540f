# A stand-in for a long import: it counts rows.
job "import" {
  type     = "batch"
  on_pause = "freeze" # The default for batch jobs.

  task "import" {
    driver = "raw_exec"

    config {
      command = "/bin/sh"
      args    = ["-c", "for n in $(seq 36000); do echo row $n; sleep 0.1; done"]
    }

    resources {
      cpu    = 20
      memory = 16
    }
  }
}
