# The installation's name, or namespace/name if it is in a namespace that you supplied.
tofu import windlass_chall_manager.ctf ctf
