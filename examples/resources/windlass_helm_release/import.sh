# The ID is namespace/name. If the configuration matches the release, no new revision is made.
tofu import windlass_helm_release.grafana monitoring/grafana
