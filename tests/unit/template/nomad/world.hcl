# The services of ../world.h, for `record`.
job "site" {
  group "g" {
    network {
      port "a" { static = 8001 }
      port "b" { static = 8002 }
      port "c" { static = 5432 }
    }
    service {
      provider = "nomad"
      name     = "web"
      port     = "a"
      tags     = ["http", "blue"]
    }
    service {
      provider = "nomad"
      name     = "web"
      port     = "b"
      tags     = ["v1.2", "http"]
    }
    service {
      provider = "nomad"
      name     = "db"
      port     = "c"
    }
    task "t" {
      driver = "raw_exec"
      config {
        command = "/bin/sleep"
        args    = ["3600"]
      }
    }
  }
}
