# namespace/name/field manager
tofu import windlass_certificate_patch.web shop/web/pulumi-kubernetes-1a2b3c4d
