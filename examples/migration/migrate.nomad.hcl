# A stand-in for a database migration, which fails while the file locked exists.
job "migrate" {
  type = "batch"

  group "migrate" {
    restart { attempts = 0 }
    reschedule { attempts = 0 }

    task "schema" {
      driver = "raw_exec"

      config {
        work_dir = "/srv/demo"
        command  = "/bin/sh"
        args     = ["-c", "test ! -e locked && echo $RELEASE >schema"]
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
