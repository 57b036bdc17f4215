# Each target installs the programs that it needs into .tools.

TARGET := $(or $(CARGO_TARGET_DIR),target)
PROVIDER := terraform-provider-windlass
XTASK := $(TARGET)/debug/xtask

export PATH := $(PATH):$(CURDIR)/.tools/registry/usr/bin

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: docs check-docs audit dist test-cdk record-state
.PHONY: test-node test-node-if-possible node-tools real-node
.PHONY: help demo test soak install lint ci cluster bench corpus parity tools registry build debug release FORCE

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' GNUmakefile

demo: .tools/env/installed debug ## Install a chart on a throwaway cluster, and clean up
	@$(XTASK) demo --provider $(TARGET)/debug/$(PROVIDER)

# Acceptance tests mostly wait, so more of them run at once than a small machine has cores.
test: export RUST_TEST_THREADS ?= 8
test: tools registry ## Run the unit and acceptance tests
	cargo test --locked --workspace --no-fail-fast

.PHONY: test-oldest
test-oldest: export RUST_TEST_THREADS ?= 8
test-oldest: .tools/env/installed .tools/oldest/installed ## Run the contract suite on the versions in environments/oldest.txt
	WINDLASS_TEST_TOOLS=.tools/oldest WINDLASS_CONTRACT_CLI=terraform \
		cargo test --locked --workspace --test acceptance -- --show-output contract:: its_etcd_is_ready

REAL_NODE := $(abspath $(TARGET))/debug/real-node
CONTAINER_TESTS := cargo test --locked --workspace --test containers

# These tests spend nearly all their time waiting for the kubelet.
ifdef WINDLASS_TEST_KUBECONFIG
test-node: .tools/env/installed
	$(CONTAINER_TESTS) -- --test-threads=8 --skip own_registry
else
test-node: node-tools ## Run the tests that need real containers, as root or on WINDLASS_TEST_KUBECONFIG
	$(CONTAINER_TESTS) --config 'target."cfg(unix)".runner = ["$(REAL_NODE)"]' -- --test-threads=8
endif

test-node-if-possible: real-node
	@if $(REAL_NODE) --check; then $(MAKE) test-node; else echo "Skipping make test-node."; fi

node-tools: real-node
	@$(REAL_NODE) --check
	@$(MAKE) --no-print-directory .tools/env/installed .tools/runc/installed .tools/containerd/installed

.tools/containerd/installed: environments/containerd.packages FORCE
	@cmp -s $< $@ || { scripts/unpack-packages "$(CURDIR)/$(@D)" $$(grep -v '^#' $<) && cp $< $@; }

real-node:
	cargo build --locked --workspace --bin real-node --test containers

soak: export WINDLASS_SOAK_SECONDS = $(shell expr $(or $(MINUTES),10) \* 60)
soak: export WINDLASS_SOAK_SEED = $(SEED)
soak: .tools/env/installed ## Run random histories with new seeds [MINUTES=10] [SEED=first]
	cargo test --locked --workspace --test histories random_histories -- --nocapture

VERSION = $(shell cargo pkgid | sed 's/.*[\#@]//')
PLATFORM = $(shell uname -sm | tr 'A-Z ' 'a-z_' | sed 's/x86_64/amd64/; s/aarch64/arm64/')
PLUGIN_FOLDER = $(HOME)/.terraform.d/plugins/terraform.local/windlass/windlass/$(VERSION)/$(PLATFORM)

install: release ## Put the provider where `tofu init` and `terraform init` find it
	install -d "$(PLUGIN_FOLDER)"
	install "$(TARGET)/release/$(PROVIDER)" "$(PLUGIN_FOLDER)/$(PROVIDER)_v$(VERSION)"
	@echo 'Installed. Use source = "terraform.local/windlass/windlass" in required_providers.'
	@echo 'Where an earlier build was in use, remove its entry from .terraform.lock.hcl and run init again.'

lint: ## Check formatting, and run clippy with warnings denied
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --test containers -- --deny warnings

lint-python: .tools/moto/installed ## Check the Python of modules/eks/test with ruff and mypy
	.tools/moto/bin/ruff format --no-cache --check modules/eks/test
	.tools/moto/bin/ruff check --no-cache modules/eks/test
	.tools/moto/bin/mypy --config-file modules/eks/test/mypy.ini --cache-dir "$(TARGET)/mypy" modules/eks/test

