job "label" {
  id       = "other"
  type     = "unheard-of"
  priority = 500

  constraint {
    version  = ">= 1"
    operator = "="
    value    = "2"
  }
  constraint {
    attribute = meta.a
    is_set    = true
  }
  vault {
    role = "job"
  }
  secret "of_job" {
    provider = "nomad"
    path     = "a"
  }
  periodic {
    crons = ["@daily"]
  }

  task "loose" {
    driver = "docker"
    config {
      image  = "app"
      ratio  = 1 / 3
      unset  = null
      labels = { a = 1, b = { c = 2 } }
      mounts = [{ type = "bind", options = { a = 1 } }]
      mount {
        type = "tmpfs"
        tmpfs_options {
          size = 1
        }
      }
      mount {
        type = "bind"
      }
      one "a" {
        b = 1
      }
      one "c" {
        b = 2
      }
      dynamic "devices" {
        for_each = ["/dev/a", "/dev/b"]
        content {
          host_path = devices.value
        }
      }
    }
  }

  group "g" {
    vault {
      role = "group"
    }
    secret "of_group" {
      provider = "nomad"
      path     = "b"
    }
    task "plain" {
      identity {
        name = "default"
      }
      identity {
        name = "named"
      }
      scaling "CPU" {
        max = 2
      }
      scaling "mem" {
        policy {
          check "a" {
            strategy "b" {
              c = 1
            }
          }
        }
      }
    }
    task "own" {
      vault {
        env = false
      }
    }
  }
}
