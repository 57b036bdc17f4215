# The project's name, or namespace/name if the two differ.
terraform import windlass_project.shop shop
