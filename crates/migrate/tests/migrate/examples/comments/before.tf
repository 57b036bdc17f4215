# This comment and the odd layout below are not touched.
locals   {   url="https://example.com/#top" }

# Above the resource.
resource "kubernetes_service" "web" { # Beside the brace.
	count = var.enabled ? 1 : 0 # Beside count.

	metadata {
		// Above the name.
		name = "web" /* Beside the name. */
		annotations = {
			# Within a map.
			"example.com/url" = "https://example.com/#top"
			port = 80
			text = <<-TEXT
				# Not a comment.
			TEXT
		}
		# At the end of metadata.
	}

	spec {
		# Above the first port.
		port { port = "80" }
		selector = var.labels
		/*
		 * Above the dynamic block.
		 */
		dynamic "port" {
			for_each = var.ports # Beside for_each.
			content {
				name = port.key
				port = port.value
			}
		}
		# Above an argument that goes.
		load_balancer_class = "none"
	}
} # After the resource.
