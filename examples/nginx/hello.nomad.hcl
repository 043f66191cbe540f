job "hello" {
  update {
    min_healthy_time = "200ms"
  }

  group "hello" {
    count = 2

    network {
      port "http" {}
    }

    service {
      name = "hello"
      port = "http"

      check {
        type     = "http"
        path     = "/"
        interval = "5s"
        timeout  = "1s"
      }
    }

    # An alloc leaves services/hello at once, and serves on while nginx learns of that.
    shutdown_delay = "1s"

    task "httpd" {
      driver = "raw_exec"

      config {
        command = "busybox"
        args    = ["httpd", "-f", "-p", "${NOMAD_ADDR_http}", "-h", "${NOMAD_TASK_DIR}"]
      }

      template {
        destination = "local/index.html"
        data        = <<-EOT
          hello from {{ env "NOMAD_ALLOC_INDEX" }}
        EOT
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
