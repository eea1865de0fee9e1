# Tools are pinned here, outside go.mod, and installed into bin/ on first use.
GOLANGCI_LINT  := $(CURDIR)/bin/v2.12.2/golangci-lint
CONTROLLER_GEN := $(CURDIR)/bin/v0.23.0/controller-gen

MODULE   := github.com/settle/settle
OPERATOR := examples/operator
KSTATUS  := internal/testing/kstatus
MODULES  := . adapter settletest $(OPERATOR) $(KSTATUS)

NEWEST_KUBERNETES := v0.37.2
NEWEST_CEL        := v0.31.0
NEWEST_CONTROLLER_RUNTIME := v0.25.3
FUZZTIME ?= 20s
FAULTS   ?= 1000000

# The race detector needs cgo, and cgo needs a C compiler.
RACE := $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v $$(go env CC) >/dev/null && echo -race)

each_module = for module in $(MODULES); do (cd $$module && $(1)) || exit; done
install = GOBIN=$(@D) go install $(1)@$(notdir $(@D))

.PHONY: test check vet lint generate current test-newest pin test-adapter test-kit conformance test-install e2e soak modelcheck fuzz bench

# The race detector makes a test ten times slower, so it gets only the code that shares memory.
test:
	go test ./...
	go test $(RACE) ./consistency ./health/...
	go test $(RACE) -run Concurrent ./rollout

check: vet lint current pin

vet:
	$(call each_module,go vet -tags e2e ./...)

# The cache holds absolute paths. Shared with another checkout, it reports on files that may be gone.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint: $(GOLANGCI_LINT)
	$(call each_module,$(GOLANGCI_LINT) run ./...)

generate: $(CONTROLLER_GEN)
	$(CONTROLLER_GEN) object paths=$(MODULE)/...
	cd $(OPERATOR) && CONTROLLER_GEN=$(CONTROLLER_GEN) go generate ./...

# Generated code and every go.mod are up to date.
current: $(CONTROLLER_GEN)
	$(call each_module,go mod tidy -diff)
	sh hack/unchanged-by.sh $(MAKE) generate

# go.mod names the oldest Kubernetes modules and cel-go that we support; this tries the newest.
test-newest:
	dir=$$(mktemp -d) && trap 'rm -r "$$dir"' EXIT && cp go.mod go.sum "$$dir" && \
	go get -modfile="$$dir/go.mod" k8s.io/apimachinery@$(NEWEST_KUBERNETES) k8s.io/api@$(NEWEST_KUBERNETES) \
		github.com/google/cel-go@$(NEWEST_CEL) && \
	go test -modfile="$$dir/go.mod" -mod=mod ./...

# The commit of the library that the adapter requires has all that the adapter uses.
pin:
	sh hack/pin.sh

# adapter/go.mod names the oldest controller-runtime that we support; this tries the newest too.
test-adapter:
	assets=$$(sh $(OPERATOR)/e2e/assets.sh) && export KUBEBUILDER_ASSETS=$$assets && cd adapter && go test $(RACE) -timeout 60m ./... && \
	dir=$$(mktemp -d) && trap 'rm -r "$$dir"' EXIT && cp go.mod go.sum "$$dir" && \
	go get -modfile="$$dir/go.mod" sigs.k8s.io/controller-runtime@$(NEWEST_CONTROLLER_RUNTIME) k8s.io/client-go@$(NEWEST_KUBERNETES) && \
	go test -modfile="$$dir/go.mod" -mod=mod -timeout 60m ./...

# settletest/go.mod names the oldest controller-runtime that we support, and the example operators use the newest.
test-kit:
	cd settletest && go test ./...
	cd $(OPERATOR) && go test $(MODULE)/settletest/...

# The kit's server in memory must answer as a real one does.
conformance:
	assets=$$(sh $(OPERATOR)/e2e/assets.sh) && cd settletest && \
	KUBEBUILDER_ASSETS=$$assets go test -tags e2e -count=1 -run Real ./internal/apiserver

test-install:
	sh hack/test-install.sh
	sh hack/test-install-settletest.sh

e2e: conformance
	cd $(OPERATOR) && assets=$$(sh e2e/assets.sh) && \
	KUBEBUILDER_ASSETS=$$assets go test -tags e2e -count=1 -p 1 -timeout 60m ./...

soak:
	go test ./examples/internal/fleet -run '^TestSoak$$' -v -count=1 -timeout 2h -faults $(FAULTS)

# The largest search fills most of that memory, so they run one at a time.
modelcheck:
	GOGC=40 GOMEMLIMIT=13GiB go test ./rollout/internal/modelcheck -v -count=1 -parallel 1 -timeout 3h -full

# Left to itself, go test would spend the whole time shrinking inputs that pass.
fuzz:
	@$(call each_module,for package in $$(go list ./...); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			echo "$$package $$target"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x $$package || exit; \
		done; \
	done)

bench:
	@assets=$$(sh $(OPERATOR)/e2e/assets.sh) && export KUBEBUILDER_ASSETS=$$assets && for module in . $(KSTATUS) adapter settletest $(OPERATOR); do \
		(cd $$module && go test -tags e2e -p 1 -timeout 1h -run '^$$' -bench . -benchtime 1x ./... || echo FAIL); done | \
	grep -v '^?' | go run ./internal/testing/benchreport

# Compiling it takes minutes, so conda-forge's build of the same version comes first.
$(GOLANGCI_LINT):
	micromamba create --yes --quiet --prefix $(@D)/env --override-channels --channel conda-forge \
		golangci-lint=$(patsubst v%,%,$(notdir $(@D))) && cp $(@D)/env/bin/golangci-lint $@ || \
	$(call install,github.com/golangci/golangci-lint/v2/cmd/golangci-lint)

$(CONTROLLER_GEN):
	$(call install,sigs.k8s.io/controller-tools/cmd/controller-gen)
