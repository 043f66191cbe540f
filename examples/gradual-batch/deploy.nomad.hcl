# A stand-in for a deploy script: each slot visits one host, and fails if that host is down.
job "deploy" {
  type = "batch"

  update {
    max_parallel = 1
    stagger      = "1s"
  }

  group "visit" {
    count = 4

    # Otherwise a failed script is tried three more times before its slot fails.
    restart {
      attempts = 0
    }

    task "script" {
      driver = "raw_exec"

      config {
        work_dir = "/srv/demo"
        command  = "/bin/sh"
        args = ["-c", <<-EOT
          host=host$NOMAD_ALLOC_INDEX
          [ ! -e "$host.down" ] || { echo "$host does not answer" >&2; exit 1; }
          echo "$(date +%T) deployed to $host" >>log
        EOT
        ]
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
