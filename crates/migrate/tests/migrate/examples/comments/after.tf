# This comment and the odd layout below are not touched.
locals   {   url="https://example.com/#top" }

# Above the resource.
resource "windlass_manifest" "web" {
  # Beside the brace.
  count = var.enabled ? 1 : 0 # Beside count.

  object = {
    apiVersion = "v1"
    kind       = "Service"

    metadata = {
      // Above the name.
      name = "web" /* Beside the name. */
      annotations = {
      	# Within a map.
      	"example.com/url" = "https://example.com/#top"
      	port = "80"
      	text = <<-TEXT
				# Not a comment.
			TEXT
      }
      namespace = "default"
      # At the end of metadata.
    }

    spec = {
      ports = concat(
        [
          # Above the first port.
          {
            port = 80
          },
        ],
        /*
         * Above the dynamic block.
         */
        [for port_key, port in var.ports : {
          name = port_key
          port = tonumber(port)
          # Beside for_each.
        }],
      )
      selector = { for key, value in merge({}, var.labels) : key => tostring(value) }
      # Above an argument that goes.
    }
  }
}

moved {
  from = kubernetes_service.web
  to   = windlass_manifest.web
} # After the resource.
