job "all" {
  constraint {}
  affinity {}
  group "x" {
    constraint {}
    affinity {}
    task "x" {
      lifecycle { hook = "prestart" }
      config {}
      constraint {}
      affinity {}
      env {}
      service {
        check {
          header {}
          check_restart {}
        }
        check_restart {}
        connect {
          gateway {
            proxy {
              envoy_gateway_bind_addresses "x" {}
              config {}
            }
            ingress {
              tls {
                sds {}
              }
              listener {
                service {
                  tls {}
                  request_headers {
                    add {}
                    set {}
                  }
                  response_headers {}
                }
              }
            }
            terminating {
              service {}
            }
            mesh {}
          }
          sidecar_service {
            proxy {
              expose {
                path {}
              }
              upstreams {
                mesh_gateway {}
                config {}
              }
              transparent_proxy {}
              config {}
            }
            meta {}
          }
          sidecar_task {
            config {}
            env {}
            resources {
              network {
                dns {}
                reserved_ports "x" {}
                port "x" {}
                cni {}
              }
              device "x" {
                constraint {}
                affinity {}
              }
              numa {}
            }
            meta {}
            logs {}
            volume_mount {}
            identity {}
          }
        }
        meta {}
        canary_meta {}
        tagged_addresses {}
        identity {}
        weights {}
      }
      resources {}
      restart {}
      meta {}
      logs {}
      artifact {
        options {}
        headers {}
      }
      vault {}
      consul {}
      template {
        change_script {
          command = "command"
        }
        wait {}
      }
      dispatch_payload {}
      volume_mount {}
      csi_plugin {}
      scaling "cpu" {
        max = 78
        policy {}
      }
      secret "x" {
        config {}
        env {}
      }
      identity {}
      action "x" {
        command = "command"
      }
      schedule {
        cron {}
      }
    }
    spread {
      target "x" {}
    }
    volume "x" {
      mount_options {}
    }
    restart {}
    disconnect {}
    reschedule {}
    ephemeral_disk {}
    update {}
    migrate {}
    network {}
    meta {}
    service {}
    scaling {
      max = 1
    }
    consul {}
  }
  update {}
  multiregion {
    strategy {}
    region "x" {
      meta {}
    }
  }
  spread {}
  periodic {}
  parameterized {}
  reschedule {}
  migrate {}
  meta {}
  ui {
    link {}
  }
}