# Runs two lists of targets at once. Downloads and the real node mostly wait, and would leave the cores idle.
side-by-side = printf '%s\n' '$(1)' '$(2)' | xargs -P 2 -L 1 $(MAKE) --no-print-directory

ci: ## Everything that a change must pass
	+@$(call side-by-side,lint build,ci-tools)
	@$(MAKE) --no-print-directory lint-python audit check-docs test
	+@$(call side-by-side,test-node-if-possible,test-cdk eks)

.PHONY: ci-tools
ci-tools: tools registry .tools/audit/installed .tools/aws/installed .tools/moto/installed .tools/node/installed

docs: .tools/env/installed debug ## Write the reference pages from the schema and the examples
	$(XTASK) docs --provider $(TARGET)/debug/$(PROVIDER)

check-docs: .tools/env/installed build ## Fail if a reference page is stale or an attribute has no description
	$(XTASK) docs --provider $(TARGET)/debug/$(PROVIDER) --check

test-cdk: export PATH := $(CURDIR)/.tools/node/bin:$(PATH)
test-cdk: .tools/env/installed .tools/node/installed build ## Build and apply the CDK example
	$(XTASK) cdk --provider $(TARGET)/debug/$(PROVIDER)

record-state: .tools/env/installed debug ## Record this version's state in tests/states
	$(XTASK) record-state --provider $(TARGET)/debug/$(PROVIDER)

audit: export PATH := $(CURDIR)/.tools/audit/bin:$(PATH)
audit: .tools/audit/installed ## Check licences, unused and doubled dependencies, scripts and workflows
	cargo-deny --locked check bans licenses sources
	cargo-machete
	shellcheck .ci/run scripts/*
	actionlint

PORTABLE = $(TARGET)/portable/$(PROVIDER)

dist: ## Write the registries' files to dist/ [GPG_KEY=id] [BINARIES="OS_ARCH=path ..."]
	$(if $(BINARIES),,scripts/build-portable "$(PORTABLE)")
	cargo xtask dist $(if $(GPG_KEY),--key "$(GPG_KEY)") $(or $(BINARIES),"$(PLATFORM)=$(PORTABLE)")

cluster: .tools/env/installed debug ## Run a throwaway cluster until Ctrl-C
	@$(XTASK) cluster

bench: .tools/env/installed ## Time whole commands beside the peers [CHARTS=dir] [ARGS=--help]
	cargo build --locked --workspace --bin xtask
	cargo build --locked --release --package $(PROVIDER) --package idle-provider
	$(XTASK) bench --provider $(TARGET)/release/$(PROVIDER) --idle $(TARGET)/release/idle-provider \
		$(if $(CHARTS),--charts "$(CHARTS)") $(ARGS)

corpus: .tools/env/installed debug release ## Install, plan and destroy each chart in CHARTS=dir [ARGS=--help]
	$(XTASK) corpus --provider $(TARGET)/release/$(PROVIDER) "$(CHARTS)" $(ARGS)

.PHONY: addons eks lint-python
addons: .tools/env/installed .tools/traefik/installed debug ## Check the add-ons with the real charts in CHARTS=dir
	$(XTASK) addons --provider $(TARGET)/debug/$(PROVIDER) --traefik .tools/traefik/bin/traefik "$(CHARTS)"

eks: .tools/env/installed .tools/aws/installed .tools/moto/installed build ## Test modules/eks against moto
	$(XTASK) eks --provider $(TARGET)/debug/$(PROVIDER) --python .tools/moto/bin/python

.tools/moto/installed: environments/moto.requirements .tools/python/installed FORCE
	@cmp -s $< $@ || { .tools/python/bin/python -m venv --clear $(@D) && $(@D)/bin/pip install --quiet --requirement $< && cp $< $@; }

parity: .tools/env/installed ## Compare each chart in CHARTS=dir with `helm template` [ARGS=--help]
	cargo run --locked --release --package parity -- "$(CHARTS)" --cache "$(TARGET)/parity" $(ARGS)

tools: .tools/env/installed .tools/helm3/installed .tools/jq/installed ## Install the pinned programs

.tools/%/installed: environments/%.txt FORCE
	@scripts/install-environment $< "$(CURDIR)/.tools/$*"

registry:
	@scripts/install-registry "$(CURDIR)/.tools/registry"

# The same features as `cargo test`, so that a task which runs after the tests compiles no dependency again.
build:
	cargo build --locked --workspace --all-targets

debug:
	cargo build --locked --package $(PROVIDER) --package xtask

release:
	cargo build --locked --release
