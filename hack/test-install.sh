#!/bin/sh
# Installs the committed modules as a user would. It builds the Tenant operator, which
# the README shows, with the adapter alone. Then it installs the library through a git
# URL and from a module zip, and each time runs the root package's example and the demo.
set -eu

module=github.com/settle/settle
checkout=$(git rev-parse --show-toplevel)
commit=$(git rev-parse HEAD)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Go fetches only branches and tags, and CI may have checked out neither.
git init --quiet --bare --initial-branch=main "$work/settle.git"
git -C "$checkout" push --quiet "$work/settle.git" "$commit:refs/heads/main"

export GOWORK=off GONOSUMDB=$module

# The adapter brings the commit of the library that it names, and the Tenant operator needs no more.
# This keeps the usual module cache. With another, Go would compile Kubernetes again.
(
	export GONOPROXY=$module GIT_CONFIG_COUNT=1
	export GIT_CONFIG_KEY_0="url.file://$work/settle.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module"
	mkdir "$work/tenant"
	cd "$work/tenant"
	git -C "$checkout" archive "$commit:examples/operator/cmd/tenant" | tar -x
	rm ./*_test.go # They need settletest.
	go mod init example.com/tenant 2>/dev/null
	go get "$module/adapter@$commit"
	go mod tidy
	go build .
	./tenant --help 2>&1 | grep kubeconfig >/dev/null
	echo "ok: built the Tenant operator with $(go list -m $module)"
)

# A module cache of our own, filled from the user's where it can be.
proxies="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)"
GOFLAGS="$(go env GOFLAGS) -modcacherw"
export GOMODCACHE="$work/modules" GOFLAGS

try() {
	mkdir "$work/$1"
	cd "$work/$1"
	git -C "$checkout" show "$commit:example_test.go" | sed -e 's/^package .*/package main/' -e 's/^func Example()/func main()/' >main.go
	go mod init example.com/user 2>/dev/null
	go get "$module@$2"
	go mod tidy
	go run . | grep Completed
	if go list -deps . | grep -e gopher-lua -e cel-go -e client-go; then
		echo "the example links more than it uses" >&2
		exit 1
	fi
	go run "$module/examples/settlectl@$2" demo -o json | grep '"phase": "Completed"'
	echo "ok: installed through $1"
}

(
	export GOPROXY="$proxies" GONOPROXY=$module GIT_CONFIG_COUNT=1
	export GIT_CONFIG_KEY_0="url.file://$work/settle.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module"
	try git "$commit"
)

# That left a module zip in the cache. Serve it from a folder, with no git.
version=$(cd "$work/git" && go list -m -f '{{.Version}}' $module)
mv "$GOMODCACHE/cache/download" "$work/proxy"
rm -rf "$GOMODCACHE"
echo "$version" >"$work/proxy/$module/@v/list"
(
	export GOPROXY="file://$work/proxy,$proxies" GONOPROXY=none
	try zip "$version"
)
