# apiVersion/kind/namespace/name; an object of the whole cluster has no namespace.
tofu import windlass_manifest.issuer cert-manager.io/v1/ClusterIssuer/self-signed

# The objects of one manifest, separated by commas.
tofu import windlass_manifest.shop v1/Namespace/shop,v1/ServiceAccount/shop/checkout
