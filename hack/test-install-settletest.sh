#!/bin/sh
# Installs the committed settletest module through a git URL, as a user would, and
# follows docs/settletest.md: the test must fail with that page's story, and pass after the fix.
set -eu

repository=github.com/settle/settle
checkout=$(git rev-parse --show-toplevel)
commit=$(git rev-parse HEAD)
tutorial=$checkout/settletest/internal/tutorial
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
	echo "$*" >&2
	exit 1
}

# Go fetches only branches and tags, and CI may have checked out neither.
git init --quiet --bare --initial-branch=main "$work/settle.git"
git -C "$checkout" push --quiet "$work/settle.git" "$commit:refs/heads/main"

# This keeps the usual module cache. With another, Go would compile Kubernetes again.
export GOWORK=off GONOPROXY=$repository GONOSUMDB=$repository GIT_CONFIG_COUNT=1
export GIT_CONFIG_KEY_0="url.file://$work/settle.git.insteadOf" GIT_CONFIG_VALUE_0="https://$repository"

mkdir "$work/user"
cd "$work/user"
cp "$tutorial/first_test.go" "$tutorial/testdata/reconciler.go" .
go mod init example.com/user 2>/dev/null
go get "$repository/settletest@$commit"
go mod tidy
if grep replace go.mod "$(go list -m -f '{{.GoMod}}' $repository/settletest)"; then
	fail "settletest needs a replace line"
fi
if go list -m all | grep "^$repository "; then
	fail "settletest needs the rest of settle"
fi

if go test . >"$work/output" 2>&1; then
	fail "the tutorial's bug was not found"
fi
sed -e '/^--- FAIL/d' -e '/^FAIL/d' -e '/^settletest: /d' -e 's/^    //' -e 's/ *$//' "$work/output" | diff "$tutorial/testdata/story.txt" - ||
	fail "the tutorial's story has changed"

cp "$tutorial/reconciler.go" .
go test .
echo "ok: installed settletest through git"
