// Package document reads YAML and JSON as people save them, within limits.
// [Unstructured] reads Kubernetes objects. [Parse] reads a file of settings into
// [Node] values, and [Decode] stores those in Go types, with errors that name the
// key.
package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	kjson "k8s.io/apimachinery/pkg/util/json"
	kyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/settle/settle/internal/text"
)

// MaxBytes is the size of the largest file.
const MaxBytes = 16 << 20

// maxMarks limits the punctuation of a file. Each mark can start a value that takes
// over 1 KiB to parse, and the parsers cannot be stopped once they have begun.
const maxMarks = 2_500_000

// maxKeys limits a mapping in a file of settings, since the YAML library compares
// every pair of its keys.
const maxKeys = 10_000

var errTooLarge = errors.New("the file is larger than the limit of 16 MiB; split it, or leave out what is not needed")

// Text returns a file as UTF-8 with no byte order mark.
func Text(data []byte) ([]byte, error) {
	if len(data) > MaxBytes {
		return nil, errTooLarge
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

// source is [Text] for a file that is about to be parsed.
func source(data []byte) ([]byte, error) {
	data, err := Text(data)
	// kubectl's decoder finds the end of a document only after a line feed.
	data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	if !bytes.HasSuffix(data, []byte("\n")) {
		data = append(data, '\n')
	}
	marks := 0
	for _, mark := range []string{"\n", ",", "[", "{", "- ", "? "} {
		marks += bytes.Count(data, []byte(mark))
	}
	if marks > maxMarks {
		return nil, errors.New("the file has more than the limit of 2,500,000 lines, commas and brackets; split it, or leave out what is not needed")
	}
	return data, err
}

// alias matches YAML that may define an anchor and use it.
var alias = regexp.MustCompile(`(?s)\B&[\w-].*\B\*[\w-]`)

// Unstructured returns the non-empty documents of a file, read by kubectl's decoder.
func Unstructured(data []byte) ([]any, error) {
	data, err := source(data)
	if err != nil {
		return nil, err
	}
	// kubectl's decoder writes out every alias, however much memory that takes.
	if alias.Match(data) {
		if _, err := trees(data); err != nil {
			return nil, err
		}
	}
	decoder := kyaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), len(data))
	var documents []any
	for {
		var raw json.RawMessage
		var value any
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err == nil && len(raw) > 0 {
			err = kjson.Unmarshal(raw, &value)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", len(documents)+1, syntaxError(err, data))
		}
		if value != nil {
			documents = append(documents, value)
		}
	}
}

// Parse returns the non-empty documents of a file of settings. Each scalar keeps
// the text that was written, so quotes change nothing and the version 1.10 is
// not the number 1.1. A repeated key is an error.
func Parse(data []byte) ([]Node, error) {
	data, err := source(data)
	if err != nil {
		return nil, err
	}
	roots, err := trees(data)
	if err != nil {
		return nil, err
	}
	var documents []Node
	for _, root := range roots {
		if err := keepSpelling(root); err != nil {
			return nil, err
		}
		var value any
		if err := root.Decode(&value); err != nil {
			return nil, syntaxError(err, data)
		}
		if value != nil {
			documents = append(documents, Node{value: value})
		}
	}
	return documents, nil
}

// trees parses each document. It refuses a file that its aliases take past the limit.
func trees(data []byte) ([]*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var roots []*yaml.Node
	room := MaxBytes
	for {
		root := &yaml.Node{}
		if err := decoder.Decode(root); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, syntaxError(err, data)
		}
		if room = roomAfter(root, room, 0); room < 0 {
			return nil, errors.New("the file is nested over 1,000 levels deep, or its aliases take it past the limit of 16 MiB; flatten it, or use fewer")
		}
		roots = append(roots, root)
	}
}

// roomAfter returns how many bytes are left once node is written out. That is
// negative if node does not fit, or contains itself.
func roomAfter(node *yaml.Node, room, depth int) int {
	const maxDepth = 1000
	if room < 0 || depth > maxDepth {
		return -1
	}
	if node.Alias != nil {
		return roomAfter(node.Alias, room, depth)
	}
	room -= 1 + len(node.Value)
	for _, child := range node.Content {
		room = roomAfter(child, room, depth+1)
	}
	return room
}

// keepSpelling tags as text each key, and each value that would otherwise print
// differently from how it was written, such as 1.10 or 0x50.
func keepSpelling(node *yaml.Node) error {
	var value any
	if node.Kind == yaml.ScalarNode && node.Tag != "!!str" &&
		(node.Decode(&value) != nil || value != nil && fmt.Sprint(value) != node.Value) {
		node.Tag = "!!str"
	}
	if node.Kind == yaml.MappingNode {
		if err := checkKeys(node); err != nil {
			return err
		}
	}
	for _, child := range node.Content {
		if err := keepSpelling(child); err != nil {
			return err
		}
	}
	return nil
}

func checkKeys(mapping *yaml.Node) error {
	if len(mapping.Content) > 2*maxKeys {
		return fmt.Errorf(`line %d: a mapping has over 10,000 keys; if it is meant as a list, start each item with "- "`, mapping.Line)
	}
	seen := map[string]bool{}
	for i := 0; i < len(mapping.Content); i += 2 {
		switch key := mapping.Content[i]; {
		case key.Kind != yaml.ScalarNode:
			return fmt.Errorf("line %d: a key must be text; if this is a template, render it first", key.Line)
		case seen[key.Value]:
			return fmt.Errorf("line %d: the key %q is there twice; keep one", key.Line, text.Clip(key.Value, maxShown))
		case key.Tag != "!!merge" || key.Value != "<<":
			key.Tag = "!!str"
		}
		seen[mapping.Content[i].Value] = true
	}
	return nil
}

var (
	libraryPrefix = regexp.MustCompile(`^(error converting YAML to JSON: )?(yaml|json): `)
	// shownValue is where the libraries quote the file, which may hold a Secret.
	shownValue = regexp.MustCompile("(?s)( '.*' (referenced|value)| `.*`|(map key|separator|unmarshal number)\\b.*)")
)

func syntaxError(err error, data []byte) error {
	problem := shownValue.ReplaceAllString(libraryPrefix.ReplaceAllString(err.Error(), ""), "$3")
	return fmt.Errorf("not valid YAML or JSON: %s; %s", text.Message(problem), likelyCure(data))
}

// likelyCure looks for what pasting leaves behind, which is hard to see.
func likelyCure(data []byte) string {
	number := 0
	for line := range bytes.Lines(data) {
		number++
		switch {
		case bytes.HasPrefix(line, []byte("```")):
			return fmt.Sprintf("remove the Markdown fence on line %d", number)
		case bytes.HasPrefix(line, []byte("\t")):
			return fmt.Sprintf("indent line %d with spaces, not tabs", number)
		case bytes.Contains(line, []byte(":\u00a0")), bytes.HasPrefix(line, []byte("\u00a0")):
			return fmt.Sprintf("replace the no-break space on line %d with a plain one", number)
		case bytes.Contains(line, []byte(`\ud83`)):
			return fmt.Sprintf("write the emoji on line %d as it is, and not as an escape", number)
		case bytes.Contains(line, []byte(`\/`)):
			return fmt.Sprintf(`write the slash on line %d as it is, and not as \/`, number)
		case bytes.Contains(line, []byte(": {{")):
			return fmt.Sprintf("render the template on line %d first", number)
		}
	}
	return "check the indentation, quotes and brackets"
}
