# Server and client in one agent, with Raft on disk. Only for the benchmark's network namespace.
bind_addr            = "127.0.0.1"
disable_update_check = true
log_level            = "warn"

advertise {
  http = "127.0.0.1"
  rpc  = "127.0.0.1"
  serf = "127.0.0.1"
}

server {
  enabled          = true
  bootstrap_expect = 1
}

client {
  enabled           = true
  servers           = ["127.0.0.1"]
  network_interface = "lo"

  # Room for every task, and no collection of allocs in the middle of a measurement.
  cpu_total_compute        = 1000000
  memory_total_mb          = 1000000
  gc_max_allocs            = 10000
  gc_disk_usage_threshold  = 100
  gc_inode_usage_threshold = 100

  options = {
    "driver.allowlist"     = "raw_exec"
    "fingerprint.denylist" = "consul,env_aws,env_azure,env_digitalocean,env_gce,vault"
  }
}

plugin "raw_exec" {
  config {
    enabled = true
  }
}

consul {
  auto_advertise   = false
  client_auto_join = false
  server_auto_join = false
}
