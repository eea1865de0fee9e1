package apiserver

import "sigs.k8s.io/structured-merge-diff/v6/schema"

// A Shape is what server-side apply knows of one part of an object. The zero value knows nothing.
type Shape struct {
	types *schema.Schema
	atom  schema.Atom
}

// Shape returns the shape of a whole object.
func (k *Kind) Shape() Shape {
	t, _ := k.fields() // A write reports the error.
	return t.shape
}

func (s Shape) resolve(ref schema.TypeRef) Shape {
	atom, _ := s.types.Resolve(ref) // What has no type has the zero atom.
	return Shape{s.types, atom}
}

// Field returns the shape of one field of a map.
func (s Shape) Field(name string) Shape {
	if s.atom.Map == nil {
		return Shape{}
	}
	if field, ok := s.atom.FindField(name); ok {
		return s.resolve(field.Type)
	}
	return s.resolve(s.atom.Map.ElementType)
}

// Items describes a list. The order of a set or a map means nothing, and the items of a map have keys.
func (s Shape) Items() (item Shape, unordered bool, keys []string) {
	list := s.atom.List
	if list == nil {
		return Shape{}, false, nil
	}
	return s.resolve(list.ElementType), list.ElementRelationship == schema.Associative, list.Keys
}
