# A stand-in for slow work: once the file go exists, it prints its payload in capitals.
job "shout" {
  type = "batch"

  parameterized {
    payload        = "required"
    meta_required  = ["customer"]
    max_concurrent = 2
  }

  task "convert" {
    driver = "raw_exec"

    dispatch_payload {
      file = "input"
    }

    config {
      work_dir = "/srv/demo"
      command  = "/bin/sh"
      args = ["-c", <<-EOT
        until [ -e go ]; do sleep 0.1; done
        printf '%s: ' "$NOMAD_META_customer"
        tr a-z A-Z <"$NOMAD_TASK_DIR/input"
      EOT
      ]
    }

    resources {
      cpu    = 20
      memory = 16
    }
  }
}
