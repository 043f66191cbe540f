job "shop" {
  datacenters = [for n in range(2) : "dc${n + 1}"]
  meta        = merge(local.meta, { tag = var.tag })

  dynamic "constraint" {
    for_each = { os = "linux", arch = "amd64" }
    content {
      attribute = "$${attr.${constraint.key}}"
      value     = constraint.value
    }
  }

  group "first" {
    task "only" {
      driver = "raw_exec"
      config {
        command = "true"
        args    = [1, 1.5, true, "${NOMAD_TASK_DIR}"]
      }
    }
  }

  dynamic "group" {
    for_each = var.groups
    iterator = it
    labels   = [it.key]
    content {
      count = it.value.count * 2

      dynamic "update" {
        for_each = it.value.count > 1 ? [1] : []
        content {
          max_parallel = it.value.count
        }
      }

      dynamic "task" {
        for_each = it.value.tasks
        labels   = ["${it.key}-${task.key}"]
        content {
          driver       = "raw_exec"
          kill_timeout = "${it.value.count * 5}s"
          env {
            NAME = task.value
          }
          config {
            command = "run"
          }
        }
      }
    }
  }
}

locals {
  meta = { owner = local.owner }
}

locals {
  owner = "équipe"
}

variable "tag" {
  description = "Which build to run."
  default     = 7
  validation {
    condition     = var.tag > 0
    error_message = "The tag must be positive."
  }
}

variable "groups" {
  type = map(object({ count = number, tasks = set(string) }))
  default = {
    web = { count = 2, tasks = ["b", "a"] }
    db  = { count = "1", tasks = ["c"] }
  }
}
