# Filters one long file, or a folder, on many machines that share storage.
#
#   nomad job run -var shards=16 filter.nomad.hcl
#   printf '%s\n' -f denoise -x crf=20 |
#     nomad job dispatch -meta input=/shared/film.mov -meta output=/shared/film.mp4 pixelmill-filter -
#
# The payload holds further arguments of `pixelmill run`, one on each line. A kernel is native code, so whoever
# may dispatch this job can run anything as its user.

variable "shards" {
  default = 8
}

variable "cores" {
  description = "For each shard."
  default     = 4
}

variable "megahertz_per_core" {
  default = 2000
}

variable "megabytes" {
  default = 4096
}

variable "gpus" {
  description = "For each shard; needs Nomad's NVIDIA device plugin."
  default     = 0
}

variable "program" {
  default = "/usr/bin/pixelmill"
}

variable "user" {
  default = "pixelmill"
}

locals {
  groups = {
    shard = { count = var.shards, cores = var.cores, gpus = var.gpus }
    join  = { count = 1, cores = 1, gpus = 0 }
  }
}

job "pixelmill-filter" {
  type = "batch"

  parameterized {
    meta_required = ["input", "output"]
    payload       = "required"
  }

  spread {
    attribute = "${node.unique.id}"
  }

  dynamic "group" {
    for_each = local.groups
    labels   = [group.key]

    content {
      count = group.value.count

      # Finished segments are kept, so another try costs little.
      restart {
        attempts = 1
        delay    = "5s"
        mode     = "fail"
      }

      reschedule {
        attempts = 3
        interval = "24h"
        delay    = "5s"
      }

      task "run" {
        driver = "raw_exec"
        user   = var.user

        dispatch_payload {
          file = "arguments"
        }

        template {
          data        = file("filter.sh")
          destination = "local/filter.sh"
          change_mode = "noop"
        }

        env {
          PROGRAM        = var.program
          SHARDS         = var.shards
          CORES          = group.value.cores
          XDG_CACHE_HOME = "${NOMAD_ALLOC_DIR}/cache"
        }

        config {
          command = "/bin/sh"
          args    = ["local/filter.sh"]
        }

        resources {
          cpu    = group.value.cores * var.megahertz_per_core
          memory = var.megabytes

          dynamic "device" {
            for_each = group.value.gpus > 0 ? [group.value.gpus] : []
            labels   = ["nvidia/gpu"]

            content {
              count = device.value
            }
          }
        }
      }
    }
  }
}
