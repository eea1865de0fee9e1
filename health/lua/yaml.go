package lua

import (
	"bytes"
	"fmt"

	yamltree "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/settle/settle/health/lua/internal/vm"
)

// fromYAML reads YAML with the function that Sveltos uses.
func fromYAML(m *vm.Machine) int {
	source := []byte(m.Scanned(1))
	m.Step(256 + vm.Product(len(source), 8))
	m.Allocate(vm.Product(len(source), vm.ItemBytes))
	// Aliases can make a short text huge, so charge for them first. That takes a second
	// parser. If it refuses a malformed text that the first would let through, so do we.
	if bytes.ContainsRune(source, '*') {
		var root yamltree.Node
		if err := yamltree.Unmarshal(source, &root); err != nil {
			return m.FailWith(err)
		}
		meterAliases(m, &root, 0)
	}
	data, err := yaml.YAMLToJSON(source)
	if err != nil {
		return m.FailWith(err)
	}
	return pushDecoded(m, data)
}

// meterAliases charges for a YAML document with its aliases written out.
func meterAliases(m *vm.Machine, node *yamltree.Node, depth int) {
	if depth > vm.MaxDepth {
		m.Stop(fmt.Sprintf("the YAML is nested more than %d deep", vm.MaxDepth))
	}
	m.Step(16 + len(node.Value)/vm.ScannedPerStep)
	m.Allocate(vm.KeyBytes + vm.Product(len(node.Value), 6)) // JSON may escape every byte.
	if node.Alias != nil {
		meterAliases(m, node.Alias, depth+1)
	}
	for _, child := range node.Content {
		meterAliases(m, child, depth+1)
	}
}
