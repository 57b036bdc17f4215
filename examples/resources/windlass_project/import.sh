# The project's name, or namespace/name if the two differ.
tofu import windlass_project.shop shop
