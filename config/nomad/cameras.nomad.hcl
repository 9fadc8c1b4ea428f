# Runs the streams of one shared config in groups. When a machine is lost, its groups start on another.
#
#   nomad job run -var config=/shared/pixelmill.toml -var 'groups={hall=["door","yard"],shop=["till"]}' cameras.nomad.hcl
#
# Give the streams `push` outputs, so that viewers keep one address wherever a group runs. The config needs
# an [http] table with a token, since the health check and the metrics use that port.

variable "config" {
  description = "A path that every client can read."
  type        = string
}

variable "groups" {
  description = "The streams of each group. A `stream:` input goes with the stream that it reads."
  type        = map(list(string))
}

variable "megahertz_per_stream" {
  default = 1500
}

variable "megabytes_per_stream" {
  default = 150
}

variable "gpus" {
  description = "For each group; needs Nomad's NVIDIA device plugin."
  default     = 0
}

variable "program" {
  default = "/usr/bin/pixelmill"
}

variable "user" {
  default = "pixelmill"
}

job "pixelmill-cameras" {
  type = "service"

  spread {
    attribute = "${node.unique.id}"
  }

  dynamic "group" {
    for_each = var.groups
    labels   = [group.key]

    content {
      network {
        port "http" {}
      }

      restart {
        attempts = 3
        delay    = "2s"
        mode     = "fail"
      }

      reschedule {
        unlimited      = true
        delay          = "5s"
        delay_function = "exponential"
        max_delay      = "1m"
      }

      # Built programs, and changes made through the API, follow a group where its old machine still answers.
      ephemeral_disk {
        sticky  = true
        migrate = true
      }

      task "serve" {
        driver = "raw_exec"
        user   = var.user

        env {
          XDG_CACHE_HOME = "${NOMAD_ALLOC_DIR}/data/cache"
        }

        config {
          command = var.program
          args = [
            "serve", "--config", var.config, "--only", join(",", group.value),
            "--http", "${NOMAD_ADDR_http}",
            "--control", "local/control.sock",
            "--state-dir", "${NOMAD_ALLOC_DIR}/data/state",
          ]
        }

        service {
          name     = "pixelmill"
          provider = "nomad"
          port     = "http"
          tags     = group.value

          check {
            type     = "http"
            path     = "/healthz"
            interval = "5s"
            timeout  = "2s"

            check_restart {
              limit = 3
              grace = "2m"
            }
          }
        }

        resources {
          cpu = length(group.value) * var.megahertz_per_stream
          # The driver and its compiler come on top of the streams.
          memory = 512 + length(group.value) * var.megabytes_per_stream

          dynamic "device" {
            for_each = var.gpus > 0 ? [var.gpus] : []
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
