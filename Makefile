# Each target first installs the system packages that it lacks.

PREFIX ?= /usr/local
VENV := .build/venv
SEED := 1
# The last release, which compare-api holds the checkout to.
BASE := 6263fe8
# Every build takes these, the scripts' too, since SwiftPM starts afresh when its flags change.
export SWIFT_FLAGS := -Xswiftc -warnings-as-errors
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
export PYTHONDONTWRITEBYTECODE := 1

.PHONY: build demo test test-swift test-consumer test-acceptance test-browser lint format bench
.PHONY: bench-offline
.PHONY: bench-mapping soak fuzz sanitize install dist integration compare-api test-ios reference

build:
	@scripts/setup.sh build
	swift build $(SWIFT_FLAGS) -c release --static-swift-stdlib --product beacond
	swift build $(SWIFT_FLAGS) -c release --static-swift-stdlib --product beacon

install: build
	scripts/install.sh .build/release "$(DESTDIR)$(PREFIX)"

dist: DIST = beacon-registry-$(lastword $(shell .build/release/beacond --version))-linux-$(shell uname -m)
dist: build
	rm -rf .build/dist
	scripts/install.sh .build/release .build/dist/$(DIST)
	tar -czf .build/dist/$(DIST).tar.gz --owner=0 --group=0 -C .build/dist $(DIST)

integration:
	@scripts/integration.sh

demo: build
	@scripts/demo.sh

test: test-swift test-ios test-consumer test-acceptance test-browser

# Most tests start programs. All at once, they starve servers whose deadlines run on the clock.
test-swift:
	@scripts/setup.sh build
	SWT_EXPERIMENTAL_MAXIMUM_PARALLELIZATION_WIDTH=8 swift test $(SWIFT_FLAGS)

test-ios: test-swift
	@scripts/setup.sh build test
	python3 scripts/check_ios.py

test-consumer: test-swift
	@scripts/setup.sh build test
	scripts/check-consumer.sh

test-acceptance: test-swift $(VENV)
	pytest -q -p no:cacheprovider Tests/Acceptance

test-browser: test-swift $(VENV)
	scripts/test-browser.sh .build/debug/beacond

lint: $(VENV)
	swift format lint --strict --parallel --recursive Package.swift Plugins Sources sql Tests Benchmarks
	shellcheck scripts/*.sh Plugins/*/*.sh .ci/run
	ruff check --no-cache .
	ruff format --no-cache --check .
	MYPYPATH=Tests/Acceptance mypy --strict --follow-imports=skip --cache-dir .build/mypy $(wildcard Benchmarks/*/*.py scripts/*.py)
	scripts/lint-map.sh

format: $(VENV)
	swift format --in-place --parallel --recursive Package.swift Plugins Sources sql Tests Benchmarks
	ruff format --no-cache .

reference:
	swift build $(SWIFT_FLAGS)
	(.build/debug/beacon help --markdown; echo; .build/debug/beacond help --markdown) >docs/commands.md
	BEACON_WRITE=1 swift test $(SWIFT_FLAGS) --filter MapFieldsTests

bench: build $(VENV)
	@scripts/setup.sh bench
	@mkdir -p .build/bench
	swiftc -O -swift-version 6 -warnings-as-errors Benchmarks/Server/load.swift -o .build/bench/load
	clang -O2 -Wall -Werror Benchmarks/Server/constant.c -lmicrohttpd -o .build/bench/constant
	BEACON_BIN=.build/release PYTHONPATH=Tests/Acceptance python3 Benchmarks/Server/bench.py \
	  $(addprefix --generator ,$(wildcard ../shared/checks/generate_beacons.py)) $(BENCH_FLAGS)

bench-offline: build
	BEACON_BIN=.build/release PYTHONPATH=Tests/Acceptance:Benchmarks/Server \
	  python3 Benchmarks/Offline/offline.py $(BASE) $(BENCH_FLAGS)

bench-mapping:
	swift run $(SWIFT_FLAGS) -c release MappingBenchmark

soak: build $(VENV)
	BEACON_BIN=.build/release BEACON_ROUNDS=20 BEACON_SEED=$(SEED) pytest -q -rP -p no:cacheprovider \
	  Tests/Acceptance/test_faults.py Tests/Acceptance/test_crowds.py Tests/Acceptance/soak.py

fuzz:
	@scripts/setup.sh build
	scripts/fuzz.sh $(PARSERS)

sanitize: $(VENV)
	scripts/sanitize.sh address
	scripts/sanitize.sh thread

compare-api:
	@scripts/setup.sh build test
	@scripts/compare-api.sh $(BASE)

$(VENV): $(wildcard Tests/*/requirements.txt)
	@scripts/setup.sh build test
	python3 -m venv $@
	$@/bin/pip install --quiet --disable-pip-version-check $(addprefix -r ,$^)
	@touch $@
