job "proxy" {
  update {
    min_healthy_time = "200ms"
  }

  group "proxy" {
    network {
      port "http" {}
    }

    service {
      name = "proxy"
      port = "http"

      check {
        type     = "tcp"
        interval = "5s"
        timeout  = "1s"
      }
    }

    task "nginx" {
      driver = "raw_exec"

      config {
        command = "nginx"
        args    = ["-p", "${TMPDIR}", "-e", "stderr", "-c", "${NOMAD_TASK_DIR}/nginx.conf"]
      }

      # Rendered again whenever the service hello changes; nginx reloads on SIGHUP.
      template {
        destination   = "local/nginx.conf"
        change_mode   = "signal"
        change_signal = "SIGHUP"
        splay         = "0s"
        data          = <<-EOT
          daemon off;
          pid nginx.pid;
          events {}
          http {
            access_log off;
            proxy_buffering off;
            client_body_temp_path body;
            proxy_temp_path proxy;
            fastcgi_temp_path fastcgi;
            uwsgi_temp_path uwsgi;
            scgi_temp_path scgi;

            upstream hello {
            {{- range nomadService "hello" }}
              server {{ .Address }}:{{ .Port }};
            {{- else }}
              server 127.0.0.1:1 down;
            {{- end }}
            }
            server {
              listen {{ env "NOMAD_ADDR_http" }};
              location / { proxy_pass http://hello; }
            }
          }
        EOT
      }

      resources {
        cpu    = 50
        memory = 64
      }
    }
  }
}
