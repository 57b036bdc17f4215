//! Applies, compares, awaits and deletes sets of Kubernetes objects.
