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
  constraint {
    version  = ""
    operator = ""
    value    = "3"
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
      env = { "a.b" = 1.50, c : true }
      dynamic "meta" {
        for_each = { a = 1 }
        content {
          key = meta.key
        }
      }
      dynamic "config" {
        for_each = ["app"]
        content {
          image = config.value
          auth {
            username = config.key
          }
        }
      }
      resources {
        cpu    = "1e2"
        memory = "64.0"
        network {
          port a { static = "80" }
        }
      }
      kill_timeout = 5
      vault {
        env = false
      }
    }
  }
}
