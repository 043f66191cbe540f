job "all" {
  region = "region"
  namespace = "namespace"
  id = "id"
  name = "name"
  type = "type"
  priority = 7
  all_at_once = true
  datacenters = ["a", 1]
  node_pool = "node_pool"
  constraint {
    attribute = "attribute"
    value = "value"
    operator = "operator"
  }
  affinity {
    attribute = "attribute"
    value = "value"
    operator = "operator"
    weight = 19
  }
  group "x" {
    count = 21
    constraint {}
    affinity {}
    task "x" {
      driver = "driver"
      user = "user"
      lifecycle {
        hook = "hook"
        sidecar = true
      }
      config {
        k = 1
      }
      constraint {}
      affinity {}
      env {
        k = 1
      }
      service {
        name = "name"
        tags = ["a", 1]
        canary_tags = ["a", 1]
        enable_tag_override = true
        port = "port"
        address_mode = "address_mode"
        address = "address"
        check {
          name = "name"
          type = "type"
          command = "command"
          args = ["a", 1]
          path = "path"
          protocol = "protocol"
          port = "port"
          expose = true
          address_mode = "address_mode"
          advertise = "advertise"
          interval = "52s"
          timeout = "53s"
          initial_status = "initial_status"
          notes = "notes"
          tls_server_name = "tls_server_name"
          tls_skip_verify = true
          header {
            k = ["v"]
          }
          method = "method"
          check_restart {
            limit = 62
            grace = "62s"
            ignore_warnings = true
          }
          grpc_service = "grpc_service"
          grpc_use_tls = true
          task = "task"
          success_before_passing = 68
          failures_before_critical = 69
          failures_before_warning = 70
          body = "body"
          on_update = "on_update"
        }
        check_restart {}
        connect {
          native = true
          gateway {
            proxy {
              connect_timeout = "77s"
              envoy_gateway_bind_tagged_addresses = true
              envoy_gateway_bind_addresses "x" {
                address = "address"
                port = 82
              }
              envoy_gateway_no_default_bind = true
              envoy_dns_discovery_type = "envoy_dns_discovery_type"
              config {
                k = 1
              }
            }
            ingress {
              tls {
                enabled = true
                tls_min_version = "tls_min_version"
                tls_max_version = "tls_max_version"
                cipher_suites = ["a", 1]
                sds {
                  cluster_name = "cluster_name"
                  cert_resource = "cert_resource"
                }
              }
              listener {
                port = 6
                protocol = "protocol"
                service {
                  name = "name"
                  hosts = ["a", 1]
                  tls {}
                  request_headers {
                    add {
                      k = 1
                    }
                    set {
                      k = 1
                    }
                    remove = ["a", 1]
                  }
                  response_headers {}
                  max_connections = 17
                  max_pending_requests = 18
                  max_concurrent_requests = 19
                }
              }
            }
            terminating {
              service {
                name = "name"
                ca_file = "ca_file"
                cert_file = "cert_file"
                key_file = "key_file"
                sni = "sni"
              }
            }
            mesh {}
          }
          sidecar_service {
            tags = ["a", 1]
            port = "port"
            proxy {
              local_service_address = "local_service_address"
              local_service_port = 33
              expose {
                path {
                  path = "path"
                  protocol = "protocol"
                  local_path_port = 38
                  listener_port = "listener_port"
                }
              }
              upstreams {
                destination_name = "destination_name"
                destination_namespace = "destination_namespace"
                destination_peer = "destination_peer"
                destination_partition = "destination_partition"
                destination_type = "destination_type"
                local_bind_port = 46
                datacenter = "datacenter"
                local_bind_address = "local_bind_address"
                local_bind_socket_path = "local_bind_socket_path"
                local_bind_socket_mode = "local_bind_socket_mode"
                mesh_gateway {
                  mode = "mode"
                }
                config {
                  k = 1
                }
              }
              transparent_proxy {
                uid = "uid"
                outbound_port = 56
                exclude_inbound_ports = ["a", 1]
                exclude_outbound_ports = [1, "2"]
                exclude_outbound_cidrs = ["a", 1]
                exclude_uids = ["a", 1]
                no_dns = true
              }
              config {
                k = 1
              }
            }
            disable_default_tcp_check = true
            meta {
              k = 1
            }
          }
          sidecar_task {
            name = "name"
            driver = "driver"
            user = "user"
            config {
              k = 1
            }
            env {
              k = 1
            }
            resources {
              cpu = 72
              cores = 73
              memory = 74
              memory_max = 75
              disk = 76
              network {
                mode = "mode"
                device = "device"
                cidr = "cidr"
                ip = "ip"
                dns {
                  servers = ["a", 1]
                  searches = ["a", 1]
                  options = ["a", 1]
                }
                reserved_ports "x" {
                  static = 87
                  to = 88
                  host_network = "host_network"
                  ignore_collision = true
                }
                port "x" {}
                hostname = "hostname"
                mbits = 3
                cni {
                  args = { k = 1 }
                }
              }
              device "x" {
                count = 7
                constraint {}
                affinity {}
              }
              numa {
                affinity = "affinity"
                devices = ["a", 1]
              }
              secrets = 13
              iops = 14
            }
            meta {
              k = 1
            }
            kill_timeout = "195s"
            logs {
              max_files = 18
              max_file_size = 19
              enabled = true
              disabled = true
            }
            shutdown_delay = "201s"
            kill_signal = "kill_signal"
            volume_mount {
              volume = "volume"
              destination = "destination"
              read_only = true
              propagation_mode = "propagation_mode"
              selinux_label = "selinux_label"
            }
            identity {
              name = "name"
              aud = ["a", 1]
              change_mode = "change_mode"
              change_signal = "change_signal"
              env = true
              file = true
              filepath = "filepath"
              service_name = "service_name"
              ttl = "218s"
            }
          }
        }
        meta {
          k = 1
        }
        canary_meta {
          k = 1
        }
        tagged_addresses {
          k = 1
        }
        task = "task"
        on_update = "on_update"
        identity {}
        weights {
          passing = 47
          warning = 48
        }
        provider = "provider"
        cluster = "cluster"
        kind = "kind"
      }
      resources {}
      restart {
        interval = "233s"
        attempts = 55
        delay = "235s"
        mode = "mode"
        render_templates = true
      }
      meta {
        k = 1
      }
      kill_timeout = "239s"
      logs {}
      artifact {
        source = "source"
        options {
          k = 1
        }
        headers {
          k = 1
        }
        mode = "mode"
        insecure = true
        destination = "destination"
        chown = true
      }
      vault {
        policies = ["a", 1]
        role = "role"
        namespace = "namespace"
        cluster = "cluster"
        env = true
        disable_file = true
        change_mode = "change_mode"
        change_signal = "change_signal"
        allow_token_expiration = true
      }
      consul {
        namespace = "namespace"
        cluster = "cluster"
        partition = "partition"
      }
      template {
        source = "source"
        destination = "destination"
        data = "data"
        change_mode = "change_mode"
        change_script {
          command = "command"
          args = ["a", 1]
          timeout = "271s"
          fail_on_error = true
        }
        change_signal = "change_signal"
        once = true
        splay = "275s"
        perms = "perms"
        uid = 8
        gid = 9
        left_delimiter = "left_delimiter"
        right_delimiter = "right_delimiter"
        env = true
        vault_grace = "282s"
        wait {
          min = "284s"
          max = "285s"
        }
        error_on_missing_key = true
      }
      dispatch_payload {
        file = "file"
      }
      volume_mount {}
      csi_plugin {
        id = "id"
        type = "type"
        mount_dir = "mount_dir"
        stage_publish_base_dir = "stage_publish_base_dir"
        health_timeout = "295s"
      }
      leader = true
      shutdown_delay = "297s"
      kill_signal = "kill_signal"
      kind = "kind"
      scaling "cpu" {
        min = 32
        max = 33
        policy {
          k = 1
        }
        enabled = true
      }
      secret "x" {
        provider = "provider"
        path = "path"
        config {
          k = 1
        }
        env {
          k = 1
        }
      }
      identity {}
      action "x" {
        command = "command"
        args = ["a", 1]
      }
      schedule {
        cron {
          start = "start"
          end = "end"
          timezone = "timezone"
        }
      }
    }
    spread {
      attribute = "attribute"
      weight = 53
      target "x" {
        percent = 55
      }
    }
    volume "x" {
      type = "type"
      source = "source"
      read_only = true
      sticky = true
      access_mode = "access_mode"
      attachment_mode = "attachment_mode"
      mount_options {
        fs_type = "fs_type"
        mount_flags = ["a", 1]
      }
      per_alloc = true
    }
    restart {}
    disconnect {
      lost_after = "338s"
      stop_on_client_after = "339s"
      replace = true
      reconcile = "reconcile"
    }
    reschedule {
      attempts = 74
      interval = "344s"
      delay = "345s"
      delay_function = "delay_function"
      max_delay = "347s"
      unlimited = true
    }
    ephemeral_disk {
      sticky = true
      migrate = true
      size = 83
    }
    update {
      stagger = "354s"
      max_parallel = 86
      health_check = "health_check"
      min_healthy_time = "357s"
      healthy_deadline = "358s"
      progress_deadline = "359s"
      canary = 1
      auto_revert = true
      auto_promote = true
    }
    migrate {
      max_parallel = 5
      health_check = "health_check"
      min_healthy_time = "366s"
      healthy_deadline = "367s"
    }
    network {}
    meta {
      k = 1
    }
    service {}
    shutdown_delay = "371s"
    stop_after_client_disconnect = "372s"
    max_client_disconnect = "373s"
    scaling {
      max = 1
    }
    consul {}
    prevent_reschedule_on_lost = true
  }
  update {}
  multiregion {
    strategy {
      max_parallel = 21
      on_failure = "on_failure"
    }
    region "x" {
      count = 24
      datacenters = ["a", 1]
      node_pool = "node_pool"
      meta {
        k = 1
      }
    }
  }
  spread {}
  periodic {
    enabled = true
    cron = "cron"
    crons = ["a", 1]
    prohibit_overlap = true
    time_zone = "time_zone"
  }
  parameterized {
    payload = "payload"
    meta_required = ["a", 1]
    meta_optional = ["a", 1]
  }
  reschedule {}
  migrate {}
  meta {
    k = 1
  }
  ui {
    description = "description"
    link {
      label = "label"
      url = "url"
    }
  }
}
