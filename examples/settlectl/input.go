package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/settle/settle/config"
	"github.com/settle/settle/health/lua"
	"github.com/settle/settle/internal/document"
)

// fileError is an error in a named file.
type fileError struct {
	name string
	err  error
}

func (e *fileError) Error() string { return e.name + ": " + e.err.Error() }

func fileName(name string) string {
	if name == "-" {
		return "standard input"
	}
	return name
}

func inFile(name string, err error) error {
	// A PathError would repeat the name, and add a system call that tells users nothing.
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
		err = pathError.Err
	}
	return &fileError{name: fileName(name), err: err}
}

// input opens files, where "-" is standard input.
type input struct {
	// stdin is nil once it has been read.
	stdin io.Reader
}

// read returns a file's content. It stops one byte past the size limit, which is
// enough for a decoder to refuse the file.
func (in *input) read(name string) ([]byte, error) {
	source := in.stdin
	if name == "-" {
		if in.stdin = nil; source == nil {
			return nil, errors.New("can be read only once; give the other as a file")
		}
	} else {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		source = file
	}
	return io.ReadAll(io.LimitReader(source, config.MaxFileBytes+1))
}

// decodeFile reads and decodes a file, and names it in any error.
func decodeFile[T any](in *input, name string, decode func([]byte) (T, error)) (value T, err error) {
	data, err := in.read(name)
	if err == nil {
		value, err = decode(data)
	}
	if err != nil {
		err = inFile(name, err)
	}
	return value, err
}

func (in *input) objects(name string) ([]*unstructured.Unstructured, error) {
	return decodeFile(in, name, config.Objects)
}

func (in *input) script(name string) (*lua.Script, error) {
	return decodeFile(in, name, func(data []byte) (*lua.Script, error) {
		source, err := document.Text(data)
		if err != nil {
			return nil, err
		}
		return lua.Compile(string(source))
	})
}

// settings is what the files of -f say.
type settings struct {
	config.Settings
	// files names the last file of each format.
	files map[config.Format]string
	// layers has an entry for each file, in order.
	layers []layer
}

// A layer is the settings as they stood before and after one file.
type layer struct {
	file          string
	before, after config.Settings
}

// settings loads files in order. It refuses a file that has nothing in the usable
// formats, because the command would answer from the defaults, and the user would
// take that for the file's answer.
func (in *input) settings(names []string, usable ...config.Format) (settings, error) {
	s := settings{files: map[config.Format]string{}}
	for _, name := range names {
		before := s.Settings
		formats, err := decodeFile(in, name, s.Load)
		if err != nil {
			return s, err
		}
		if !slices.ContainsFunc(formats, func(f config.Format) bool { return slices.Contains(usable, f) }) {
			return s, inFile(name, fmt.Errorf("has settings for %s, and this command reads those for %s", join(formats, " and "), join(usable, " or ")))
		}
		for _, format := range formats {
			s.files[format] = name
		}
		s.layers = append(s.layers, layer{name, before, s.Settings})
	}
	return s, nil
}

func join(formats []config.Format, separator string) string {
	names := make([]string, len(formats))
	for i, format := range formats {
		names[i] = string(format)
	}
	return strings.Join(names, separator)
}
