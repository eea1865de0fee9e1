package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/settle/settle/config"
	"github.com/settle/settle/health/lua"
	"github.com/settle/settle/internal/document"
)

// fileError has a line for each mistake in a file.
type fileError []string

func (e fileError) Error() string { return strings.Join(e, "; ") }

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
	all := []error{err}
	if several := utilerrors.Aggregate(nil); errors.As(err, &several) {
		all = several.Errors()
	}
	var lines fileError
	for _, one := range all {
		lines = append(lines, fileName(name)+": "+one.Error())
	}
	return slices.Compact(lines)
}

// input opens files, where "-" is standard input.
type input struct {
	// stdin is nil once it has been read.
	stdin io.Reader
}

// read returns a file's content as UTF-8. It stops one byte past the size limit,
// which is enough to refuse the file.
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
	data, err := io.ReadAll(io.LimitReader(source, config.MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	return document.Text(data)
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

func (in *input) script(name string) (*lua.Script, error) {
	return decodeFile(in, name, func(source []byte) (*lua.Script, error) { return lua.Compile(string(source)) })
}

// settings is what the files of -f say.
type settings struct {
	config.Settings
	// files names the last file of each format.
	files map[config.Format]string
	// layers has an entry for each file, in order.
	layers []layer
}

// A layer is the settings as they stood after one file.
type layer struct {
	file string
	config.Settings
}

// settings loads files in order. It refuses a file that has nothing in the usable
// formats, because the command would answer from the defaults, and the user would
// take that for the file's answer.
func (in *input) settings(names []string, usable ...config.Format) (settings, error) {
	s := settings{files: map[config.Format]string{}}
	for _, name := range names {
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
		s.layers = append(s.layers, layer{name, s.Settings})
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
