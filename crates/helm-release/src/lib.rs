//! Installs, upgrades, recovers and uninstalls Helm releases.
