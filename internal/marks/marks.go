// Package marks names the annotations that settle keeps on a delivered object. They are
// the same for every operator, so that each can tell the objects of the others.
package marks

// Prefix starts each of the names.
const Prefix = "settle/"

const (
	// Owner names the owner, and after a colon the labels that mark its objects.
	Owner = Prefix + "owner"
	// Digest is a hash of the content that was last applied.
	Digest = Prefix + "digest"
	// Serial is the number of the change that last wrote the object, and after a slash a hash
	// of the owner's UID. An owner's numbers only rise.
	Serial = Prefix + "serial"
	// Adopted is "true" on an object that its owner found, and so will never delete.
	Adopted = Prefix + "adopted"
	// Disowned is "true" on an object that is not to have the reference to its owner that the caller gives it.
	Disowned = Prefix + "disowned"
	// Run tells one run of a Job from the next.
	Run = Prefix + "run"
	// Course is on a hook of a change that is a Job or goes at its end, and has the hash of that change's content. Until the change
	// has ended it also has the occasion, and whether the hooks after an install are still owed.
	Course = Prefix + "course"
	// Version is a number on a Secret or a create-only object, which rises when its data is written anew.
	Version = Prefix + "version"
	// Configuration is on a pod template, and changes with the ConfigMaps and Secrets that restart it.
	Configuration = Prefix + "configuration"
	// Entries has a hash of each of our entries in the lists that others add to, and that
	// an apply replaces whole.
	Entries = Prefix + "entries"
)
