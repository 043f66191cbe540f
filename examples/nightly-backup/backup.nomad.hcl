# Packs the folder data into an archive that is named after the run.
job "backup" {
  type = "batch"

  periodic {
    crons            = ["30 2 * * *"]
    time_zone        = "Europe/Berlin"
    prohibit_overlap = true
  }

  group "backup" {
    # Fail at once. By default a batch task is tried for minutes.
    restart { attempts = 0 }
    reschedule { attempts = 0 }

    task "tar" {
      driver = "raw_exec"

      config {
        work_dir = "/srv/demo"
        command  = "/bin/tar"
        args     = ["-cvf", "backup-${JOBFS_RUN}.tar", "data"]
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
